import { equal, isList, isObject, type Json, type JsonList, own, type Path } from '../../../json.js';

/** `add` appends a key or an item to the collection that holds `path`. */
export type YamlEdit =
  | { readonly action: 'add' | 'replace'; readonly path: Path; readonly value: Json }
  | { readonly action: 'remove'; readonly path: Path };

/** The edits from one value to another. Additions come first, so that no collection is empty in between. */
export function editsBetween(old: Json | undefined, next: Json | undefined, path: Path = []): YamlEdit[] {
  if (equal(old, next)) return [];
  if (next === undefined) return removal(old, path);
  if (old === undefined) return [{ action: 'add', path, value: next }];
  if (isList(old) && isList(next) && next.length > 0) return listEdits(old, next, path);
  if (!isObject(old) || !isObject(next) || equal(next, {})) return [{ action: 'replace', path, value: next }];
  const keys = new Set([...Object.keys(next), ...Object.keys(old)]);
  return [...keys].flatMap((key) => editsBetween(own(old, key), own(next, key), [...path, key]));
}

/** Removes the children first, so that the comments between them stay. */
function removal(value: Json | undefined, path: Path): YamlEdit[] {
  const inside = isList(value)
    ? value.map((): YamlEdit => ({ action: 'remove', path: [...path, 0] }))
    : Object.entries(isObject(value) ? value : {}).flatMap(([key, each]) => removal(each, [...path, key]));
  return [...inside, { action: 'remove', path }];
}

function listEdits(old: JsonList, next: JsonList, path: Path): YamlEdit[] {
  let matched = 0;
  const removals: YamlEdit[] = [];
  for (const [index, item] of old.entries()) {
    if (equal(item, next[matched])) matched++;
    else removals.unshift({ action: 'remove', path: [...path, index] });
  }
  const additions = next
    .slice(matched)
    .map((value): YamlEdit => ({ action: 'add', path: [...path, old.length], value }));
  return [...additions, ...removals];
}
