import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build, collect, promote, publish } from '../../../src/index.js';
import { minute } from '../../support/dumps.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { clone, commit, git } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';
import { observed, stateful, workFiles } from './scenarios.js';

const source = { ...stateful, 'fanfold.yaml': '# Settings.\nvalidation: strict\n' };
const each = (change) => Object.fromEntries(Object.entries(source).flatMap(([path, text]) => change(path, text)));
const saved = (encode) => each((path, text) => [[path, encode(text)]]);
const crlf = (text) => text.replaceAll('\n', '\r\n');

async function outputOf(files) {
  const root = makeFolder(files);
  await build({ root });
  // The state names source files: those of a stored release, and the one that gets a singleton's status.
  return Object.entries(readFiles(join(root, 'rendered')))
    .filter(([path]) => !path.startsWith('.fanfold/releases/'))
    .map(([path, text]) => [path, text.replace('job.YAML', 'job.yaml').replace(/^ *source: .*\n/gm, '')]);
}

describe('every kind of file', () => {
  it.each([
    ['with a byte-order mark', saved((text) => `\ufeff${text}`)],
    ['with CRLF', saved(crlf)],
    ['from PowerShell', saved((text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le'))],
    ['with empty documents', saved((text) => `---\n---\n# Nothing.\n---\n${text}---\n\n`)],
    ['with tabs at the ends of lines', saved((text) => text.replaceAll('\n', '\t\n'))],
    ['named .YAML', each((path, text) => [[path.includes('/') ? path.replace('.yaml', '.YAML') : path, text]])],
    [
      'beside backups and a README',
      each((path, text) =>
        [
          path,
          `${path}~`,
          `${path}.bak`,
          `${path}.orig`,
          path.replace(/[^/]+$/, '.$&.swp'),
          path.replace(/[^/]+$/, '#$&#'),
          path.replace(/[^/]+$/, 'README.md'),
        ].map((name) => [name, text]),
      ),
    ],
  ])('gives the same output %s', async (_title, files) => {
    expect(await outputOf(files)).toEqual(await outputOf(source));
  });
});

describeWith(['git'], 'a checkout with core.autocrlf', () => {
  it('behaves as one without, in every command', async () => {
    const { root: origin, fromDir } = await observed();
    git(origin, 'init', '--initial-branch=main');
    commit(origin);
    const results = [];
    for (const autocrlf of [false, true]) {
      const root = clone(origin, `--config=core.autocrlf=${autocrlf}`);
      expect(workFiles(root)['rendered/eu-1/shop/manifests.yaml'].includes('\r\n')).toBe(autocrlf);
      expect((await build({ root, dryRun: true })).outcome).toBe('unchanged');
      expect((await build({ root })).outcome).toBe('unchanged');
      const first = await collect({ root, fromDir, now: minute(1), commit: true });
      const second = await collect({ root, fromDir, now: minute(31) });
      const { changes, promotion } = await promote({ root, now: minute(32) });
      expect(promotion.opened).not.toEqual([]);
      commit(root);
      expect((await publish({ root })).outcome).toBe('unchanged');
      results.push({ files: [first.files, second.files], changes, tree: git(root, 'rev-parse', 'HEAD^{tree}') });
    }
    expect(results[1]).toEqual(results[0]);
  });
});
