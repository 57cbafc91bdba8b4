import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { failure } from '../../core/diagnostics.js';

/** The fleet's root with its links resolved, which is what `isInside` compares against. */
export function resolveRoot(root: string): string {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw failure(`${root} is not a folder`, "Give the fleet's root with -C.");
  }
  return realpathSync(root);
}

export function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Whether a path, which need not exist yet, stays in the fleet once every link in it is followed. */
export function staysInside(root: string, path: string): boolean {
  const absolute = join(root, path);
  return !isAbsolute(path) && isInside(root, absolute) && isInside(root, resolveLinks(absolute));
}

/** Whether a path is a broken link, or lies below one. That must not be mistaken for an empty folder. */
export function isDangling(path: string): boolean {
  if (existsSync(path)) return false;
  const parent = dirname(path);
  if (!existsSync(parent)) return isDangling(parent);
  return statSync(parent).isDirectory() && lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** An absolute path with every link followed, as far as it exists. */
export function resolveLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(resolveLinks(dirname(path)), basename(path));
}
