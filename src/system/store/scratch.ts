import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/**
 * Temporary folders. Programs run on a copy of the files that we have read, so they see only what was checked and is
 * part of the cache key.
 */
export class Scratch {
  private root: string | undefined;

  /** A new folder that holds `files`, and links from one of its paths to another. */
  make(files: ReadonlyMap<string, Uint8Array> = new Map(), links: ReadonlyMap<string, string> = new Map()): string {
    this.root ??= realpathSync(mkdtempSync(join(tmpdir(), 'fanfold-')));
    const folder = mkdtempSync(join(this.root, 'x'));
    for (const [path, target] of links) {
      for (const each of [dirname(path), target]) mkdirSync(join(folder, each), { recursive: true });
      if (!existsSync(join(folder, path))) symlinkSync(join(folder, target), join(folder, path), 'junction');
    }
    writeTree(folder, files);
    return folder;
  }

  close(): void {
    if (this.root !== undefined) rmSync(this.root, { recursive: true, force: true });
  }
}

export async function withScratch<T>(task: (scratch: Scratch) => T | Promise<T>): Promise<T> {
  const scratch = new Scratch();
  try {
    return await task(scratch);
  } finally {
    scratch.close();
  }
}

/** For temporary folders only: a failure leaves some of the files written. */
export function writeTree(folder: string, files: ReadonlyMap<string, string | Uint8Array>): void {
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}
