import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { failure } from '../../../core/diagnostics.js';
import { fileOrigin } from '../../../core/origin.js';
import type { FileContents } from '../folder.js';

/** Helm's own limit on an unpacked chart. */
const MOST_BYTES = 100 * 2 ** 20;

/** The files of a packaged chart, by path from its top folder. They stay in memory. */
export async function unpack(archive: Buffer, file: string): Promise<FileContents> {
  const { Parser } = await import('tar');
  const files = new Map<string, Buffer>();
  try {
    await new Promise((resolve, reject) => {
      const parser = new Parser({ strict: true });
      parser.on('entry', (entry: ReadEntry) => {
        const chunks: Buffer[] = [];
        const path = posix.normalize(entry.path.replaceAll('\\', '/').split('/').slice(1).join('/'));
        entry.on('data', (chunk) => chunks.push(chunk));
        entry.on('end', () => entry.type !== 'Directory' && files.set(path, Buffer.concat(chunks)));
      });
      parser.on('end', resolve).on('error', reject);
      parser.end(gunzipSync(archive, { maxOutputLength: MOST_BYTES }));
    });
  } catch {
    files.clear();
  }
  if (files.has('Chart.yaml')) return files;
  throw failure('this is not a packaged Helm chart', 'Replace it with what `helm package` makes.', fileOrigin(file));
}
