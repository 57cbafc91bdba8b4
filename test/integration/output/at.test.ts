import { afterEach, describe, expect, it, vi } from 'vitest';
import { loadSettings } from '../../../src/fleet/settings.js';
import { outputAt } from '../../../src/output/find/at.js';
import { openRepository } from '../../../src/system/store/git/repository.js';
import { makeFolder } from '../../support/folders.js';
import { clone, commit, git } from '../../support/git.js';

const INDEX = '.fanfold/output.yaml';
const NOW = Date.parse('2026-03-10T00:00:00Z');

afterEach(() => vi.unstubAllEnvs());

function onDay(day, task) {
  vi.stubEnv('GIT_COMMITTER_DATE', `2026-03-0${day}T12:00:00Z`);
  return task();
}

const find = async (root, at) => outputAt(await openRepository(root), loadSettings(root), at, NOW);

/** The source begins on day 1 and the output on day 2. A branch of day 3 is merged on day 5. */
function history() {
  const root = makeFolder();
  git(root, 'init', '--initial-branch=main');
  const start = onDay(1, () => commit(root, { 'fanfold.yaml': '{}' }));
  const first = onDay(2, () => commit(root, { [`rendered/${INDEX}`]: 'a' }));
  git(root, 'switch', '--create', 'change');
  onDay(3, () => commit(root, { [`rendered/${INDEX}`]: 'b' }));
  git(root, 'switch', 'main');
  onDay(5, () => git(root, 'merge', '--no-ff', 'change'));
  return { root, start, first, merged: git(root, 'rev-parse', 'HEAD') };
}

describe('the output at a ref or a time', () => {
  it('is the one that the branch had then, whenever a merged commit was made', async () => {
    const { root, first, merged } = history();
    const wanted = {
      'HEAD~1': first,
      '2026-03-04': first,
      '2026-03-05T12:59:59+01:00': first,
      '2026-03-05T12:00:00Z': merged,
      '6d': first,
      '12h ago': merged,
    };
    for (const [at, commit] of Object.entries(wanted))
      expect(await find(root, at), at).toMatchObject({ commit, folder: 'rendered' });
  });

  it('gives the cause where there is none', async () => {
    const { root, start } = history();
    await expect(find(root, '2026-02-01')).rejects.toThrow(
      'there was no output at 2026-02-01T00:00:00Z: the first was committed at 2026-03-02T12:00:00Z',
    );
    await expect(find(root, start)).rejects.toThrow(`there was no output at "${start}"`);
    for (const at of ['mian', '2026-02-30', '2026-03-04T10:00', '--all', ''])
      await expect(find(root, at)).rejects.toThrow(`"${at}" is neither a commit, branch or tag`);
    await expect(find(clone(root, '--depth=1'), '2026-03-04')).rejects.toThrow(
      'this shallow clone has no output at 2026-03-04T00:00:00Z: it reaches back to 2026-03-05T12:00:00Z',
    );
  });

  it('follows the output to a branch of its own', async () => {
    const { root, merged } = history();
    const source = onDay(6, () => commit(root, { 'fanfold.yaml': 'output: {branch: out}', rendered: null }));
    git(root, 'switch', '--orphan', 'out');
    const published = onDay(7, () => commit(root, { [INDEX]: 'c' }, `Publish\n\nFanfold-Source: ${source}`));
    git(root, 'switch', 'main');
    const copy = clone(root);
    for (const at of ['out', 'main', '2026-03-08'])
      expect(await find(copy, at), at).toMatchObject({ commit: published, folder: '' });
    expect(await find(copy, '2026-03-06')).toMatchObject({ commit: merged, folder: 'rendered' });
  });
});
