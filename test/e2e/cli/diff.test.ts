import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { fanfold } from '../../support/cli.js';
import { cluster, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';

describe('fanfold diff', () => {
  it('prints the token without stopping, and writes nothing', async () => {
    const root = makeFolder(smallFleet());
    await build({ root });
    writeFiles(root, { 'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }), cluster('eu-1', { env: 'prod' })) });
    const files = readFiles(root);
    const [json, markdown] = [
      await fanfold(root, ['diff', '--json', '--format', 'markdown']),
      await fanfold(root, ['diff', '--format', 'markdown']),
    ];
    const { approval, guard, formatted } = JSON.parse(json.stdout);
    expect([json.code, markdown.code, guard.approved]).toEqual([0, 0, false]);
    expect(markdown.stdout).toContain(`--approve ${approval}`);
    expect(formatted).toBe(markdown.stdout);
    expect(readFiles(root)).toEqual(files);
  });

  it.each([[['--format', 'pdf']], [['--base', 'main', '--live', 'dumps']]])('refuses %j', async (flags) => {
    expect(await fanfold(makeFolder(), ['diff', ...flags])).toMatchObject({ code: 2, stdout: '' });
  });
});
