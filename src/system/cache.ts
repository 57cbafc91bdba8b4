import { randomUUID } from 'node:crypto';
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { sha256 } from '../core/hash.js';
import { buildId } from '../core/package-files.js';
import { ifPossible } from '../core/system-errors.js';

export const CACHE_FOLDER = '.fanfold-cache';

/** An entry, or one that a killed command was writing. Nothing else in the folder is ever deleted. */
const OURS = /^[0-9a-f]{64}(\.[0-9a-f-]{36})?$/;
const LEAST_SPARE_BYTES = 32 * 2 ** 20;
/** Some file systems round a file's time down by this much. */
export const CLOCK_STEP_MS = 2000;

/**
 * Keeps plain data between commands, under keys that stand for all that the data depends on. A damaged entry is a miss,
 * and so is another version's. File system errors are ignored, since every command works without the cache.
 */
export class Cache {
  private readonly folder: string | undefined;
  private readonly opened = Date.now();
  private hasGrown = false;

  /** Without a root, and without FANFOLD_CACHE, it keeps nothing. */
  constructor(root?: string) {
    const usual = root && join(root, CACHE_FOLDER);
    // A link may have come with a checkout, and lead anywhere.
    const isLink = usual && ifPossible(() => lstatSync(usual).isSymbolicLink());
    this.folder = process.env.FANFOLD_CACHE ? resolve(process.env.FANFOLD_CACHE) : isLink ? undefined : usual;
  }

  get isOn(): boolean {
    return this.folder !== undefined;
  }

  get<T>(key: string): T | undefined {
    const path = this.pathOf(key);
    const entry = path && ifPossible(() => (lstatSync(path).isFile() ? readFileSync(path) : undefined));
    if (!path || !entry || !entry.subarray(0, 4).equals(checksumOf(key, entry.subarray(4)))) return undefined;
    ifPossible(() => utimesSync(path, new Date(), new Date()));
    return deserialize(entry.subarray(4)) as T;
  }

  set(key: string, value: unknown): void {
    const [folder, path] = [this.folder, this.pathOf(key)];
    if (folder === undefined || path === undefined) return;
    if (!this.hasGrown) {
      ifPossible(() => mkdirSync(folder, { recursive: true }));
      ifPossible(() => writeFileSync(join(folder, '.gitignore'), '*\n', { flag: 'wx' }));
    }
    this.hasGrown = true;
    const bytes = serialize(value);
    const part = `${path}.${randomUUID()}`;
    ifPossible(() => {
      try {
        writeFileSync(part, Buffer.concat([checksumOf(key, bytes), bytes]));
        renameSync(part, path);
      } finally {
        rmSync(part, { force: true });
      }
    });
  }

  /** Keeps the entries that this command used. Of the others, it keeps the most recently used, up to as many bytes again. */
  prune(): void {
    const { folder } = this;
    if (folder === undefined || !this.hasGrown) return;
    const entries = (ifPossible(() => readdirSync(folder)) ?? [])
      .filter((name) => OURS.test(name))
      .flatMap((name) => ifPossible(() => ({ path: join(folder, name), stats: lstatSync(join(folder, name)) })) ?? [])
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let [used, unused] = [0, 0];
    for (const { path, stats } of entries) {
      // A small file still takes a whole block.
      const size = Math.max(stats.size, 4096);
      if (stats.mtimeMs > this.opened - CLOCK_STEP_MS) used += size;
      else unused += size;
      if (unused > Math.max(used, LEAST_SPARE_BYTES)) ifPossible(() => rmSync(path, { force: true }));
    }
  }

  private pathOf(key: string): string | undefined {
    return this.folder && join(this.folder, sha256(`${buildId} ${key}`));
  }
}

function checksumOf(key: string, bytes: Uint8Array): Buffer {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(bytes, crc32(`${buildId} ${key}`)));
  return checksum;
}
