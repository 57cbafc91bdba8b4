// Changes to valid objects, made from their values and schemas with no knowledge of what validation checks.
import { createHash } from 'node:crypto';
import { getOrCreate, sortBy } from '../../src/core/collections.js';
import { formatPath, isList, isObject, type Json, keysOf, type Path, setIn } from '../../src/core/json.js';
import type { KubeObject } from '../../src/core/kube/object.js';
import type { Catalogue, SchemaNode } from '../../src/core/kube/schemas/catalogue.js';

export interface Mutant {
  readonly name: string;
  readonly original: KubeObject;
  readonly object: KubeObject;
}

type Slips = Readonly<Record<string, Json | undefined>>;
type Field = readonly [path: Path, value: Json, node: SchemaNode | undefined];

/** Slips of type and shape. */
export function slipsOf(value: Json): Slips {
  const always = { removed: undefined, null: null };
  if (isList(value)) return { ...always, empty: [], doubled: [...value, value[0] ?? null], map: {} };
  if (isObject(value)) return { ...always, empty: {}, extended: { ...value, surplus: 'x' }, list: [] };
  if (typeof value === 'string') return { ...always, empty: '', number: 7, boolean: true, garbled: 'no such thing!' };
  return { ...always, text: 'seven', fraction: 0.25, negative: -1, huge: 2 ** 31 };
}

/** Slips that keep the type, which a schema seldom sees. */
function editsOf(value: Json, node: SchemaNode | undefined): Slips {
  if (node?.isQuantity) return { zero: 0, minus: '-1', tiny: '1m', vast: '900Gi' };
  if (typeof value === 'boolean') return { flipped: !value };
  if (typeof value === 'number') return { zero: 0, next: value + 1, large: 101, larger: 70_000 };
  if (typeof value !== 'string') {
    const [key] = node?.isMap && isObject(value) ? Object.entries(value) : [];
    return key
      ? { 'odd key': { 'odd key': key[1] ?? null }, 'other key': { ...(value as object), other: key[1] } }
      : {};
  }
  if (node?.schema.enum) return Object.fromEntries(node.schema.enum.map((each) => [each, each]));
  const ends = ['2', '-', '_a', '.a', '/a', 'a'.repeat(16), 'a'.repeat(64), 'a'.repeat(254)];
  return {
    upper: value.toUpperCase(),
    ...Object.fromEntries(['3', '/', '../'].map((start) => [`after ${start}`, start + value])),
    ...Object.fromEntries(ends.map((end) => [`before ${end.length > 9 ? `${end.length} letters` : end}`, value + end])),
  };
}

export function* fieldsOf(value: Json, node?: SchemaNode, path: Path = []): Generator<Field> {
  yield [path, value, node];
  for (const step of keysOf(value)) {
    const inner = (value as Record<string | number, Json>)[step] ?? null;
    yield* fieldsOf(inner, typeof step === 'number' ? node?.items : node?.field(step), [...path, step]);
  }
}

function someValue(node: SchemaNode | undefined): Json | undefined {
  const { type = '', enum: choices } = node?.schema ?? {};
  return choices?.at(-1) ?? ({ boolean: true, integer: 2, string: 'other' } as Slips)[type];
}

/** What identifies the object, and what only the server writes. */
const LEFT_ALONE =
  /^(apiVersion|kind|metadata|metadata\.namespace|status.*|(.*\.)?metadata\.(uid|resourceVersion|generation|selfLink|\w+Timestamp|deletionGracePeriodSeconds))$/;

/** `count` mutants of each object, chosen by the seed. A field that one lacks is borrowed from another if it can be. */
export function mutantsOf(objects: readonly KubeObject[], catalogue: Catalogue, seed: string, count: number): Mutant[] {
  const fields = objects.map((object) => [...fieldsOf(object, catalogue.schemaOf(object.apiVersion, object.kind))]);
  const seen = new Map<string | undefined, Record<string, Json>>();
  for (const [, value, node] of fields.flat())
    if (node?.schema.$ref && isObject(value))
      Object.assign(
        getOrCreate(seen, node.schema.$ref, () => ({})),
        value,
      );

  return objects.flatMap((original, index) => {
    const changes = (fields[index] ?? []).flatMap(([path, value, node]) => {
      const slips = Object.entries({ ...slipsOf(value), ...editsOf(value, node) })
        .filter(
          ([, changed]) =>
            formatPath(path) !== 'metadata.name' || /^[^/]+$/.test(typeof changed === 'string' ? changed : ''),
        )
        .map(([how, changed]) => ({ path, how, changed }));
      const added = (isObject(value) ? (node?.fieldNames ?? []) : [])
        .filter((name) => !keysOf(value).includes(name))
        .map((name) => ({
          path: [...path, name],
          how: 'added',
          changed: seen.get(node?.schema.$ref)?.[name] ?? someValue(node?.field(name)),
        }));
      return [...slips, ...added.filter(({ changed }) => changed !== undefined)];
    });
    const named = changes
      .filter(({ path }) => path.length > 0 && !LEFT_ALONE.test(formatPath(path)))
      .map((each) => ({
        ...each,
        name: `${original.kind} ${original.metadata.name}: ${formatPath(each.path)} ${each.how}`,
      }));
    const drawn = named.map((each) => ({
      ...each,
      lot: createHash('md5')
        .update(seed + each.name)
        .digest('hex'),
    }));
    return sortBy(drawn, ({ lot }) => lot)
      .slice(0, count)
      .map(({ name, path, changed }) => ({ name, original, object: setIn(original, path, changed) }));
  });
}
