/** A value as Kubernetes sees it. A `bigint` appears only for an integer that a `number` would round. */
export type Json = null | boolean | number | bigint | string | JsonList | JsonObject;
export type JsonList = readonly Json[];
/** Values are never changed in place, and no key ever holds `undefined`. */
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}
export type StringMap = Readonly<Record<string, string>>;
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is JsonList {
  return Array.isArray(value);
}

/** Looks a key up without the prototype, so that a user's key such as `constructor` finds nothing. */
export function own<T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined;
}

function child(value: Json | undefined, step: string | number): Json | undefined {
  if (typeof step === 'number') return isList(value) ? value[step] : undefined;
  return isObject(value) ? own(value, step) : undefined;
}

export function getIn(value: Json | undefined, path: Path): Json | undefined {
  let found = value;
  for (const step of path) found = child(found, step);
  return found;
}

export function objectAt(value: Json | undefined, ...path: Path): JsonObject | undefined {
  const found = getIn(value, path);
  return isObject(found) ? found : undefined;
}

export function stringAt(value: Json | undefined, ...path: Path): string | undefined {
  const found = getIn(value, path);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, ...path: Path): number | undefined {
  const found = getIn(value, path);
  return typeof found === 'number' ? found : undefined;
}

/** The list at a path, or an empty one. */
export function listAt(value: Json | undefined, ...path: Path): JsonList {
  const found = getIn(value, path);
  return isList(found) ? found : [];
}

/**
 * A copy with the value at `path` replaced, sharing everything else; `root` itself when nothing changes.
 * Missing parents are created, and `undefined` removes the key or list item.
 */
export function updateIn<T extends Json>(root: T, path: Path, update: (old: Json | undefined) => Json | undefined): T {
  const visit = (value: Json | undefined, depth: number): Json | undefined => {
    const step = path[depth];
    if (step === undefined) return update(value);
    const old = child(value, step);
    const next = visit(old, depth + 1);
    if (next === old) return value;
    if (typeof step === 'number') {
      const list = isList(value) ? value : [];
      return next === undefined ? list.toSpliced(step, 1) : list.toSpliced(step, 1, next);
    }
    const map = isObject(value) ? value : {};
    if (next !== undefined) return withKey(map, step, next);
    const { [step]: _removed, ...rest } = map;
    return rest;
  };
  return visit(root, 0) as T;
}

/** Twice as fast as a literal with a computed key, which only `__proto__` needs. */
export function withKey(map: JsonObject, key: string, value: Json): JsonObject {
  if (key === '__proto__') return { ...map, [key]: value };
  const copy = { ...map };
  copy[key] = value;
  return copy;
}

export function setIn<T extends Json>(root: T, path: Path, value: Json | undefined): T {
  return updateIn(root, path, (old) => (equal(old, value) ? old : value));
}

/** False if the path runs through a scalar, or would leave a gap in a list. */
export function canSetIn(root: Json, path: Path): boolean {
  return path.every((step, depth) => {
    const parent = getIn(root, path.slice(0, depth)) ?? (typeof step === 'number' ? [] : {});
    return typeof step === 'number' ? isList(parent) && step <= parent.length : isObject(parent);
  });
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], own(b, key)));
}

/** Compact JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (isObject(value)) {
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`).join(',')}}`;
  }
  return typeof value === 'bigint' ? value.toString() : JSON.stringify(value ?? null);
}

export function filterFields(map: JsonObject, keep: (key: string, value: Json | undefined) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(map).filter(([key, value]) => keep(key, value)));
}

/** The map without its `undefined` values. */
export function compact(map: JsonObject): JsonObject {
  return filterFields(map, (_key, value) => value !== undefined);
}

/** A list or map with each of its values changed. A scalar is returned as it is. */
export function mapChildren(value: Json, change: (child: Json, step: string | number) => Json): Json {
  if (isList(value)) return value.map((item, index) => change(item, index));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, change(child ?? null, key)]));
}

/** A value with each of its strings changed, at any depth. Keys stay as they are. */
export function mapStrings<T extends Json>(value: T, change: (text: string) => Json): T {
  return (typeof value === 'string' ? change(value) : mapChildren(value, (child) => mapStrings(child, change))) as T;
}

/** The same, with the keys changed too. */
export function mapTexts<T extends Json>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  const mapped = mapChildren(value, (child) => mapTexts(child, change));
  if (!isObject(mapped)) return mapped as T;
  return Object.fromEntries(Object.entries(mapped).map(([key, child]) => [change(key), child])) as T;
}

/** Maps merge and anything else replaces. A `null` is kept, so that a later reader can treat it as a deletion. */
export function mergeDeep(base: JsonObject, overlay: JsonObject): JsonObject {
  const merged: Record<string, Json | undefined> = { ...base };
  for (const [key, value] of Object.entries(overlay)) {
    const old = own(base, key);
    merged[key] = isObject(old) && isObject(value) ? mergeDeep(old, value) : value;
  }
  return merged;
}

/** A path as people write it: `spec.containers[0].image`, `metadata.labels['a.b/c']`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      if (!/^[A-Za-z_$][\w$-]*$/.test(step)) return `['${step}']`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
}

/** `undefined` when the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** The indexes of a list, or the keys of a map. */
export function keysOf(value: Json | undefined): Path {
  return isList(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
}

/** A whole number is never written with an exponent. */
export function toText(value: string | number | bigint | boolean): string {
  return String(typeof value === 'number' && Number.isInteger(value) ? BigInt(value) : value);
}

export function isStringMap(value: Json): value is StringMap {
  return isObject(value) && Object.values(value).every((each) => typeof each === 'string');
}
