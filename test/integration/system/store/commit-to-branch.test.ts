import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { commitToBranch } from '../../../../src/system/store/git/commit-to-branch.js';
import { readTree } from '../../../../src/system/store/git/objects.js';
import { openRepository } from '../../../../src/system/store/git/repository.js';
import { makeFolder, writeFiles } from '../../../support/folders.js';
import { clone, commit, git, hook, makeRemote, makeRepository, pushChange, stateOf } from '../../../support/git.js';

const upstream = { remote: 'origin', branch: 'main' };
const start = { 'README.md': 'hello\n', 'notes.txt': 'one\n', 'out/log': '' };
const read = (folder, path) => readFileSync(join(folder, path), 'utf8');

async function write(folder, files, options = {}) {
  return commitToBranch(await openRepository(folder), {
    ref: 'refs/heads/main',
    push: false,
    carryUnpushed: false,
    owns: (path) => path.startsWith('out/'),
    draft: async () => ({ files: Object.entries(files), message: 'Write\n\nFanfold-Test: yes' }),
    ...options,
  });
}

/** Appends a line to what the parent holds, so that work from a stale tip would lose someone's line. */
async function append(folder, line, { before = () => {}, ...options } = {}) {
  const repository = await openRepository(folder);
  const draft = async (parent) => {
    const log = (await readTree(repository, parent, 'out')).read('log');
    before();
    return { files: [['out/log', `${log}${line}\n`]], message: `Add ${line}\n\nFanfold-Test: yes` };
  };
  return write(folder, {}, { upstream, push: true, draft, ...options });
}

afterEach(() => vi.unstubAllEnvs());

describe('committing', () => {
  it('commits its own paths, and leaves what is staged, edited or new', async () => {
    const folder = makeRepository({ ...start, 'out/old/file': 'x' });
    writeFiles(folder, { 'README.md': 'staged\n' });
    git(folder, 'add', 'README.md');
    writeFiles(folder, { 'notes.txt': 'edited\n', 'new.txt': '', 'out/a "b"': 'a hand edit' });
    await write(folder, { 'out/a "b"': 'é\n', 'out/old/file': null, 'out/never': null });

    expect(git(folder, 'show', '--name-status', '--format=', '-z')).toBe('A\0out/a "b"\0D\0out/old/file\0');
    expect(git(folder, 'status', '--porcelain')).toBe('M  README.md\n M notes.txt\n?? new.txt');
    expect(read(folder, 'out/a "b"')).toBe('é\n');
    expect(existsSync(join(folder, 'out/old'))).toBe(false);
    expect(git(folder, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  });

  it("keeps a person's edit of a file that it shares, and the file's mode", async () => {
    const folder = makeRepository(start);
    chmodSync(join(folder, 'notes.txt'), 0o755);
    commit(folder);
    writeFiles(folder, { 'notes.txt': 'mine\n' });
    await write(folder, { 'notes.txt': 'ours\n' });
    expect(git(folder, 'show', 'HEAD:notes.txt')).toBe('ours');
    expect(git(folder, 'ls-tree', 'HEAD', 'notes.txt')).toMatch(/^100755/);
    expect(read(folder, 'notes.txt')).toBe('mine\n');
  });

  it('makes no empty commit', async () => {
    const folder = makeRepository(start);
    const before = stateOf(folder);
    expect((await write(folder, { 'out/log': '', 'out/never': null })).commit).toBeUndefined();
    expect(stateOf(folder)).toEqual(before);
  });

  it.each([
    ['nothing', {}, 'Fanfold <fanfold@localhost>'],
    ['the environment', { GIT_AUTHOR_NAME: 'Job', GIT_AUTHOR_EMAIL: 'job@example.com' }, 'Job <job@example.com>'],
    [
      'settings in the environment',
      { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'user.name', GIT_CONFIG_VALUE_0: 'Set' },
      'Set <fanfold@localhost>',
    ],
    ['a hook of another repository', { GIT_DIR: '/nowhere', GIT_INDEX_FILE: 'x' }, 'Fanfold <fanfold@localhost>'],
  ])('takes its author from %s', async (_, env, author) => {
    const folder = makeRepository(start);
    for (const [key, value] of Object.entries(env)) vi.stubEnv(key, value);
    await write(folder, { 'out/a': 'a' });
    vi.unstubAllEnvs();
    expect(git(folder, 'log', '-1', '--format=%an <%ae>')).toBe(author);
  });

  it('works in a repository that names objects by SHA-256', async () => {
    const folder = makeFolder();
    git(folder, 'init', '--initial-branch=main', '--object-format=sha256');
    commit(folder, start);
    await write(folder, { 'out/a': 'a' });
    expect(git(folder, 'show', 'HEAD:out/a')).toBe('a');
  });

  it('brings along another work tree that has the branch checked out', async () => {
    const folder = makeRepository(start);
    const other = join(makeFolder(), 'other');
    git(folder, 'worktree', 'add', '-b', 'side', other);
    await write(folder, { 'out/a': 'a' }, { ref: 'refs/heads/side' });
    expect(read(other, 'out/a')).toBe('a');
    expect([git(other, 'status', '--porcelain'), git(folder, 'status', '--porcelain')]).toEqual(['', '']);
  });
});

describe('locks', () => {
  const locks = ['index.lock', 'HEAD.lock', 'refs/heads/main.lock'];

  it.each(['index.lock', 'refs/heads/main.lock'])(
    "respects another program's %s, and changes nothing",
    async (lock) => {
      const folder = makeRepository(start);
      const before = stateOf(folder);
      writeFiles(folder, { [`.git/${lock}`]: '' });
      await expect(write(folder, { 'out/a': 'a' })).rejects.toThrow(lock);
      expect(stateOf(folder)).toEqual(before);
      expect(existsSync(join(folder, '.git', lock))).toBe(true);
    },
  );

  function abandon(folder) {
    const note = `.git/fanfold-locks-${spawnSync('true').pid}-0`;
    writeFiles(folder, { [note]: [hostname(), ...locks.map((lock) => join(folder, '.git', lock))].join('\n') });
    for (const lock of locks) writeFiles(folder, { [`.git/${lock}`]: '' });
    return join(folder, note);
  }

  it('removes those that a killed run left', async () => {
    const folder = makeRepository(start);
    abandon(folder);
    await write(folder, { 'out/a': 'a' });
    expect(git(folder, 'show', 'HEAD:out/a')).toBe('a');
  });

  it('leaves an index lock that was taken long after the kill', async () => {
    const folder = makeRepository(start);
    utimesSync(abandon(folder), 1, 1);
    await expect(write(folder, { 'out/a': 'a' })).rejects.toThrow('index.lock');
  });
});

describe('pushing', () => {
  it('does the work again on the new tip after a lost race, and catches up', async () => {
    const remote = makeRemote(start);
    const folder = clone(remote, '--depth=1');
    const before = vi
      .fn()
      .mockImplementationOnce(() => pushChange(remote, { 'out/log': 'theirs\n', 'notes.txt': '2' }));
    expect(await append(folder, 'ours', { before })).toMatchObject({ attempts: 2, pushed: true, warnings: [] });
    expect(git(remote, 'show', 'main:out/log')).toBe('theirs\nours');
    expect(stateOf(folder)).toMatchObject({ head: git(remote, 'rev-parse', 'main'), status: '' });
  });

  it('lets simultaneous pushers through', async () => {
    const remote = makeRemote(start);
    const names = Array.from({ length: 5 }, (_, index) => `pusher-${index}`);
    const folders = names.map(() => clone(remote, '--depth=1'));
    await Promise.all(names.map((name, index) => append(folders[index], name)));
    expect(git(remote, 'show', 'main:out/log').split('\n').sort()).toEqual(names.sort());
  });

  it('gives up at its bound', async () => {
    const remote = makeRemote(start);
    const folder = clone(remote);
    const state = stateOf(folder);
    const before = () => pushChange(remote, {});
    await expect(append(folder, 'ours', { before, maxAttempts: 2 })).rejects.toThrow('each of 2 attempts');
    expect(stateOf(folder)).toEqual(state);
  });

  it('stays behind when the new commits touch an edited file', async () => {
    const remote = makeRemote(start);
    const folder = clone(remote);
    pushChange(remote, { 'notes.txt': 'theirs\n' });
    writeFiles(folder, { 'notes.txt': 'mine\n' });
    const before = stateOf(folder);
    const { warnings } = await append(folder, 'ours');
    expect(warnings[0].message).toContain('notes.txt');
    expect(stateOf(folder)).toEqual(before);
    expect(git(remote, 'show', 'main:out/log')).toBe('ours');
  });

  it.each([
    [true, 'unpushed'],
    [false, 'one'],
  ])("with carryUnpushed %s, the remote's notes say %s", async (carryUnpushed, notes) => {
    const remote = makeRemote(start);
    const folder = clone(remote);
    commit(folder, { 'notes.txt': 'unpushed' });
    await append(folder, 'ours', { carryUnpushed });
    expect(git(remote, 'show', 'main:notes.txt')).toBe(notes);
    expect(git(folder, 'show', 'HEAD:notes.txt')).toBe('unpushed');
  });

  it("never drops a person's commit when the branches have diverged", async () => {
    const remote = makeRemote(start);
    const folder = clone(remote);
    commit(folder, { 'notes.txt': 'unpushed' });
    pushChange(remote, {});
    const before = stateOf(folder);
    await expect(append(folder, 'ours', { carryUnpushed: true })).rejects.toThrow('each have commits');
    expect(stateOf(folder)).toEqual(before);
  });

  it('replaces its own unpushed commits when the remote has moved on', async () => {
    const remote = makeRemote(start);
    const folder = clone(remote);
    await write(folder, { 'out/early': 'x' });
    pushChange(remote, { 'notes.txt': '2' });
    expect((await append(folder, 'ours', { carryUnpushed: true })).warnings).toHaveLength(1);
    expect(stateOf(folder)).toMatchObject({ head: git(remote, 'rev-parse', 'main'), status: '' });
  });

  it('stops at once when the push is refused, with the words of the server less its credentials', async () => {
    const remote = makeRemote(start);
    hook(remote, 'pre-receive', 'echo "protected branch, see https://bot:s3cret@example.com/rules"; exit 1');
    const folder = clone(remote);
    const state = stateOf(folder);
    const before = vi.fn();
    const { diagnostics } = await append(folder, 'ours', { before }).catch((error) => error);
    expect(diagnostics[0].message).toContain('protected branch, see https://***@example.com/rules');
    expect(diagnostics[0].remedy).toContain('The branch is protected');
    expect(before).toHaveBeenCalledTimes(1);
    expect(stateOf(folder)).toEqual(state);
  });
});
