import type { Diagnostics } from '../../core/diagnostics.js';
import {
  canonicalJson,
  equal,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  parseJson,
  setIn,
} from '../../core/json.js';
import type { Declared } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';

/** A Cluster or Location as an import source describes it. */
export interface DesiredDocument {
  readonly source: string;
  readonly declared: Declared;
  readonly sourceName?: string;
  readonly covers?: (field: string) => boolean;
}

/** `kept`: the source says `to`, but a person set `from`, so it stays. A list changes item by item. */
export interface InventoryFieldChange {
  readonly action: 'added' | 'changed' | 'removed' | 'kept';
  /** Such as `labels.env` or `spec.apis`. */
  readonly field: string;
  readonly from?: Json;
  readonly to?: Json;
}

type Field = readonly string[];

function recordKey(source: string): string {
  return `fanfold.dev/from-${source}`;
}

/**
 * A three-way merge. An annotation records what the source last wrote. The source may change a value only while it
 * still equals that record, so whatever a person has added, changed or removed since is kept.
 */
export function reconcile(
  current: Declared,
  { source, declared, covers = () => true }: DesiredDocument,
  diagnostics: Diagnostics,
): { declared: Declared; changes: InventoryFieldChange[] } {
  const wanted = fieldsOf(declared);
  let [state, record] = [fieldsOf(current), readRecord(current, source, diagnostics)];
  const changes: InventoryFieldChange[] = [];
  const fields = new Map([...pathsIn(wanted), ...pathsIn(record)].map((path) => [path.join('.'), path]));

  for (const [field, path] of fields) {
    if (!covers(field)) continue;
    const [now, last, next] = [state, record, wanted].map((each) => getIn(each, path));
    const isSet = path.length === 2 && path[0] === 'spec' && isList(next ?? last);
    const merged = (isSet ? mergeItems : mergeValue)(field, { now, last, next });
    state = put(state, path, merged.now);
    record = put(record, path, merged.last);
    changes.push(...merged.changes);
  }
  if (changes.every(({ action }) => action === 'kept')) return { declared: current, changes };

  const note = Object.keys(record).length > 0 ? canonicalJson(record) : undefined;
  const annotations = setIn(current.annotations, [recordKey(source)], note);
  const labels = (state.labels ?? {}) as Declared['labels'];
  return { declared: { ...current, labels, annotations, spec: objectAt(state, 'spec') ?? {} }, changes };
}

interface Versions {
  /** In the file, as the source last wrote it, and as the source now has it. */
  readonly now: Json | undefined;
  readonly last: Json | undefined;
  readonly next: Json | undefined;
}

type Merged = Omit<Versions, 'next'> & { readonly changes: readonly InventoryFieldChange[] };

function mergeValue(field: string, { now, last, next }: Versions): Merged {
  const change = { field, ...(now !== undefined && { from: now }), ...(next !== undefined && { to: next }) };
  if (equal(now, next)) return { now, last, changes: [] };
  if (!equal(now, last)) return { now, last, changes: next === undefined ? [] : [{ action: 'kept', ...change }] };
  const action = now === undefined ? 'added' : next === undefined ? 'removed' : 'changed';
  return { now: next, last: next, changes: [{ action, ...change }] };
}

function mergeItems(field: string, versions: Versions): Merged {
  const [now, last, next] = [listAt(versions.now), listAt(versions.last), listAt(versions.next)];
  const without = (items: readonly Json[], others: readonly Json[]): Json[] => {
    const known = new Set(others.map(canonicalJson));
    return items.filter((item) => !known.has(canonicalJson(item)));
  };
  const added = without(next, [...now, ...last]);
  const dropped = without(last, next);
  const staying = without(now, dropped);
  const changes = [
    ...added.map((to) => ({ action: 'added', field, to }) as const),
    ...without(now, staying).map((from) => ({ action: 'removed', field, from }) as const),
  ];
  if (changes.length === 0) return { ...versions, changes };
  const extend = (items: readonly Json[]): Json | undefined =>
    items.length + added.length > 0 ? [...items, ...added] : undefined;
  return { now: extend(staying), last: extend(without(last, dropped)), changes };
}

function fieldsOf({ labels, spec }: Declared): JsonObject {
  return { labels, spec };
}

/** Each label and property is a field of its own. */
function pathsIn(fields: JsonObject): Field[] {
  const below = (...path: Field): Field[] => Object.keys(objectAt(fields, ...path) ?? {}).map((key) => [...path, key]);
  return [
    ...below('labels'),
    ...below('spec').filter(([, key]) => key !== 'properties'),
    ...below('spec', 'properties'),
  ];
}

/** Sets a value, and removes any map that this leaves empty. */
function put(fields: JsonObject, path: Field, value: Json | undefined): JsonObject {
  const result = setIn(fields, path, value);
  const parent = path.slice(0, -1);
  const isEmptied = result !== fields && parent.length > 0 && equal(getIn(result, parent), {});
  return isEmptied ? put(result, parent, undefined) : result;
}

function readRecord({ annotations, origin }: Declared, source: string, diagnostics: Diagnostics): JsonObject {
  const key = recordKey(source);
  const record = parseJson(own(annotations, key) ?? '{}');
  if (isObject(record)) return record;
  const remedy = 'Restore it from git, or remove it: the values that it listed then count as set by hand.';
  diagnostics.error(at(origin, 'metadata', 'annotations', key), `the annotation ${key} is damaged`, remedy);
  return {};
}
