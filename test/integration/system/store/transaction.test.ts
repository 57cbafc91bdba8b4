import { chmodSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { writeFiles as edit } from '../../../../src/system/store/files.js';
import { applyChanges, isInterrupted, recover } from '../../../../src/system/store/transaction.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';

// From the moment that it runs out, no call changes the disk any more, which is all that a kill does.
const life = vi.hoisted(() => ({ calls: Infinity }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const mortal =
    (name) =>
    (...args) => {
      if (life.calls-- > 0) return fs[name](...args);
      throw new Error('killed');
    };
  const names = ['mkdirSync', 'writeFileSync', 'renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'chmodSync'];
  return { ...fs, ...Object.fromEntries(names.map((name) => [name, mortal(name)])) };
});

function survives(calls, task) {
  life.calls = calls;
  try {
    task();
  } catch (error) {
    if (error.message !== 'killed') throw error;
  }
  const isAlive = life.calls >= 0;
  life.calls = Infinity;
  return isAlive;
}

const before = { 'a/kept': '1', 'a/changed': '1', 'gone/deep/file': '1', 'to-file/file': '1', 'to-folder': '1' };
const after = {
  'a/kept': '1',
  'a/changed': '2',
  'a/new': '2',
  'new/deep/file': '2',
  'to-file': '2',
  'to-folder/file': '2',
};
const changes = Object.keys({ ...before, ...after })
  .filter((path) => before[path] !== after[path])
  .sort()
  .map((path) => ({ path, action: path in after ? 'update' : 'delete' }));
const apply = (folder) => applyChanges(folder, changes, { content: (path) => ({ parts: () => [after[path]] }) });
const entriesOf = (folder) => readdirSync(folder, { recursive: true }).sort();

function interrupted() {
  for (let calls = 0; ; calls++) {
    const folder = makeFolder(before);
    survives(calls, () => apply(folder));
    if (isInterrupted(folder)) return folder;
  }
}

describe('a transaction', () => {
  it('is all or nothing, wherever it and then its recovery are killed', () => {
    const ends = new Set();
    for (let first = 0, isDone = false; !isDone; first++) {
      for (let second = 0, isRecovered = false; !isRecovered; second++) {
        const folder = makeFolder(before);
        isDone = survives(first, () => apply(folder));
        isRecovered = survives(second, () => recover(folder));
        recover(folder);
        const end = readFiles(folder)['a/changed'] === '1' ? before : after;
        expect(readFiles(folder), `${first}, ${second}`).toEqual(end);
        expect(entriesOf(folder), `${first}, ${second}`).toEqual(entriesOf(makeFolder(end)));
        ends.add(end);
      }
    }
    expect(ends.size).toBe(2);
  });

  it('is not completed over a later edit', () => {
    const folder = interrupted();
    writeFiles(folder, { 'a/changed': 'mine' });
    utimesSync(join(folder, '.fanfold-staging/journal.json'), new Date(), new Date(Date.now() - 100));
    recover(folder);
    expect(readFiles(folder)).toEqual({ ...before, 'a/changed': 'mine' });
  });

  it.each([
    ['is completed over a folder that only its own deletions have touched', {}, after],
    ['is not completed over a file that was added to such a folder', { 'to-file/mine': 'mine' }, undefined],
  ])('%s', (_title, added, expected) => {
    const folder = interrupted();
    writeFiles(folder, { 'to-file/file': null, ...added });
    utimesSync(join(folder, 'to-file'), new Date(), new Date(Date.now() + 500));
    recover(folder);
    const { 'to-file/file': _deleted, ...rest } = before;
    expect(readFiles(folder)).toEqual(expected ?? { ...rest, ...added });
  });

  it('is completed over a file that is dated in the future', () => {
    const folder = interrupted();
    utimesSync(join(folder, 'a/changed'), new Date(), new Date(Date.now() + 3_600_000));
    recover(folder);
    expect(readFiles(folder)).toEqual(after);
  });

  it.each([
    ['climbs out', { deletions: ['../outside/file'], moves: [] }],
    ['goes through a link', { deletions: ['link/file'], moves: [] }],
    ['brings its own link', { deletions: [], moves: ['new', 'new/file'] }, true],
    ["enters git's folder", { deletions: [], moves: ['kept', '.GIT'] }],
    ['names the folder itself', { deletions: [], moves: [''] }],
    ['is no journal', { deletions: 'kept', moves: [1] }],
  ])('drops a journal that %s', (_title, journal, isLinkStaged = false) => {
    const staged = {
      'fleet/.fanfold-staging/1': 'staged',
      'fleet/.fanfold-staging/journal.json': JSON.stringify(journal),
    };
    const base = makeFolder({ 'outside/file': 'theirs', 'fleet/kept': '1', ...staged });
    symlinkSync('../outside', join(base, 'fleet/link'));
    if (isLinkStaged) symlinkSync(join(base, 'outside'), join(base, 'fleet/.fanfold-staging/0'));
    recover(join(base, 'fleet'));
    expect(readFiles(base)).toEqual({ 'outside/file': 'theirs', 'fleet/kept': '1' });
  });
});

describe('editing source files', () => {
  it('writes through a link, keeps the mode, and takes a deletion that is already done', () => {
    const root = makeFolder({ 'real/a': '1' });
    symlinkSync('real/a', join(root, 'link'));
    chmodSync(join(root, 'real/a'), 0o600);
    edit(
      root,
      new Map([
        ['link', '2'],
        ['never/there', null],
      ]),
    );
    expect(readFiles(root)).toEqual({ 'real/a': '2' });
    expect(statSync(join(root, 'real/a')).mode & 0o777).toBe(0o600);
  });

  it.each([
    ['a file where a folder belongs', 'file/a', /stands where a folder belongs/],
    ['a folder where a file belongs', 'folder', /stands where a file belongs/],
    ['a link that leads nowhere', 'dangling/a', /stands where a folder belongs/],
    ['a link that leads out', 'out/a', /leads out/],
    ['a path that climbs out', '../a', /leads out/],
    ["a link into git's folder", 'hooks/a', /leads out/],
  ])('refuses %s, and leaves nothing to block the next command', (_title, path, cause) => {
    const files = { 'fleet/file': '1', 'fleet/folder/a': '1', 'fleet/.git/hooks/b': '1' };
    const base = makeFolder(files);
    for (const [name, target] of Object.entries({ dangling: '../nowhere', out: '..', hooks: '.git/hooks' })) {
      symlinkSync(target, join(base, 'fleet', name));
    }
    expect(() =>
      edit(
        join(base, 'fleet'),
        new Map([
          ['first', '2'],
          [path, '2'],
        ]),
      ),
    ).toThrow(cause);
    writeFiles(base, { 'fleet/out': null });
    expect(readFiles(base)).toEqual(files);
  });
});
