import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate } from '../../core/collections.js';
import { sha256 } from '../../core/hash.js';
import { canonicalJson, type Json } from '../../core/json.js';
import { ifPossible } from '../../core/system-errors.js';
import { CACHE_FOLDER } from './folder.js';

/** Raise it when the same inputs start to give a different output. */
const FORMAT = 1;
const LIFETIME_MS = 30 * 24 * 3_600_000;

/** Caches the output of programs by a hash of their inputs. Each entry has a checksum, so a damaged one is a miss. */
export class Cache {
  private readonly folder: string;
  private readonly answers = new Map<string, Promise<string>>();
  private readonly fresh = new Map<string, string>();

  constructor(root: string) {
    this.folder = join(root, CACHE_FOLDER);
  }

  remember(inputs: Json, make: () => Promise<string>): Promise<string> {
    const key = sha256(canonicalJson([FORMAT, inputs]));
    return getOrCreate(this.answers, key, async () => {
      const kept = this.read(key);
      if (kept !== undefined) return kept;
      const text = await make();
      this.fresh.set(key, text);
      return text;
    });
  }

  /** Writes the new entries, and deletes unused ones older than 30 days. */
  save(): void {
    if (this.fresh.size === 0) return;
    // File system errors are ignored, here and in `read`, since a build works without the cache.
    ifPossible(() => {
      mkdirSync(this.folder, { recursive: true });
      if (!lstatSync(this.folder).isDirectory()) return;
      this.write('.gitignore', '*\n');
      for (const [key, text] of this.fresh) this.write(key, `${sha256(key + text)}\n${text}`);
      for (const name of readdirSync(this.folder).filter((each) => !this.answers.has(each))) {
        const path = join(this.folder, name);
        if (Date.now() - lstatSync(path).mtimeMs > LIFETIME_MS) rmSync(path);
      }
    });
  }

  private read(key: string): string | undefined {
    const path = join(this.folder, key);
    const entry = ifPossible(() => (lstatSync(path).isFile() ? readFileSync(path, 'utf8') : undefined)) ?? '';
    const text = entry.slice(entry.indexOf('\n') + 1);
    return entry.startsWith(`${sha256(key + text)}\n`) ? text : undefined;
  }

  private write(name: string, text: string): void {
    const part = join(this.folder, randomUUID());
    writeFileSync(part, text);
    renameSync(part, join(this.folder, name));
  }
}
