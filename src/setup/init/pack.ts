import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { create } from 'tar';
import { failure } from '../../core/diagnostics.js';
import { packageFile, packageManifest } from '../../core/package-files.js';
import { withScratch } from '../../system/store/scratch.js';

/**
 * The running copy as an npm tarball. `npm pack` would run our build, which an installed copy has no tools for.
 * The same files give the same bytes.
 */
export function packRunningCopy(): Promise<{ name: string; bytes: Buffer }> {
  const { scripts: _scripts, devDependencies: _tools, ...manifest } = packageManifest();
  if (!existsSync(packageFile('dist/cli/main.js'))) {
    throw failure('this copy of Fanfold is not compiled', 'Run `npm run build` in it, or give --from.');
  }
  return withScratch((folders) => {
    const scratch = folders.make();
    const folder = join(scratch, 'package');
    for (const part of [...manifest.files, 'README.md', 'LICENSE']) {
      if (existsSync(packageFile(part))) cpSync(packageFile(part), join(folder, part), { recursive: true });
    }
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, undefined, 2)}\n`);
    const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(scratch, join(entry.parentPath, entry.name)).replaceAll(sep, '/'));
    const file = join(scratch, 'package.tgz');
    create({ file, cwd: scratch, sync: true, gzip: { level: 9 }, portable: true, noMtime: true }, paths.sort());
    return { name: `fanfold-${manifest.version}.tgz`, bytes: readFileSync(file) };
  });
}
