// Joins src/ into dist/, and marks it with a hash of all that it is made from, which keeps versions apart in the cache.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const files = ['src', 'assets', 'schemas']
  .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map(({ parentPath, name }) => join(parentPath, name));
const hash = createHash('sha256');
for (const file of ['package.json', ...files.sort()]) hash.update(`${file}\0`).update(readFileSync(file));

await build({
  entryPoints: ['src/index.ts', 'src/cli/main.ts', 'src/api/thread.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  chunkNames: 'parts/[name]-[hash]',
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  logLevel: 'warning',
  define: { FANFOLD_BUILD: JSON.stringify(hash.digest('hex')) },
});
