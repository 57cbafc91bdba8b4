import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';

/** A program that was found on PATH. */
export interface Program {
  readonly name: string;
  readonly path: string;
  /** Changes whenever the program does. A version manager's shim has none, as it may start any version. */
  readonly fingerprint: string | undefined;
}

/** Relative entries of PATH are skipped, because they could lead to a program inside the fleet. */
export function locate(name: string): Program | undefined {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  const path = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, file))
    .find(isExecutable);
  if (path === undefined) return undefined;
  const real = realpathSync(path);
  const { size, mtimeMs, ctimeMs } = statSync(real);
  const isShim = basename(real) !== file || /[\\/]shims[\\/]/.test(path);
  return { name, path, fingerprint: isShim ? undefined : [real, size, mtimeMs, ctimeMs].join(' ') };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
