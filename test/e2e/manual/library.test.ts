import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, it } from 'vitest';
import { objectsIn } from '../../support/builds.js';
import { configMap, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { readPage } from '../../support/manual.js';
import { repository } from '../../support/tools.js';

const { blocks, prose } = readPage('docs/reference/library.md');

// The test of the installed package checks this program's types.
it("the library's program applies its trait, and reports a fleet's errors", () => {
  const folder = makeFolder({ 'main.mjs': transformSync(blocks[0].text, { loader: 'ts' }).code });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(repository, join(folder, 'node_modules/fanfold'));
  const root = join(folder, 'fleet');
  const run = (type) => {
    writeFiles(root, { 'policies/own.yaml': yaml(traitPolicy('own', { traits: [{ type }] })) });
    return spawnSync(process.execPath, ['main.mjs'], { cwd: folder, encoding: 'utf8' });
  };
  writeFiles(root, smallFleet({ 'templates/shop/settings.yaml': yaml(configMap('settings')) }));

  expect(run('immutable')).toMatchObject({ status: 0, stdout: 'written: 3 clusters\n', stderr: '' });
  expect(objectsIn(root, 'eu-1', 'shop')['ConfigMap/settings'].immutable).toBe(true);
  expect(run('imutable')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^policies\/own\.yaml:\d+: .*Did you mean "immutable"/),
  });
});

it("the library's page names every export", () => {
  const lists = readFileSync(join(repository, 'src/index.ts'), 'utf8').match(/(?<=\{)[^}]+/g);
  const names = lists.flatMap((list) => list.match(/\w+/g)).filter((word) => word !== 'type');
  expect(names).toContain('build');
  expect(names.filter((name) => !prose.includes(`\`${name}\``))).toEqual([]);
});
