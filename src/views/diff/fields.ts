import { unique } from '../../core/collections.js';
import {
  canonicalJson,
  equal,
  formatPath,
  isList,
  isObject,
  type Json,
  type JsonList,
  listAt,
  own,
} from '../../core/json.js';
import { isSecretValue } from '../../core/kube/object.js';
import type { ListKey, SchemaNode } from '../../core/kube/schemas/catalogue.js';
import { withoutSecrets } from '../secrets.js';
import { editScript, lineDiff } from './line-diff.js';
import type { Delta } from './review.js';

export interface FieldDifference {
  /** As it is shown: `spec.containers[name=web].image`. */
  readonly path: string;
  /** The field names on the way, without the steps into lists: `spec.containers.image`. */
  readonly names: readonly string[];
  readonly delta: Delta;
}

interface FieldContext {
  readonly path: string;
  readonly names: readonly string[];
  readonly schema: SchemaNode | undefined;
  readonly secret: boolean;
}

type Side = Json | undefined;

const BY_NAME: readonly ListKey[] = [{ name: 'name' }];

/** Compares maps by key, and lists by their items' keys where they have any. `secret` hides every value. */
export function compareFields(before: Side, after: Side, schema?: SchemaNode, secret = false): FieldDifference[] {
  return compare(before, after, { path: '', names: [], schema, secret });
}

function compare(before: Side, after: Side, at: FieldContext): FieldDifference[] {
  if (equal(before, after)) return [];
  const bothAre = (test: (value: Side) => boolean): boolean =>
    [before, after].every((side) => side === undefined || test(side));
  // An added map or list is compared part by part too, so that it groups with clusters that add the same parts.
  let parts: FieldDifference[] = [];
  if (bothAre(isObject)) parts = compareMaps(before, after, at);
  else if (bothAre(isList) && !at.secret) parts = compareLists(listAt(before), listAt(after), at);
  return parts.length > 0 ? parts : [leaf(before, after, at)];
}

function compareMaps(before: Side, after: Side, at: FieldContext): FieldDifference[] {
  const [old, now] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
  const secret = at.secret || isSecretValue(old) || isSecretValue(now);
  return unique([...Object.keys(old), ...Object.keys(now)]).flatMap((name) => {
    if (equal(own(old, name), own(now, name))) return [];
    const step = formatPath([name]);
    const path = at.path === '' || step.startsWith('[') ? at.path + step : `${at.path}.${step}`;
    const inner = { path, names: [...at.names, name], schema: at.schema?.field(name), secret };
    return compare(own(old, name), own(now, name), inner);
  });
}

function compareLists(before: JsonList, after: JsonList, at: FieldContext): FieldDifference[] {
  const keys = at.schema?.listKeys.length ? at.schema.listKeys : BY_NAME;
  const [old, now] = [byKey(before, keys), byKey(after, keys)];
  if (old === undefined || now === undefined) return compareSequences(before, after, at);

  const differences = unique([...old.keys(), ...now.keys()]).flatMap((key) => {
    const [was, is] = [old.get(key), now.get(key)];
    const item = itemOf(at, key);
    return was === undefined || is === undefined ? leaf(was, is, item) : compare(was, is, item);
  });
  // Order matters for init containers and variables, and changing it restarts pods.
  const oldOrder = [...old.keys()].filter((key) => now.has(key));
  const newOrder = [...now.keys()].filter((key) => old.has(key));
  if (equal(oldOrder, newOrder)) return differences;
  return [...differences, leaf(oldOrder.join(', '), newOrder.join(', '), { ...at, path: `${at.path} (order)` })];
}

/** Undefined unless every item has a distinct key. */
function byKey(list: JsonList, keys: readonly ListKey[]): Map<string, Json> | undefined {
  const items = new Map<string, Json>();
  for (const item of list) {
    if (!isObject(item)) return undefined;
    const parts = keys.flatMap(({ name, default: usual }) => {
      const value = own(item, name);
      if (value === undefined || value === usual || typeof value === 'object') return [];
      return `${name}=${String(value)}`;
    });
    if (parts.length === 0) return undefined;
    items.set(parts.join(), item);
  }
  return items.size === list.length ? items : undefined;
}

/** For items without keys. A map that replaces another is compared with it; other items are removed or added whole. */
function compareSequences(before: JsonList, after: JsonList, at: FieldContext): FieldDifference[] {
  const runs = editScript(before.map(canonicalJson), after.map(canonicalJson));
  const differences: FieldDifference[][] = [];
  const [removed, added]: [JsonList[], JsonList[]] = [[], []];
  let [oldAt, newAt] = [0, 0];
  let [gone, fresh]: [JsonList, JsonList] = [[], []];
  for (const { sign, size } of [...runs, { sign: ' ', size: 0 }]) {
    if (sign === '-') gone = before.slice(oldAt, oldAt + size);
    else if (sign === '+') fresh = after.slice(newAt, newAt + size);
    else {
      if (gone.length === fresh.length && [...gone, ...fresh].every(isObject)) {
        const first = newAt - fresh.length;
        differences.push(fresh.flatMap((item, index) => compare(gone[index], item, itemOf(at, `${first + index}`))));
      } else {
        removed.push(gone);
        added.push(fresh);
      }
      [gone, fresh] = [[], []];
    }
    if (sign !== '+') oldAt += size;
    if (sign !== '-') newAt += size;
  }
  const [old, now] = [removed.flat(), added.flat()].map((items) => (items.length > 0 ? items : undefined));
  return old || now ? [...differences.flat(), leaf(old, now, itemOf(at, ''))] : differences.flat();
}

function itemOf(at: FieldContext, key: string): FieldContext {
  return { ...at, path: `${at.path}[${key}]`, schema: at.schema?.items };
}

function leaf(before: Side, after: Side, { path, names, secret }: FieldContext): FieldDifference {
  return { path, names, delta: secret ? hiddenDelta(before, after) : shownDelta(before, after) };
}

export function hiddenDelta(before: Side, after: Side): Delta {
  return { hidden: before === undefined ? 'add' : after === undefined ? 'remove' : 'change' };
}

function shownDelta(before: Side, after: Side): Delta {
  if (typeof before === 'string' && typeof after === 'string' && (before.includes('\n') || after.includes('\n'))) {
    return { lines: lineDiff(before, after) };
  }
  return {
    ...(before !== undefined && { before: withoutSecrets(before) }),
    ...(after !== undefined && { after: withoutSecrets(after) }),
  };
}
