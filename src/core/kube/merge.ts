import {
  equal,
  filterFields,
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

/** Returns `base` itself if nothing changed. Deleting from an absent map or list leaves it absent, not empty. */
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

/** Other names that start with `$`, such as `$ref`, are ordinary fields if the schema allows them. */
function isDirective(name: string, node: SchemaNode | undefined): boolean {
  return name.startsWith('$') && (DIRECTIVE.test(name) || (node?.isClosed === true && node.field(name) === undefined));
}

function applyDirective(fields: Map<string, Json | undefined>, name: string, value: Json, path: Path): void {
  if (name === PATCH) return;
  if (name !== RETAIN_KEYS && !name.startsWith(DELETE_FROM)) {
    const remedy = `Use ${PATCH}, ${RETAIN_KEYS} or ${DELETE_FROM}<field>.`;
    throw new MergeError(path, 'is not a supported directive', remedy);
  }
  if (!isList(value)) throw new MergeError(path, 'must be a list', 'Write it as a list, with "- " before each item.');
  if (name === RETAIN_KEYS) {
    for (const field of fields.keys()) if (!value.includes(field)) fields.delete(field);
    return;
  }
  const field = name.slice(DELETE_FROM.length);
  const list = fields.get(field);
  const keep = (item: Json): boolean => !includes(value, item);
  if (isList(list)) fields.set(field, list.filter(keep));
}

/** A union, such as a volume's source, holds one member. A patch that sets another member drops the old one. */
function withoutOtherMembers(base: JsonObject, patch: JsonObject, node: SchemaNode): JsonObject {
  const isNamed = (name: string): boolean => Object.hasOwn(patch, name);

  if (node.field('type') === undefined) {
    const adds = node.fieldNames.some((name) => (own(patch, name) ?? null) !== null && !Object.hasOwn(base, name));
    return adds ? filterFields(base, isNamed) : base;
  }
  const { type } = patch;
  if (typeof type !== 'string' || type === base.type) return base;
  return filterFields(base, (name) => isNamed(name) || name.toLowerCase() === type.toLowerCase());
}

function mergeList(base: JsonList, patch: JsonList, node: SchemaNode | undefined, path: Path): JsonList {
  // An item with only `$patch` is a directive for the whole list.
  const isListDirective = (item: Json, index: number): boolean =>
    isObject(item) && equal(Object.keys(item), [PATCH]) && actionOf(item, [...path, index]) !== 'delete';
  const replaces = patch.some((item) => equal(item, { [PATCH]: 'replace' }));
  let merged = replaces || !(node?.isSet || node?.listKeys.length) ? [] : base;
  for (const [index, item] of patch.entries()) {
    if (isListDirective(item, index)) continue;
    if (node !== undefined && node.listKeys.length > 0) merged = mergeItem(merged, item, node, [...path, index]);
    else if (!node?.isSet || !includes(merged, item)) merged = [...merged, checkNoDirectives(item, [...path, index])];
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

/** Refuses directives in an item that is copied without merging, since they would reach the output. */
function checkNoDirectives(value: Json, path: Path): Json {
  if (isList(value)) value.forEach((item, index) => checkNoDirectives(item, [...path, index]));
  for (const [name, field = null] of isObject(value) ? Object.entries(value) : []) {
    if (DIRECTIVE.test(name)) {
      throw new MergeError(
        [...path, name],
        'is in a list whose items have no key to merge by',
        'Write the whole list as it should be, or use the "jsonPatch" trait.',
      );
    }
    checkNoDirectives(field, [...path, name]);
  }
  return value;
}

function includes(list: JsonList, value: Json): boolean {
  return list.some((item) => equal(item, value));
}
