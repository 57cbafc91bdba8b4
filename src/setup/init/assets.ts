import { lstatSync, readFileSync } from 'node:fs';
import { packageFile } from '../../core/package-files.js';

/** Files to write, by their path from the fleet's root. */
export type NewFiles = Map<string, string | Buffer>;

/** Holds the files from `init` that users do not edit. */
export const OWN_FOLDER = '.fanfold';

/** A file of `assets/init/`, with each `@@KEY@@` filled in. */
export function asset(path: string, values: Readonly<Record<string, string>> = {}): string {
  return readFileSync(packageFile(`assets/init/${path}`), 'utf8').replace(/@@([A-Z]+)@@/g, (_, key: string) => {
    const value = values[key];
    if (value === undefined) throw new Error(`assets/init/${path} needs a value for ${key}`);
    return value;
  });
}

/** Whether an existing file holds a text. A symbolic link could point outside the repository, so it is not read. */
export function holdsText(file: string, text: string): boolean {
  return lstatSync(file).isFile() && readFileSync(file, 'utf8').includes(text);
}
