import { expect, it } from 'vitest';
import { collect } from '../../../src/api/collect.js';
import { promote } from '../../../src/api/promote.js';
import { publish } from '../../../src/api/publish.js';
import { fanfold } from '../../support/cli.js';
import { makeDumps, minute } from '../../support/dumps.js';
import { smallFleet } from '../../support/fleets.js';
import { clone, commit, git, makeRemote, pushChange } from '../../support/git.js';
import { release, waves } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';

async function releasing(more = {}) {
  const remote = makeRemote(smallFleet({ ...waves(), ...more }));
  const root = clone(remote);
  await publish({ root, push: true, init: '.gitignore' in more });
  commit(root, release('2'));
  git(root, 'push');
  await publish({ root, push: true });
  return { remote, root };
}

describeWith(['git'], 'publish --promote', () => {
  it('commits nothing while it waits, and says in the commit when it was forced', async () => {
    const { remote, root } = await releasing();
    expect((await publish({ root, push: true, promote: {} })).outcome).toBe('unchanged');
    const { code, stdout } = await fanfold(root, ['publish', '--promote', 'shop', '--force', '--push']);
    expect([code, stdout]).toEqual([0, expect.stringContaining('opened wave canary (eu-1), forced')]);
    expect(git(remote, 'log', '-1', '--format=%B')).toMatch(
      /^Promote shop to canary \(forced\)\n\nshop: opened wave canary \(eu-1\), forced past its gates/,
    );
    expect((await fanfold(root, ['publish', '--force'])).code).toBe(2);
  });

  it('does not force source that the checkout lacks', async () => {
    const { remote, root } = await releasing();
    const tip = pushChange(remote, release('3'));
    await expect(publish({ root, push: true, promote: { force: true } })).rejects.toThrow('newer source');
    expect(git(remote, 'rev-parse', 'main')).toBe(tip);
  });

  it('fetches reports that have a branch of their own', async () => {
    const { remote, root } = await releasing({ 'fanfold.yaml': 'collect: {branch: status}\n' });
    const collector = clone(remote);
    for (const now of [minute(0), minute(30)])
      await collect({ root: collector, fromDir: makeDumps(root), push: true, now });
    const { promotion } = await publish({ root, push: true, promote: { now: minute(31) } });
    expect(promotion.opened).toMatchObject([{ wave: 'canary' }]);
  });

  it('promotes on the output branch, where a plain promote changes only the preview', async () => {
    const { remote, root } = await releasing({
      'fanfold.yaml': 'output: {branch: rendered}\n',
      '.gitignore': 'rendered/\n',
    });
    const canary = () => git(remote, 'show', 'rendered:eu-1/shop/manifests.yaml');
    expect((await promote({ root, force: true })).diagnostics).toMatchObject([
      { message: expect.stringContaining('only the preview') },
    ]);
    expect(canary()).toContain('web:1.0');
    await publish({ root, push: true, promote: { force: true } });
    expect(canary()).toContain('web:2');
    expect((await publish({ root, push: true })).outcome).toBe('unchanged');
  });
});
