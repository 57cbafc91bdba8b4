import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { JsonObject } from './json.js';

/** The absolute path of a file that ships in the package, such as `schemas/Cluster.json`. */
export function packageFile(path: string): string {
  // This module lies two folders deep, as source, in dist/parts/ and in dist/api/.
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** Fanfold's own package.json. */
export function packageManifest(): JsonObject & { readonly version: string; readonly files: readonly string[] } {
  return JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as ReturnType<typeof packageManifest>;
}

declare const FANFOLD_BUILD: string | undefined;

/** Changes with any of Fanfold's code, shipped files or dependencies, and with the version of Node.js. */
export const buildId = `${typeof FANFOLD_BUILD === 'string' ? FANFOLD_BUILD : 'source'} ${process.version}`;
