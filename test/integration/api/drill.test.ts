import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build, drill } from '../../../src/index.js';
import { drillsAsText } from '../../../src/views/drill/text.js';
import { built, objectsIn } from '../../support/builds.js';
import { cluster, deployment, ours, placement, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { REGIONS, randomFleet } from '../../support/random-fleet.js';
import { inEnv } from '../../support/rollouts.js';

const place = (spec) => ({ 'policies/everywhere.yaml': yaml(placement('everywhere', spec)) });
const onEu1 = { clusters: inEnv('prod'), pick: { count: 1, initial: { names: ['eu-1'] } } };

describe('a drill', () => {
  it('agrees with tainting the clusters and building, for seeded random fleets', async () => {
    const seen = { moves: 0, lost: 0, overloaded: 0, services: 0, shares: 0 };
    for (const seed of [1, 5, 9, 12, 13]) {
      const { files, clusters } = randomFleet(seed);
      const root = makeFolder(files);
      await build({ root });
      const region = REGIONS[seed % 3];
      const untouched = readFiles(root);
      const [said] = (await drill({ root, without: `region=${region}` })).drills;
      expect(readFiles(root)).toEqual(untouched);

      const names = clusters.map(({ metadata }) => metadata.name);
      const read = () =>
        ['a', 'b', 'c', 'd'].map((workload) => {
          const pods = Object.fromEntries(
            names.flatMap((name) => {
              const web = objectsIn(root, name, workload)[`Deployment/${workload}`];
              return web ? [[name, web.spec.replicas]] : [];
            }),
          );
          return { workload, pods, on: Object.keys(pods) };
        });
      const services = () =>
        Object.keys(readFiles(join(root, 'rendered/.fanfold'))).flatMap(
          (path) => /^services\/default_(\w)/.exec(path)?.[1] ?? [],
        );
      const [before, exported] = [read(), services()];
      const gone = clusters.filter(({ metadata }) => metadata.labels.region === region);
      for (const { spec } of gone) spec.taints = [said.taint];
      writeFiles(root, { 'clusters/all.yaml': yaml(...clusters) });
      const { diagnostics } = await build({ root, approve: ['all'] });

      const changes = read().map(({ workload, on, pods }, index) => {
        const old = before[index];
        const [from, to] = [old.on.filter((name) => !on.includes(name)), on.filter((name) => !old.on.includes(name))];
        const isDivided = files[`policies/${workload}.yaml`].includes('total');
        const shares = on.map((name) => ({ workload, cluster: name, from: old.pods[name] ?? 0, to: pods[name] }));
        return { workload, from, to, isLost: from.length > 0 && on.length === 0, shares: isDivided ? shares : [] };
      });
      const real = {
        moves: changes.filter(({ to }) => to.length > 0).map(({ workload, from, to }) => ({ workload, from, to })),
        lost: changes.filter(({ isLost }) => isLost).map(({ workload }) => workload),
        overloaded: diagnostics.flatMap(({ message }) => /capacity of cluster (\w+)/.exec(message)?.[1] ?? []).sort(),
        services: exported.filter((name) => !services().includes(name)).map((name) => ({ name })),
        shares: changes.flatMap(({ shares }) => shares.filter(({ from, to }) => from !== to)),
      };
      expect(said, `seed ${seed}`).toMatchObject({ ...real, passed: real.lost.length + real.overloaded.length === 0 });
      for (const key of Object.keys(seen)) seen[key] += real[key].length;
    }
    expect(Object.keys(seen).filter((key) => seen[key] === 0)).toEqual([]);
  });

  it('tries each value, and fails on what is lost unless it may be', async () => {
    const root = makeFolder(smallFleet(place({ clusters: { matchLabels: { region: 'eu' } }, allowEmpty: true })));
    const result = await drill({ root, each: 'region' });
    expect(result).toMatchObject({ lost: ['shop'], passed: false, drills: [{ passed: false }, { passed: true }] });
    expect(drillsAsText(result, true)).toContain('The fleet does not survive 1 of 2 losses.');
    expect(await drill({ root, each: 'region', mayLose: ['sh*'] })).toMatchObject({ lost: ['shop'], passed: true });
    expect((await drill({ root, each: 'env', without: 'eu-1' })).drills).toMatchObject([
      { without: 'eu-1 and env=dev', lost: ['shop'] },
      { without: 'eu-1 and env=prod', lost: [] },
    ]);
  });

  it('starts from what a source that is not yet built would pick', async () => {
    const root = makeFolder(smallFleet(place({ clusters: inEnv('prod'), pick: { count: 2 } })));
    const [{ passed, problems }] = (await drill({ root, without: 'eu-1' })).drills;
    expect([passed, problems]).toMatchObject([true, [{ severity: 'warning', message: /only 1 is eligible/ }]]);
  });

  it('fails when the cluster that takes over cannot be built, and throws when the fleet cannot', async () => {
    const env = { type: 'env', properties: { set: { DB: '${{ cluster.properties.db }}' } } };
    const { root } = await built({
      ...place(onEu1),
      'clusters/all.yaml': yaml(
        cluster('eu-1', { env: 'prod' }, { properties: { db: 'x' } }),
        cluster('us-1', { env: 'prod' }),
      ),
      'policies/db.yaml': yaml(traitPolicy('db', { traits: [env] })),
    });
    const [{ passed, problems }] = (await drill({ root, without: 'eu-1' })).drills;
    expect([passed, problems]).toMatchObject([
      false,
      [{ severity: 'error', file: 'policies/db.yaml', clusters: ['us-1'] }],
    ]);
    writeFiles(root, { 'templates/shop/web.yaml': yaml({ ...deployment('web'), spek: {} }) });
    await expect(drill({ root, without: 'us-1' })).rejects.toThrow('spek');
  });

  it('counts nothing that a toleration or a handover keeps on a lost cluster', async () => {
    const tolerant = await built(place({ ...onEu1, tolerations: [{ operator: 'Exists' }] }));
    expect((await drill({ root: tolerant.root, without: 'eu-1' })).drills).toMatchObject([
      { lost: ['shop'], tolerating: ['shop'] },
    ]);
    const { root } = await built(place({ ...onEu1, pick: { ...onEu1.pick, handover: true } }));
    expect((await drill({ root, without: 'eu-1' })).drills).toMatchObject([
      { moves: [{ workload: 'shop', from: ['eu-1'], to: ['us-1'] }], unjudged: ['us-1'], passed: true },
    ]);
  });

  it('takes a workload as lost when only a standby with no replicas is left', async () => {
    const standby = { clusters: { names: ['us-1'] }, traits: [{ type: 'replicas', properties: { count: 0 } }] };
    const root = makeFolder(
      smallFleet({
        ...place({ clusters: inEnv('prod') }),
        'policies/standby.yaml': yaml(traitPolicy('standby', standby)),
      }),
    );
    expect((await drill({ root, each: 'region' })).drills).toMatchObject([
      { without: 'region=eu', lost: ['shop'], shrinks: [], passed: false },
      { without: 'region=us', lost: [], passed: true },
    ]);
  });

  it('says when it cannot judge the room for a move', async () => {
    const operated = { apiVersion: 'monitoring.coreos.com/v1', kind: 'Prometheus', metadata: { name: 'it' }, spec: {} };
    const all = [cluster('eu-1', { env: 'prod' }), cluster('us-1', { env: 'prod' }, { capacity: { nodes: 3 } })];
    const files = { 'clusters/all.yaml': yaml(...all), 'templates/shop/more.yaml': yaml(operated) };
    const root = makeFolder(smallFleet({ ...place(onEu1), ...files, 'fanfold.yaml': 'validation: "off"\n' }));
    const result = await drill({ root, without: 'eu-1' });
    expect(result.drills).toMatchObject([{ unjudged: ['us-1'], uncounted: ['shop'] }]);
    expect(drillsAsText(result, false)).toContain('It is not known how much room shop will need');
  });

  it('gives a held cluster the share that a build gives it', async () => {
    const hold = ours('Hold', 'pin', { clusters: { names: ['us-1'] }, reason: 'Audit' });
    const { root } = await built(place({ replicas: [{ total: 9 }] }));
    writeFiles(root, { 'policies/hold.yaml': yaml(hold) });
    await build({ root });
    const [{ shares, taint }] = (await drill({ root, without: 'eu-1' })).drills;
    const all = [cluster('dev-1'), cluster('eu-1', {}, { taints: [taint] }), cluster('us-1')];
    writeFiles(root, { 'clusters/all.yaml': yaml(...all) });
    await build({ root, approve: ['all'] });
    const real = ['dev-1', 'us-1'].map((name) => ({
      cluster: name,
      to: objectsIn(root, name, 'shop')['Deployment/web'].spec.replicas,
    }));
    expect(shares).toMatchObject(real.filter(({ to }) => to !== 3));
    expect(shares).not.toEqual([]);
  });

  it.each([
    [{ without: 'eu-2' }, 'no cluster matches "eu-2"'],
    [{ without: 'eu-1,ap-*' }, 'no cluster matches "ap-*"'],
    [{ without: 'region=ap' }, 'no cluster matches "region=ap"'],
    [{ without: 'region in (eu' }, '"region in (eu" is not a selector'],
    [{ without: '' }, 'a part of it is empty'],
    [{ each: 'zone' }, 'no cluster has the label "zone"'],
    [{ each: 'region', mayLose: ['shoq'] }, 'no workload matches "shoq"'],
    [{}, 'a drill needs clusters to lose'],
  ])('refuses %j', async (options, message) => {
    await expect(drill({ root: makeFolder(smallFleet()), ...options })).rejects.toThrow(message);
  });
});
