// Writes the editors' schemas and the reference pages from the same source that `fanfold describe` reads.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { packageFile } from '../src/core/package-files.js';
import { generatedFiles } from './generate/files.js';

for (const [path, text] of generatedFiles()) {
  const file = packageFile(path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
