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

const shared = {
  ...{ bundle: true, packages: 'external', platform: 'node', target: 'node20.19', logLevel: 'warning' },
  define: { FANFOLD_BUILD: JSON.stringify(hash.digest('hex')) },
};
await build({
  ...shared,
  ...{ entryPoints: ['src/index.ts', 'src/cli/main.ts'], outdir: 'dist', format: 'esm' },
  ...{ splitting: true, chunkNames: 'parts/[name]-[hash]' },
});

// For threads, one file starts much sooner than a hundred. As CommonJS, it still loads each module and package only when it is needed.
await build({
  ...shared,
  ...{ entryPoints: ['src/api/thread.ts'], outfile: 'dist/api/thread.cjs', format: 'cjs' },
  define: { ...shared.define, 'import.meta.url': 'ownUrl' },
  banner: { js: "'use strict';\nconst ownUrl = require('node:url').pathToFileURL(__filename);" },
});
