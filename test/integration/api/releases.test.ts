import { expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { publish } from '../../../src/api/publish.js';
import { releases } from '../../../src/api/releases.js';
import { releasesAsText } from '../../../src/views/releases/text.js';
import { smallFleet } from '../../support/fleets.js';
import { writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRemote, makeRepository } from '../../support/git.js';
import { release, waves } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';

const sources = async (root) => (await releases({ root })).releases.map(({ source }) => source);

describeWith(['git'], 'a release leads back to the commit that made it', () => {
  it.each([
    ['beside the source', {}, 'main'],
    ['on a branch', { 'fanfold.yaml': 'output: {branch: output}\n' }, 'output'],
  ])('with the output %s, past later commits of status and from a shallow clone', async (_name, settings, branch) => {
    const remote = makeRemote(smallFleet({ ...waves(), ...settings }));
    const author = clone(remote);
    const first = git(author, 'rev-parse', 'HEAD');
    await publish({ root: author, init: true, push: true });
    const second = commit(author, release('2'));
    const [[path, text]] = Object.entries(release('2'));
    commit(author, { [path]: `${text}status: {loadBalancer: {}}\n` });
    commit(author, { 'status/notes.txt': 'later' });
    git(author, 'push', 'origin', 'main');

    expect((await publish({ root: clone(remote, '--depth=1'), push: true })).source).toBe(second);
    await publish({ root: clone(remote), push: true, promote: { force: true } });
    expect(git(remote, 'log', '-2', '--format=%B', branch).match(/(?<=Fanfold-Source: )\w+/g)).toEqual([
      second,
      second,
    ]);
    const root = clone(remote);
    expect(await sources(root)).toEqual([second, first]);
    expect(releasesAsText((await releases({ root })).releases)).toMatch(
      new RegExp(`shop +\\w{8} +rolling +2 clusters in dev and canary +${second.slice(0, 12)} +example.com/web:2`),
    );
  });

  it('when the output is committed with the source, and not before it is committed', async () => {
    const root = makeRepository(smallFleet(waves()));
    const first = git(root, 'rev-parse', 'HEAD');
    await build({ root });
    commit(root);
    writeFiles(root, release('2'));
    await build({ root });
    expect(await sources(root)).toEqual([undefined, first]);
    const second = commit(root);
    expect(await sources(root)).toEqual([second, first]);
  });
});
