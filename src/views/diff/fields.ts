import { unique } from '../../core/collections.js';
import { canonicalJson, equal, formatPath, isList, isObject, type Json, type JsonList, own } from '../../core/json.js';
import type { ListKey, SchemaNode } from '../../core/kube/schemas/catalogue.js';
import { isSecretValue, withoutSecrets } from '../secrets.js';
import { editScript, lineDiff } from './line-diff.js';
import type { Delta } from './review.js';

export interface Difference {
  /** As it is shown: `spec.containers[name=web].image`. */
  readonly path: string;
  /** The field names on the way, without the steps into lists: `spec.containers.image`. */
  readonly names: readonly string[];
  readonly delta: Delta;
}

interface Place {
  readonly path: string;
  readonly names: readonly string[];
  readonly schema: SchemaNode | undefined;
  readonly secret: boolean;
}

type Side = Json | undefined;

const BY_NAME: readonly ListKey[] = [{ name: 'name' }];

/** Compares maps by key, and lists by their items' keys where they have any. `secret` hides every value. */
export function compareFields(before: Side, after: Side, schema?: SchemaNode, secret = false): Difference[] {
  return compare(before, after, { path: '', names: [], schema, secret });
}

function compare(before: Side, after: Side, place: Place): Difference[] {
  if (equal(before, after)) return [];
  const bothAre = (test: (value: Side) => boolean): boolean =>
    [before, after].every((side) => side === undefined || test(side));
  // A map or list that appears is taken apart too, so that it groups with the clusters that only add to theirs.
  let parts: Difference[] = [];
  if (bothAre(isObject)) parts = compareMaps(before, after, place);
  else if (bothAre(isList) && !place.secret) parts = compareLists(asList(before), asList(after), place);
  return parts.length > 0 ? parts : [leaf(before, after, place)];
}

function asList(value: Side): JsonList {
  return isList(value) ? value : [];
}

function compareMaps(before: Side, after: Side, place: Place): Difference[] {
  const [old, now] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
  const secret = place.secret || isSecretValue(old) || isSecretValue(now);
  return unique([...Object.keys(old), ...Object.keys(now)]).flatMap((name) => {
    if (equal(own(old, name), own(now, name))) return [];
    const step = formatPath([name]);
    const path = place.path === '' || step.startsWith('[') ? place.path + step : `${place.path}.${step}`;
    const inner = { path, names: [...place.names, name], schema: place.schema?.field(name), secret };
    return compare(own(old, name), own(now, name), inner);
  });
}

function compareLists(before: JsonList, after: JsonList, place: Place): Difference[] {
  const keys = place.schema?.listKeys.length ? place.schema.listKeys : BY_NAME;
  const [old, now] = [byKey(before, keys), byKey(after, keys)];
  if (old === undefined || now === undefined) return compareSequences(before, after, place);

  const differences = unique([...old.keys(), ...now.keys()]).flatMap((key) => {
    const [was, is] = [old.get(key), now.get(key)];
    const item = itemOf(place, key);
    return was === undefined || is === undefined ? leaf(was, is, item) : compare(was, is, item);
  });
  // Order counts among init containers and variables, and any change of it restarts pods.
  const oldOrder = [...old.keys()].filter((key) => now.has(key));
  const newOrder = [...now.keys()].filter((key) => old.has(key));
  if (equal(oldOrder, newOrder)) return differences;
  return [...differences, leaf(oldOrder.join(', '), newOrder.join(', '), { ...place, path: `${place.path} (order)` })];
}

/** Nothing unless every item has a key of its own. */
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

/** Items without keys: a map that takes another's place is compared with it, and the rest come and go whole. */
function compareSequences(before: JsonList, after: JsonList, place: Place): Difference[] {
  const runs = editScript(before.map(canonicalJson), after.map(canonicalJson));
  const differences: Difference[][] = [];
  const [removed, added]: [JsonList[], JsonList[]] = [[], []];
  let [oldAt, newAt] = [0, 0];
  let [gone, come]: [JsonList, JsonList] = [[], []];
  for (const { sign, size } of [...runs, { sign: ' ', size: 0 }]) {
    if (sign === '-') gone = before.slice(oldAt, oldAt + size);
    else if (sign === '+') come = after.slice(newAt, newAt + size);
    else {
      if (gone.length === come.length && [...gone, ...come].every(isObject)) {
        const first = newAt - come.length;
        differences.push(come.flatMap((item, index) => compare(gone[index], item, itemOf(place, `${first + index}`))));
      } else {
        removed.push(gone);
        added.push(come);
      }
      [gone, come] = [[], []];
    }
    if (sign !== '+') oldAt += size;
    if (sign !== '-') newAt += size;
  }
  const [old, now] = [removed.flat(), added.flat()].map((items) => (items.length > 0 ? items : undefined));
  return old || now ? [...differences.flat(), leaf(old, now, itemOf(place, ''))] : differences.flat();
}

function itemOf(place: Place, key: string): Place {
  return { ...place, path: `${place.path}[${key}]`, schema: place.schema?.items };
}

function leaf(before: Side, after: Side, { path, names, secret }: Place): Difference {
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
