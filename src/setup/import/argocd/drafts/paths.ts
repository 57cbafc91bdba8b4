import { type JsonObject, stringAt } from '../../../../core/json.js';
import { type Context, pathFrom } from '../context.js';
import { matcherOf } from '../globs.js';
import type { ArgoCluster } from '../model.js';
import { fill, placeholder, placeholdersIn, replacePlaceholders } from '../placeholders.js';
import type { Source } from '../sources/sources.js';

/** What a source adds to a draft. Its spec may hold placeholders. */
export interface Part {
  readonly spec: JsonObject;
  readonly files: readonly string[];
  readonly written?: ReadonlyMap<string, string>;
}

/** Keeps the placeholders that stand for a name. One that is empty, or a path itself, could not follow a move. */
export function withNamesOnly(path: string, cluster: ArgoCluster): string {
  return replacePlaceholders(path, (found) =>
    /^[\w-][\w.-]*$/.test(fill(found, cluster)) ? found : fill(found, cluster),
  );
}

/** Where a cluster lacks a label that an optional path reads, Argo CD finds no file. An expression must not fail there. */
export function withFallbacks(path: string, { clusters }: Context): string {
  const written = path.replace(/\{\{ *metadata\.labels\.(\S+?) *\}\}/g, (_tag, key: string) =>
    placeholder({ path: ['labels', key] }),
  );
  return replacePlaceholders(written, (found, fact) => {
    const isLacked = clusters.all.some((cluster) => cluster.secretLabels && fill(found, cluster) === found);
    return (isLacked || !path.includes(found)) && fact.path[0] === 'labels'
      ? placeholder({ ...fact, or: 'none' })
      : found;
  });
}

/** A source's folder, with its placeholders. */
export function folderOf({ general, application }: Source): string {
  return pathFrom('.', withNamesOnly(stringAt(general, 'path') ?? '', application.cluster));
}

/** Each of `paths` that a path could name, on this cluster or on another. None if it has no placeholder. */
export function pathsNamedBy(path: string, paths: readonly string[]): string[] {
  if (placeholdersIn(path).length === 0) return [];
  const pattern = replacePlaceholders(path.replace(/\W/g, '\\$&'), () => '*');
  return paths.filter(matcherOf(pattern, { crossesFolders: false }));
}
