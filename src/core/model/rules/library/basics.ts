// Comparisons, optional values, lists and sets.
import { charactersPerStep, spend } from '../../expressions/cost.js';
import { callStandard } from '../standard.js';
import {
  fail,
  includes,
  isMapping,
  isSequence,
  type Mapping,
  Optional,
  order,
  same,
  sortedBy,
  Typed,
  typeOf,
  unordered,
} from '../values.js';

/** By signature. A method is listed like a function, with its receiver first. */
export type Library = Readonly<Record<string, (...args: never[]) => unknown>>;

type List = readonly unknown[];

/** Charges for the size of a new list or text. */
export function paid<T extends List | string>(value: T): T {
  spend(value.length / (typeof value === 'string' ? charactersPerStep : 1));
  return value;
}

const sorted = (list: List): List => sortedBy(list, (item) => item);
const present = (list: List): List =>
  list.flatMap((item) => (item instanceof Optional && item.value !== undefined ? [item.value] : []));
const hasAll = (list: List, items: List): boolean => items.every((item) => includes(list, item));
const flatten = (list: List, depth = 1n): List =>
  paid(list.flatMap((item) => (isSequence(item) && depth > 0 ? flatten(item, depth - 1n) : [item])));

function isZero(value: unknown): boolean {
  if (isSequence(value) || value instanceof Uint8Array) return value.length === 0;
  return isMapping(value) ? [...value.keys()].length === 0 : !value?.valueOf();
}

/** A list that its CRD declares a set takes no item twice. */
function joined(a: List, b: List): List {
  if (!unordered.has(a)) return paid([...a, ...b]);
  const union = paid([...a, ...b.filter((item) => !includes(a, item))]);
  unordered.add(union);
  return union;
}

export const basics: Library = {
  '<(dyn, dyn)': (a: unknown, b: unknown) => order(a, b) < 0,
  '<=(dyn, dyn)': (a: unknown, b: unknown) => order(a, b) <= 0,
  '>(dyn, dyn)': (a: unknown, b: unknown) => order(a, b) > 0,
  '>=(dyn, dyn)': (a: unknown, b: unknown) => order(a, b) >= 0,
  'dyn(dyn)': (value: unknown) => value,
  'type(dyn)': (value: unknown) => new Typed('type', typeOf(value), value),
  'int(uint)': (value: { valueOf(): bigint }) => value.valueOf(),

  'optional.none()': () => new Optional(),
  'optional.of(dyn)': (value: unknown) => new Optional(value),
  'optional.ofNonZeroValue(dyn)': (value: unknown) => new Optional(isZero(value) ? undefined : value),
  'optional.unwrap(list)': present,
  'unwrapOpt(list)': present,
  'hasValue(optional_type)': ({ value }: Optional) => value !== undefined,
  'value(optional_type)': ({ value }: Optional) =>
    value === undefined ? fail('takes the value of an optional that is absent') : value,

  '+(list, list)': joined,
  'size(list)': (list: List) => BigInt(list.length),
  'size(map)': (map: Mapping) => BigInt([...map.keys()].length),
  'isSorted(list)': (list: List) => paid(list).every((item, index) => index === 0 || order(list[index - 1], item) <= 0),
  'sum(list)': (list: List) => (list.length === 0 ? 0n : list.reduce((a, b) => callStandard('+', false, [a, b]))),
  'min(list)': (list: List) => sorted(list)[0] ?? fail('takes the least of an empty list'),
  'max(list)': (list: List) => sorted(list).at(-1) ?? fail('takes the greatest of an empty list'),
  'indexOf(list, dyn)': (list: List, value: unknown) => BigInt(paid(list).findIndex((item) => same(item, value))),
  'lastIndexOf(list, dyn)': (list: List, value: unknown) =>
    BigInt(paid(list).findLastIndex((item) => same(item, value))),
  'includes(dyn, dyn)': (all: unknown, value: unknown) => includes(isSequence(all) ? all : [all], value),
  'first(list)': (list: List) => new Optional(list[0]),
  'last(list)': (list: List) => new Optional(list.at(-1)),
  'sort(list)': sorted,
  'reverse(list)': (list: List) => paid(list.toReversed()),
  'distinct(list)': (list: List) => list.filter((item, index) => !includes(list.slice(0, index), item)),
  'flatten(list)': flatten,
  'flatten(list, int)': flatten,
  'slice(list, int, int)': (list: List, from: bigint, to: bigint) =>
    from < 0 || from > to || to > list.length
      ? fail('takes a slice that is out of range')
      : paid(list.slice(Number(from), Number(to))),
  'lists.range(int)': (length: bigint) => {
    spend(Math.abs(Number(length)));
    return Array.from({ length: Number(length) }, (_, index) => BigInt(index));
  },

  'sets.contains(list, list)': hasAll,
  'sets.equivalent(list, list)': (a: List, b: List) => hasAll(a, b) && hasAll(b, a),
  'sets.intersects(list, list)': (a: List, b: List) => b.some((item) => includes(a, item)),
};
