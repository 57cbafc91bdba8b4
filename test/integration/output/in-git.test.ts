import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { loadSettings } from '../../../src/fleet/settings.js';
import { baseTree, publishedTree } from '../../../src/output/find/in-git.js';
import { filesAt } from '../../../src/system/store/git/commit-to-branch.js';
import { openRepository, resolveCommit } from '../../../src/system/store/git/repository.js';
import { clone, commit, git, makeRemote, makeRepository, pushChange } from '../../support/git.js';

const settings = (root) => loadSettings(root, new Diagnostics());
const onBranch = { 'fanfold.yaml': 'output: {branch: out}' };
const version = async (tree) => (await tree).read('version');

/** Adds a commit to the branch `out` of a clone, as a publish from `source` would. */
function addOutput(folder, text, source = undefined) {
  git(folder, 'switch', ...(git(folder, 'branch', '--all', '--list', '*out') ? ['out'] : ['--orphan', 'out']));
  const message = source ? `Publish\n\nFanfold-Source: ${source}` : 'By hand';
  commit(folder, { '.fanfold/output.yaml': '', version: text }, message);
  git(folder, 'switch', 'main');
}

describe('filesAt', () => {
  async function treeAt(root, ref, folder) {
    const repository = await openRepository(root);
    return filesAt(repository, await resolveCommit(repository, ref)).read(folder);
  }

  it("reads a folder of a commit, from the fleet's root, in more than one batch", async () => {
    const many = Object.fromEntries(Array.from({ length: 2100 }, (_, index) => [`f/out/n/${index}`, `é ${index}\n`]));
    const top = makeRepository({ ...many, 'f/out/a\tb': '', 'f/out/twin': 'é 7\n', 'f/outer': '' });
    commit(top, { 'f/out/twin': 'later' });
    const tree = await treeAt(join(top, 'f'), 'HEAD~1', 'out');
    expect(tree.paths).toHaveLength(2102);
    expect(['a\tb', 'twin', 'n/999', 'none'].map((path) => tree.read(path))).toEqual([
      '',
      'é 7\n',
      'é 999\n',
      undefined,
    ]);
    expect((await treeAt(top, 'HEAD', 'missing')).paths).toEqual([]);
  });

  it.each(['nope', '--all', 'HEAD^{tree}', ''])('refuses the ref "%s"', async (ref) => {
    await expect(treeAt(makeRepository(), ref, 'out')).rejects.toThrow('is not a commit, branch or tag');
  });
});

describe('publishedTree', () => {
  const published = (root) => publishedTree(root, settings(root));

  it('is empty before the first publish, unless the output was kept beside the source', async () => {
    const root = clone(makeRemote(onBranch));
    expect((await published(root)).paths).toEqual([]);
    commit(root, { 'rendered/version': 'beside' });
    expect(await version(published(root))).toBe('beside');
  });

  it.each(['--depth=1', '--single-branch'])(
    'takes no missing branch for a fresh start in a clone with %s',
    async (flag) => {
      await expect(published(clone(makeRemote(onBranch), flag))).rejects.toThrow('is not in this clone');
    },
  );

  it("goes by the local branch only while it is ahead of the remote's", async () => {
    const remote = makeRemote(onBranch);
    const [root, other] = [clone(remote), clone(remote)];
    addOutput(root, '1');
    git(root, 'push', 'origin', 'out');
    addOutput(root, 'local');
    expect(await version(published(root))).toBe('local');

    git(other, 'fetch');
    addOutput(other, 'remote');
    git(other, 'push', 'origin', 'out');
    git(root, 'fetch');
    expect(await version(published(root))).toBe('remote');
  });
});

describe('baseTree', () => {
  it('finds the output that was published from a source commit', async () => {
    const remote = makeRemote(onBranch);
    const [first, between, second] = ['a', 'b', 'c'].map((text) => pushChange(remote, { file: text }));
    const root = clone(remote);
    addOutput(root, '1', first);
    addOutput(root, '1, mended');
    addOutput(root, '2', second);
    const at = (ref, folder = root) => version(baseTree(folder, settings(folder), ref));
    const refs = [`${first}~1`, first, between, 'main', 'out', 'out~2'];
    expect(await Promise.all(refs.map((ref) => at(ref)))).toEqual([undefined, '1, mended', '1, mended', '2', '2', '1']);

    git(root, 'push', 'origin', 'out');
    pushChange(remote, {});
    const shallow = clone(remote, '--depth=1', '--no-single-branch');
    await expect(at('main', shallow)).rejects.toThrow('too little history');
    expect(await at('out', shallow)).toBe('2');
  });
});
