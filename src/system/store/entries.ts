import { lstatSync, readdirSync, rmdirSync, type Stats } from 'node:fs';
import { codeOf, ifPossible } from '../../core/system-errors.js';

/** `a` and `a/b`, for `a/b/c`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) ancestors.push(path.slice(0, end));
  return ancestors;
}

export function lstatOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The files and links at or below `path`, from `folder`. No link is followed. */
export function leavesOf(folder: string, path: string): string[] {
  const stats = lstatOf(`${folder}/${path}`);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(`${folder}/${path}`).flatMap((name) => leavesOf(folder, `${path}/${name}`));
}

/** Does nothing if it still holds files, or is gone already. */
export function removeIfEmpty(path: string): void {
  ifPossible(() => rmdirSync(path));
}
