import {
  equal,
  formatPath,
  isList,
  isObject,
  type Json,
  type JsonList,
  type JsonObject,
  own,
  type Path,
} from '../json.js';
import { listSome } from '../words.js';
import { itemKey } from './schemas/list-keys.js';
import type { SchemaNode } from './schemas/node.js';

/** A patch that cannot apply. `path` leads into the patch, and the message holds none of its values. */
export class MergeError extends Error {
  override readonly name = 'MergeError';

  constructor(
    readonly path: Path,
    says: string,
    readonly remedy: string,
  ) {
    super(`${formatPath(path) || 'the patch'} ${says}`);
  }
}

const PATCH = '$patch';
const RETAIN_KEYS = '$retainKeys';
const DELETE_FROM = '$deleteFromPrimitiveList/';
const DIRECTIVE = /^\$(patch$|retainKeys$|deleteFromPrimitiveList\/|setElementOrder\/)/;

/** Applies a strategic merge patch. What it leaves unchanged keeps its identity, `base` included. */
export function strategicMerge(base: JsonObject, patch: JsonObject, schema: SchemaNode | undefined): JsonObject {
  if (actionOf(patch, []) === 'delete') {
    throw new MergeError([PATCH], 'cannot delete the whole object', 'Use the "remove" trait.');
  }
  return mergeMap(base, patch, schema, []);
}

function merge(base: Json | undefined, patch: Json, node: SchemaNode | undefined, path: Path): Json | undefined {
  if (isList(patch)) {
    if (patch.some((item) => equal(item, { [PATCH]: 'delete' }))) return undefined;
    return orUnchanged(base, patch, mergeList(isList(base) ? base : [], patch, node, path));
  }
  if (!isObject(patch)) return patch ?? undefined;
  if (actionOf(patch, path) === 'delete') return undefined;
  const map = isObject(base) ? base : {};
  return orUnchanged(
    base,
    patch,
    mergeMap(node?.isUnion ? withoutOtherMembers(map, patch, node) : map, patch, node, path),
  );
}

/** The base where nothing changed. A patch that only deletes from what is absent leaves it absent, not empty. */
function orUnchanged(base: Json | undefined, patch: object, merged: JsonObject | JsonList): Json | undefined {
  const onlyDeletes = (value: unknown): boolean => value === null || (isObject(value) && value[PATCH] === 'delete');
  const parts = Object.values(patch);
  const isVoid = base === undefined && Object.keys(merged).length === 0 && parts.length > 0 && parts.every(onlyDeletes);
  return isVoid || equal(base, merged) ? base : merged;
}

function actionOf(patch: Json, path: Path): 'merge' | 'replace' | 'delete' {
  const action = (isObject(patch) ? own(patch, PATCH) : undefined) ?? 'merge';
  if (action === 'merge' || action === 'replace' || action === 'delete') return action;
  throw new MergeError([...path, PATCH], 'is not a known action', 'Use "delete", "replace" or "merge".');
}

function mergeMap(base: JsonObject, patch: JsonObject, node: SchemaNode | undefined, path: Path): JsonObject {
  const fields = new Map(actionOf(patch, path) === 'replace' ? [] : Object.entries(base));
  for (const [name, value = null] of Object.entries(patch)) {
    if (isDirective(name, node)) {
      applyDirective(fields, name, value, [...path, name]);
      continue;
    }
    const merged = merge(fields.get(name), value, node?.field(name), [...path, name]);
    if (merged === undefined) fields.delete(name);
    else fields.set(name, merged);
  }
  const result = Object.fromEntries(fields);
  return equal(base, result) ? base : result;
}

/** Other names that start with `$`, such as `$ref`, are data wherever the schema has room for them. */
function isDirective(name: string, node: SchemaNode | undefined): boolean {
  return name.startsWith('$') && (DIRECTIVE.test(name) || (node?.isClosed === true && node.field(name) === undefined));
}

function applyDirective(fields: Map<string, Json | undefined>, name: string, value: Json, path: Path): void {
  if (name === PATCH) return;
  if (name !== RETAIN_KEYS && !name.startsWith(DELETE_FROM)) {
    throw new MergeError(
      path,
      'is not a supported directive',
      `Use ${PATCH}, ${RETAIN_KEYS} or ${DELETE_FROM}<field>.`,
    );
  }
  if (!isList(value)) throw new MergeError(path, 'must be a list', 'Write it as a list, with "- " before each item.');
  if (name === RETAIN_KEYS) {
    for (const field of fields.keys()) if (!value.includes(field)) fields.delete(field);
    return;
  }
  const field = name.slice(DELETE_FROM.length);
  const list = fields.get(field);
  if (isList(list))
    fields.set(
      field,
      list.filter((item) => !includes(value, item)),
    );
}

/** A union holds one member, so a patch that chooses another drops the old one: a volume's source, or a strategy's. */
function withoutOtherMembers(base: JsonObject, patch: JsonObject, node: SchemaNode): JsonObject {
  const isNamed = (name: string): boolean => Object.hasOwn(patch, name);
  const only = (keep: (name: string) => boolean): JsonObject =>
    Object.fromEntries(Object.entries(base).filter(([name]) => keep(name)));
  if (node.field('type') === undefined) {
    const adds = node.fieldNames.some((name) => (own(patch, name) ?? null) !== null && !Object.hasOwn(base, name));
    return adds ? only(isNamed) : base;
  }
  const { type } = patch;
  if (typeof type !== 'string' || type === base.type) return base;
  return only((name) => isNamed(name) || name.toLowerCase() === type.toLowerCase());
}

function mergeList(base: JsonList, patch: JsonList, node: SchemaNode | undefined, path: Path): JsonList {
  // An item that holds nothing but `$patch` speaks of the list.
  const isListDirective = (item: Json, index: number): boolean =>
    isObject(item) && equal(Object.keys(item), [PATCH]) && actionOf(item, [...path, index]) !== 'delete';
  const replaces = patch.some((item) => equal(item, { [PATCH]: 'replace' }));
  let merged = replaces || !(node?.isSet || node?.listKeys.length) ? [] : base;
  for (const [index, item] of patch.entries()) {
    if (isListDirective(item, index)) continue;
    if (node !== undefined && node.listKeys.length > 0) merged = mergeItem(merged, item, node, [...path, index]);
    else if (!node?.isSet || !includes(merged, item)) merged = [...merged, literal(item, [...path, index])];
  }
  return merged;
}

function mergeItem(list: JsonList, patch: Json, node: SchemaNode, path: Path): JsonList {
  const { listKeys: keys, items } = node;
  const key = itemKey(patch, keys);
  if (key === undefined || !isObject(patch)) {
    const needed = listSome(keys.filter((each) => each.default === undefined).map(({ name }) => name));
    throw new MergeError(
      path,
      `must have ${needed}, by which this list merges`,
      `Add ${needed} to the item, or replace the whole list by adding the item "${PATCH}: replace".`,
    );
  }
  const matches = (item: Json): item is JsonObject => itemKey(item, keys) === key;
  if (actionOf(patch, path) === 'delete') return list.filter((item) => !matches(item));
  if (!list.some(matches)) return [...list, mergeMap({}, patch, items, path)];
  return list.map((item) => {
    if (!matches(item)) return item;
    return mergeMap(node.isUnion && items ? withoutOtherMembers(item, patch, items) : item, patch, items, path);
  });
}

/** An item of a list that is replaced whole. It merges with nothing, so a directive in it would reach the output. */
function literal(value: Json, path: Path): Json {
  if (isList(value)) value.forEach((item, index) => literal(item, [...path, index]));
  for (const [name, field = null] of isObject(value) ? Object.entries(value) : []) {
    if (DIRECTIVE.test(name)) {
      throw new MergeError(
        [...path, name],
        'is in a list whose items have no key to merge by',
        'Write the whole list as it should be, or use the "jsonPatch" trait.',
      );
    }
    literal(field, [...path, name]);
  }
  return value;
}

function includes(list: JsonList, value: Json): boolean {
  return list.some((item) => equal(item, value));
}
