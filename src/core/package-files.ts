import { fileURLToPath } from 'node:url';

/** The absolute path of a file that ships in the package, such as `schemas/Cluster.json`. */
export function packageFile(path: string): string {
  // This module lies two folders deep, both as source and compiled.
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
