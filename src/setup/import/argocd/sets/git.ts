import { posix } from 'node:path';
import { isList, isObject, type Json, type JsonObject, listAt, stringAt } from '../../../../core/json.js';
import { parseYaml } from '../context.js';
import { matcherOf } from '../globs.js';
import { flatten, type SetContext } from './templates.js';

/** The parameters that a git generator gives, for each of its directories or files. */
export async function gitParameters(spec: JsonObject, set: SetContext): Promise<JsonObject[]> {
  const { context, origin, usesGo } = set;
  const { checkout } = context;
  const isFiles = listAt(spec, 'directories').length === 0;
  const entries = listAt(spec, isFiles ? 'files' : 'directories');
  const patterns = (exclude: boolean): string[] =>
    entries.filter((each) => isObject(each) && (each.exclude === true) === exclude).map(patternOf);
  const stems = patterns(false).map((pattern) => posix.dirname(`${pattern.replace(/[*?[].*/, '')}x`));
  const stem = stems.find((each) => checkout.typeOf(each)) ?? stems[0] ?? '.';
  await context.expectHere(stringAt(spec, 'repoURL') ?? '', stringAt(spec, 'revision') ?? '', stem, origin);

  const matches = (exclude: boolean): ((path: string) => boolean) => {
    // Files are found by git, to which a folder stands for all that it holds.
    const all = patterns(exclude).flatMap((each) => (isFiles ? [each, `${each}/*`] : each));
    const tests = all.map((pattern) => matcherOf(pattern, { crossesFolders: isFiles }));
    return (path) => tests.some((test) => test(path));
  };
  const [isIncluded, isExcluded] = [matches(false), matches(true)];
  const candidates = isFiles ? checkout.paths : context.folders.filter((folder) => !/(^|\/)\./.test(folder));
  const prefix = stringAt(spec, 'pathParamPrefix');
  return candidates
    .filter((path) => isIncluded(path) && !isExcluded(path))
    .flatMap((path) => {
      const content = isFiles ? parseYaml(checkout.read(path), path, origin) : {};
      const place = pathParameters(isFiles ? posix.dirname(path) : path, isFiles ? path : undefined, usesGo);
      return (isList(content) ? content : [content ?? {}]).filter(isObject).map((object) => {
        const params = prefix ? { [prefix]: place } : place;
        return usesGo ? { ...object, ...params } : { ...flatten(object), ...flatten(params) };
      });
    });
}

function patternOf(entry: Json): string {
  return (stringAt(entry, 'path') ?? '').replace(/^\.\//, '');
}

function pathParameters(folder: string, file: string | undefined, usesGo: boolean): JsonObject {
  const named = (key: string, name: string): JsonObject => ({ [key]: name, [`${key}Normalized`]: normalize(name) });
  const names = { ...named('basename', posix.basename(folder)), ...(file && named('filename', posix.basename(file))) };
  const segments = folder.split('/');
  if (usesGo) return { path: { path: folder, segments, ...names } };
  const numbered = segments.map((segment, index) => [`path[${index}]`, segment] as const);
  return { path: folder, ...flatten({ path: names }), ...Object.fromEntries(numbered) };
}

/** Argo CD's way to make a name valid. */
export function normalize(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z0-9.]/gu, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '');
}
