import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../../src/core/hash.js';
import { build, installTools } from '../../../src/index.js';
import { appFleet, chartFiles, errorsOf, onlyOnPath } from '../../support/charts.js';
import { configMap, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { startRemotes } from '../../support/remotes.js';
import { describeWith } from '../../support/tools.js';

const overlay = {
  'templates/app/kustomization.yaml': 'resources: [a.yaml]',
  'templates/app/a.yaml': yaml(configMap('a')),
};

describeWith(['helm', 'kustomize', 'kubectl'], 'a pinned version', () => {
  it.each([
    ['helm', 'helm', ['version', '--short'], chartFiles('templates/app')],
    ['kustomize', 'kustomize', ['version'], overlay],
    ['kustomize', 'kubectl', ['version', '--client'], overlay],
  ])('of %s is demanded of %s, from the cache too', async (tool, program, args, files) => {
    const [version] = execFileSync(program, args)
      .toString()
      .trim()
      .split('\n')
      .at(-1)
      .match(/v[\d.]+/);
    onlyOnPath({ [program]: program });
    const root = appFleet(undefined, { ...files, 'fanfold.yaml': `tools: {${tool}: ${version}}` });
    expect((await build({ root })).outcome).toBe('written');
    writeFiles(root, { 'fanfold.yaml': `tools:\n  ${tool}: 1.2.3` });
    const [error] = await errorsOf(root);
    expect(error).toMatch(`fanfold.yaml:2: the fleet pins ${tool} 1.2.3, but`);
    expect(error).toMatch(`has ${version.slice(1)}`);
  });
});

describe('tools install', () => {
  const [os, cpu] = [process.platform, process.arch.replace('x64', 'amd64')];

  async function mirror(damage = '') {
    const remotes = await startRemotes();
    const publish = async (place, archive, checksums, program) => {
      const cwd = makeFolder({ [program]: `#!/bin/sh\necho ${place}\n`, LICENSE: '' });
      await create({ cwd, gzip: true, file: join(cwd, archive) }, [program, 'LICENSE']);
      const bytes = readFileSync(join(cwd, archive));
      remotes.addFile(`/${place}/${archive}`, bytes);
      remotes.addFile(`/${place}/${checksums}`, `${sha256(place === damage ? 'other' : bytes)}  ${archive}\n`);
    };
    const helm = `helm-v3.19.0-${os}-${cpu}.tar.gz`;
    await publish('helm/3.19.0', helm, `${helm}.sha256sum`, `${os}-${cpu}/helm`);
    await publish('kustomize/5.7.1', `kustomize_v5.7.1_${os}_${cpu}.tar.gz`, 'checksums.txt', 'kustomize');
    const root = makeFolder({ 'fanfold.yaml': 'tools: {helm: 3.19.0, kustomize: v5.7.1}' });
    return { root, folder: join(makeFolder(), 'bin'), mirror: remotes.url };
  }

  it('gives programs that run', async () => {
    const options = await mirror();
    const { installed } = await installTools(options);
    expect(installed.map(({ path }) => execFileSync(path).toString().trim())).toEqual([
      'helm/3.19.0',
      'kustomize/5.7.1',
    ]);
    expect(readdirSync(options.folder)).toEqual(['helm', 'kustomize']);
  });

  it('installs nothing if one download is damaged, or does not exist', async () => {
    const options = await mirror('kustomize/5.7.1');
    await expect(installTools(options)).rejects.toThrow('does not match its published checksum');
    writeFiles(options.root, { 'fanfold.yaml': 'tools: {helm: 3.99.0}' });
    await expect(installTools(options)).rejects.toThrow('the server answered 404');
    expect(existsSync(options.folder)).toBe(false);
  });
});
