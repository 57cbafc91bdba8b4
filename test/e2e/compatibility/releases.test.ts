import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { build, collect, promote, publish, rollback, status } from '../../../src/index.js';
import { objectsIn } from '../../support/builds.js';
import { fanfold } from '../../support/cli.js';
import { makeDumps, minute } from '../../support/dumps.js';
import { cluster, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, git } from '../../support/git.js';
import { describeWith, repository } from '../../support/tools.js';
import { dumpsOfBranch, freshHashes, importBranches, LENIENT, tokenOf } from './answers.js';
import { checkOut } from './commands.js';
import { record } from './record.js';
import { fleetOf, recorded, releasesFolder, surfaceOf, textOf } from './releases.js';
import { breaches, commandLineFacts, exportFacts } from './surface.js';
import { SHOP, troubledDumps } from './troubled.js';

const { version } = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));

/** The files that a fresh build writes differently from a release. docs/reference/upgrading.md must say why. */
const CHANGED = {
  // This workload has a SOPS file, so one of its objects gains fanfold.dev/unobserved-hash.
  '0.1.0': ['dev-1/shop/manifests.yaml', 'eu-1/shop/manifests.yaml'].map((path) => `troubled/${path}`),
};

/** What format 2 adds or rewrites. */
const RELEASE_STATE = /\.fanfold\/(releases\/|rollouts\/|output\.yaml)/;

/** The state may move to a newer format. No cluster's files may change for that. */
const ofClusters = (changes) => changes.filter(({ path }) => !path.startsWith('.fanfold/'));

const webImage = (root, cluster) =>
  objectsIn(root, cluster, 'shop')['Deployment/web'].spec.template.spec.containers[0].image;

describeWith(['git', 'helm', 'kustomize'], 'releases', () => {
  it('include this one; if not, see test/fixtures/releases/README.md', async () => {
    if (process.env.FANFOLD_RECORD === version) await record(join(releasesFolder, version));
    expect(recorded()).toContain(version);
  });

  describe.each(recorded())('%s', (release) => {
    const folder = join(releasesFolder, release);
    const fleet = fleetOf(release);

    it('needs no manifest or report to change, and is read alike before and after its first build', async () => {
      const root = checkOut(fleet);
      const read = async () => {
        const collected = await collect({ root, fromDir: makeDumps(root), now: minute(1) });
        expect(collected).toMatchObject({ files: [], diagnostics: [] });
        const shown = await status({ root, now: minute(1) });
        expect(shown).toMatchObject({ status: { well: true }, diagnostics: [] });
        return shown.status.rollouts;
      };
      const before = await read();
      expect(ofClusters((await build({ root })).changes)).toEqual([]);
      expect(await fanfold(root, ['build', '--check'])).toMatchObject({ code: 0, stderr: '' });
      expect(await read()).toEqual(before);
    });

    it('has its handover and its rollout carried on', async () => {
      const root = checkOut(fleet);
      const image = () => webImage(root, 'eu-1');
      const workers = () => ['eu-1', 'us-1'].filter((name) => 'Deployment/worker' in objectsIn(root, name, 'worker'));
      expect(workers()).toEqual(['eu-1', 'us-1']);

      await promote({ root, now: minute(1) });
      expect([workers(), image()]).toEqual([['us-1'], 'example.com/web:1.0']);
      // The soak is counted from the time in the release's own report.
      await collect({ root, fromDir: makeDumps(root), now: minute(30) });
      await promote({ root, now: minute(31) });
      expect(image()).toBe('example.com/web:1.1');
      expect(await build({ root, dryRun: true })).toMatchObject({ outcome: 'unchanged', held: [], diagnostics: [] });
    });

    it('has its singleton status taken back', async () => {
      const root = checkOut(fleet);
      const source = () => readFiles(join(root, 'templates'))['ledger.yaml'];
      expect(source()).toContain('readyReplicas');
      const withoutLedger = (objects) => objects.filter(({ metadata }) => metadata.name !== 'ledger');
      await collect({ root, fromDir: makeDumps(root, withoutLedger), now: minute(1) });
      expect(source()).not.toContain('status');
    });

    it('has its pulled schemas enforced', async () => {
      const root = checkOut(fleet);
      const widget = readFiles(join(root, 'templates'))['widget.yaml'];
      writeFiles(root, { 'templates/widget.yaml': widget.replace('colour', 'color') });
      await expect(build({ root })).rejects.toThrow('color');
    });

    it('gives the same bytes when its sources are built afresh', async () => {
      const [fresh, released] = [await freshHashes(folder), parse(textOf(release, 'hashes.yaml'))];
      const paths = (hashes) => Object.keys(hashes).filter((path) => !RELEASE_STATE.test(path));
      expect(paths(fresh).sort()).toEqual(paths(released).sort());
      expect(paths(released).filter((path) => fresh[path] !== released[path])).toEqual(CHANGED[release] ?? []);
    });

    it('has its killed promotion completed by the next build', async () => {
      // The journal is written last, because one that is older than the files it names is ignored.
      const journal = 'rendered/.fanfold-staging/journal.json';
      const { [journal]: text, ...files } = parse(textOf(release, 'killed.yaml'));
      const root = makeFolder({ ...files, [journal]: text });
      const { changes, ...result } = await build({ root });
      expect([ofClusters(changes), result]).toMatchObject([[], { held: [{ wave: 'prod' }], diagnostics: [] }]);
      expect(webImage(root, 'eu-1')).toBe('example.com/web:1.1');
    });

    describe('in trouble', () => {
      const troubled = join(folder, 'troubled');

      it('needs no manifest or report to change', async () => {
        const root = checkOut(troubled);
        expect(ofClusters((await build({ root })).changes)).toEqual([]);
        const collected = await collect({
          root,
          fromDir: troubledDumps(root),
          clusters: ['dev-1', 'eu-1', 'us-1'],
          now: minute(1),
        });
        expect(collected).toMatchObject({ files: [], diagnostics: [] });
      });

      it('keeps the winner of its conflict when the loser changes', async () => {
        const root = checkOut(troubled);
        const file = 'templates/on-eu-1.yaml';
        writeFiles(root, { [file]: readFiles(root)[file].replace('port: 81', 'port: 82') });
        const { diagnostics } = await build({ root });
        expect(diagnostics.map(({ message }) => message).join()).toContain('PortConflict');
        expect(objectsIn(root, 'dev-1', '_imports')['ServiceImport/door'].spec.ports).toMatchObject([{ port: 80 }]);
      });

      it('stays halted until a revert, which needs no promotion', async () => {
        const root = checkOut(troubled);
        const { changes, promotion } = await promote({ root, workload: 'shop', now: minute(1) });
        expect([ofClusters(changes), promotion.rollouts[0].waves[0].state]).toEqual([[], 'degraded']);
        writeFiles(root, SHOP);
        expect(await build({ root })).toMatchObject({ held: [{ workload: 'api' }] });
        expect(webImage(root, 'dev-1')).toBe('example.com/web:1.0');
      });

      it('never gives the halted release to a cluster that joins a later wave', async () => {
        const root = checkOut(troubled);
        const file = 'policies/shop.yaml';
        writeFiles(root, {
          ...LENIENT,
          'clusters/new.yaml': yaml(cluster('eu-2', { env: 'prod' })),
          [file]: readFiles(root)[file].replace('- eu-1', '- eu-1\n      - eu-2'),
        });
        const { diagnostics } = await build({ root });
        expect(diagnostics.map(({ message }) => message).join()).toContain('shop is not installed on eu-2');
        expect(Object.keys(readFiles(join(root, 'rendered/eu-2')))).not.toContain('shop/manifests.yaml');
        await expect(rollback({ root, workload: 'shop' })).rejects.toThrow('its source is not stored');
      });

      it('has its divided replicas handed over', async () => {
        const root = checkOut(troubled);
        const shares = () =>
          ['dev-1', 'eu-1', 'us-1'].map((name) => objectsIn(root, name, 'api')['Deployment/api']?.spec.replicas);
        expect(shares()).toEqual([5, 4, 7]);
        await promote({ root, workload: 'api', now: minute(1) });
        expect(shares()).toEqual([undefined, 2, 7]);
      });

      it('gets back the status that a person wrote', async () => {
        const root = checkOut(troubled);
        const source = () => parse(readFiles(root)['templates/db.yaml']);
        expect(source().status).toHaveProperty('readyReplicas');
        await collect({ root, fromDir: makeDumps(root, () => []), now: minute(1) });
        expect(source().status).toEqual({ replicas: 0 });
      });

      // A token may be waiting in a pull request while Fanfold is upgraded.
      it('asks for the same token', async () => {
        expect(await tokenOf(troubled)).toBe(textOf(release, 'token.txt').trim());
      });
    });

    describe('on branches', () => {
      it('has only its state to publish, and then continues both histories', async () => {
        const remote = importBranches(folder);
        const root = clone(remote);
        const tips = (suffix = '') => git(remote, 'rev-parse', `output${suffix}`, `status${suffix}`);
        const trailers = () =>
          ['output', 'status'].map((name) => git(remote, 'log', '-1', '--format=%(trailers)', name));
        const [first] = tips().split('\n');
        await publish({ root, push: true });
        expect(git(remote, 'diff', '--name-only', first, 'output')).toMatch(/^(\.fanfold\/.*\n?)+$/);
        const before = [tips(), trailers()];
        const fromDir = dumpsOfBranch(remote);
        const round = async (minutes) => {
          await collect({ root, fromDir, push: true, now: minute(minutes) });
          await publish({ root, push: true, promote: { now: minute(minutes) } });
        };

        await round(1);
        expect(tips()).toBe(before[0]);
        await round(30);
        expect([tips('~'), trailers()]).toEqual(before);
        expect(git(remote, 'show', 'output:eu-1/shop/manifests.yaml')).toContain('web:1.1');
      });

      it('refuses source older than the one that its trailer names', async () => {
        const root = clone(importBranches(folder));
        git(root, 'reset', '--hard', 'HEAD~');
        await expect(publish({ root })).rejects.toThrow('is older than');
      });
    });

    // Its JSON is checked by the test of the installed package, which runs every command.
    it('keeps its exports, commands, flags and exit codes', () => {
      const released = surfaceOf(release).filter((fact) => !fact.startsWith('json '));
      expect(breaches(released, [...commandLineFacts(), ...exportFacts()])).toEqual([]);
    });
  });
});
