// Clusters' copies of an object mostly differ in a few values, such as a label or a variable. What is worked out for the
// first copy, such as its text, then needs to be done again only for those.
import { equal, getIn, isList, type Json, type JsonObject, own, type Path, updateIn } from './json.js';

/** An object with some of its scalars left open. */
export interface Mould {
  readonly first: JsonObject;
  readonly paths: readonly Path[];
}

/** A copy, as its values for a mould's paths. Each has the type that it has in the first, and none is '', 0 or false. */
export interface Cast {
  readonly mould: Mould;
  readonly values: readonly Json[];
}

/** Enough for the forms that an object has in different environments, and few enough to try in turn. */
const MOST_MOULDS = 6;
const MOST_PATHS = 24;
/** How many copies must fit a mould before it pays to work anything out for it. */
const PATIENCE = 2;

/** The moulds of one object. */
export class Moulds {
  private readonly all: { mould: Mould; copies: number }[] = [];

  /** Missing until enough copies have fitted one mould. */
  castOf(copy: JsonObject): Cast | undefined {
    for (const entry of this.all) {
      const { first, paths } = entry.mould;
      const more = changedPaths(first, copy)?.filter((path) => !paths.some((each) => equal(each, path)));
      // Another apiVersion has another schema.
      if (more?.some(([top]) => top === 'apiVersion' || top === 'kind')) continue;
      if (more === undefined || paths.length + more.length > MOST_PATHS) continue;
      if (more.length > 0) [entry.mould, entry.copies] = [{ first, paths: [...paths, ...more] }, 0];
      const { mould } = entry;
      if (entry.copies++ < PATIENCE) return undefined;
      return { mould, values: mould.paths.map((path) => getIn(copy, path) ?? null) };
    }
    if (this.all.unshift({ mould: { first: copy, paths: [] }, copies: 1 }) > MOST_MOULDS) this.all.pop();
    return undefined;
  }
}

type Value = Json | undefined;

/** Undefined if the two differ in more than scalars that are set in both. */
export function changedPaths(first: JsonObject, copy: JsonObject): Path[] | undefined {
  const found: Path[] = [];
  return findChanges(first, copy, [], found) ? found : undefined;
}

function findChanges(first: Value, copy: Value, path: (string | number)[], found: Path[]): boolean {
  if (!first || !copy || typeof first !== typeof copy) return false;
  if (typeof first !== 'object') return found.push([...path]) > 0;
  if (isList(first)) {
    if (!isList(copy) || first.length !== copy.length) return false;
    for (let index = 0; index < first.length; index++)
      if (first[index] !== copy[index] && !findBelow(index, first[index], copy[index], path, found)) return false;
    return true;
  }
  if (isList(copy)) return false;
  const keys = Object.keys(first);
  if (keys.length !== Object.keys(copy).length) return false;
  for (const key of keys) {
    const a = first[key];
    if (a !== (copy as JsonObject)[key] && !findBelow(key, a, own(copy as JsonObject, key), path, found)) return false;
  }
  return true;
}

function findBelow(
  step: string | number,
  first: Value,
  copy: Value,
  path: (string | number)[],
  found: Path[],
): boolean {
  path.push(step);
  const isLike = findChanges(first, copy, path, found);
  path.pop();
  return isLike;
}

/** The first object, which calls `onRead` whenever one of its open values is read. */
export function watched({ first, paths }: Mould, onRead: () => void): JsonObject {
  const copy = paths.reduce((each, path) => updateIn(each, path, () => null), first);
  for (const path of paths) {
    const get = (): Json | undefined => {
      onRead();
      return getIn(first, path);
    };
    Object.defineProperty(getIn(copy, path.slice(0, -1)), path.at(-1) ?? '', { get });
  }
  return copy;
}

/** A text with holes: its pieces, with the number of a hole between each two. */
export type Stencil = readonly (string | number)[];

/** A string that JSON and YAML write as it is. */
export const hole = (index: number): string => `fanfold-hole-${index}`;

/** The first object, with a hole for each open value. */
export function withHoles({ first, paths }: Mould): JsonObject {
  return paths.reduce((each, path, index) => updateIn(each, path, () => hole(index)), first);
}

/** From the JSON or YAML of a value with `count` holes. Null if some other part of it looks like one. */
export function stencilOf(text: string, count: number): Stencil | null {
  const pieces = text.split(/"?fanfold-hole-(\d+)"?/);
  const stencil = pieces.map((piece, index) => (index % 2 === 0 ? piece : Number(piece)));
  const isExact = pieces.length === 2 * count + 1 && Array.from({ length: count }).every((_, n) => stencil.includes(n));
  return isExact ? stencil : null;
}

export function fill(stencil: Stencil, texts: readonly string[]): string {
  let text = '';
  for (const piece of stencil) text += typeof piece === 'string' ? piece : texts[piece];
  return text;
}
