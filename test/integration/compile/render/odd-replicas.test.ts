import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build, rebalance } from '../../../../src/index.js';
import { documentsIn } from '../../../support/charts.js';
import { cluster, deployment, placement, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { drive, waves } from '../../../support/rollouts.js';
import { object } from '../../../support/traits.js';

const CLUSTERS = ['a', 'b', 'c'];
const NAMES = Array.from({ length: 9 }, (_, index) => `app-${index + 1}`);
const app = (name, ...more) => ({
  [`templates/${name}/all.yaml`]: yaml(deployment(name, { namespace: 'shop' }), ...more),
});
const policy = (total) => ({ 'policies/all.yaml': yaml(placement('all', total && { replicas: [{ total }] })) });
const fleet = (...files) =>
  makeFolder(Object.assign({ 'clusters/all.yaml': yaml(...CLUSTERS.map((name) => cluster(name))) }, ...files));
const specsOf = (root, name, kind = 'Deployment') =>
  CLUSTERS.map(
    (each) =>
      documentsIn(readFileSync(join(root, 'rendered', each, name, 'manifests.yaml'), 'utf8')).find(
        (found) => found.kind === kind,
      ).spec,
  );
const shares = (root) => NAMES.map((name) => specsOf(root, name).map(({ replicas }) => replicas));
const loads = (root) => CLUSTERS.map((_, index) => shares(root).reduce((sum, each) => sum + each[index], 0));
const spread = (root) => Math.max(...loads(root)) - Math.min(...loads(root));
const apps = NAMES.map((name) => app(name));

describe('odd replicas', () => {
  it.each([
    ['one policy', policy(4)],
    [
      'a policy for each workload',
      {
        'policies/all.yaml': yaml(
          ...NAMES.map((name) => placement(name, { workloads: { names: [name] }, replicas: [{ total: 4 }] })),
        ),
      },
    ],
  ])('are spread under %s, and stay when a workload comes', async (_name, policies) => {
    const root = fleet(policies, ...apps);
    await build({ root });
    const before = shares(root);
    expect(spread(root)).toBeLessThanOrEqual(2);
    writeFiles(root, app('app-0'));
    await build({ root });
    expect(shares(root)).toEqual(before);
  });

  it('are spread when a policy starts to divide', async () => {
    const root = fleet(policy(), ...apps);
    await build({ root });
    writeFiles(root, policy(4));
    await build({ root });
    expect(spread(root)).toBeLessThanOrEqual(2);
  });

  it('stay when a broken workload is passed over, and then mended', async () => {
    const root = fleet(policy(4), ...apps.slice(1));
    await build({ root });
    writeFiles(root, apps[0]);
    await build({ root });
    const before = shares(root);
    writeFiles(root, { 'templates/app-1/all.yaml': '{' });
    await build({ root, keepGoing: true });
    writeFiles(root, apps[0]);
    await build({ root });
    expect(shares(root)).toEqual(before);
  });

  it('stay where a release without turns put them, until a rebalance', async () => {
    const root = fleet(policy(4), ...apps);
    await build({ root });
    // What such a release wrote: no turns, and every odd replica on the first cluster.
    const older = Object.entries(readFiles(root)).map(([path, text]) => [
      path,
      path.startsWith('rendered/')
        ? text
            .replace(/ {2}turns:\n( {4}.*\n)+/, '')
            .replace(/replicas: \d/, `replicas: ${path.includes('/a/') ? 2 : 1}`)
        : text,
    ]);
    writeFiles(root, Object.fromEntries(older));
    await build({ root });
    expect(loads(root)).toEqual([18, 9, 9]);
    const { moves, diagnostics } = await rebalance({ root, policy: 'all' });
    expect([moves[0].redivides, diagnostics]).toEqual([NAMES.slice(1), []]);
    expect(spread(root)).toBeLessThanOrEqual(2);
  });

  it('stay in place while a release goes out in waves', async () => {
    const web = (image) => ({ 'templates/shop/web.yaml': yaml(deployment('web', { image })) });
    const dividing = { 'policies/everywhere.yaml': yaml(placement('everywhere', { replicas: [{ total: 7 }] })) };
    const driven = await drive({ ...waves(), ...app('first'), ...web('example.com/web:1'), ...dividing });
    const counts = () => Object.values(driven.each((objects) => objects['Deployment/web'].spec.replicas));
    const before = counts();
    expect(before[0]).toBeLessThan(Math.max(...before));
    await driven.build(web('example.com/web:2'));
    expect(counts()).toEqual(before);
  });
});

describe('a number that counts the pods of a divided object', () => {
  const budget = (spec) =>
    object('policy/v1', 'PodDisruptionBudget', 'shop/web', {
      spec: { ...spec, selector: { matchLabels: { app: 'web' } } },
    });

  it.each([
    [9, 'minAvailable', 6, [2, 2, 2], 0],
    [9, 'minAvailable', 8, [2, 2, 2], 0],
    [9, 'minAvailable', 2, [2, 2, 2], 0],
    [9, 'minAvailable', '60%', ['60%', '60%', '60%'], 0],
    [9, 'minAvailable', 9, [9, 9, 9], 1],
    [10, 'minAvailable', 3, [3, 3, 3], 1],
    [9, 'maxUnavailable', 4, [2, 1, 1], 0],
    [3, 'maxUnavailable', 1, [1, 1, 1], 0],
  ])('of %i, %s: %s gives %j', async (total, field, written, expected, warnings) => {
    const root = fleet(policy(total), app('web', budget({ [field]: written })));
    const { diagnostics } = await build({ root });
    expect(specsOf(root, 'web', 'PodDisruptionBudget').map((spec) => spec[field])).toEqual(expected);
    expect(diagnostics.map(({ message }) => message)).toEqual(
      Array(warnings).fill(expect.stringContaining('none can be evicted')),
    );
  });

  it("is divided in a rolling update, and leaves room below an autoscaler's minimum", async () => {
    const web = deployment('web', { namespace: 'shop' });
    web.spec.strategy = { rollingUpdate: { maxUnavailable: 4 } };
    const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'shop/web', {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        minReplicas: 7,
        maxReplicas: 20,
      },
    });
    const root = fleet(policy(12), { 'templates/web/all.yaml': yaml(web, scaler, budget({ minAvailable: 6 })) });
    await build({ root });
    expect(specsOf(root, 'web').map(({ strategy }) => strategy.rollingUpdate.maxUnavailable)).toEqual([2, 1, 1]);
    expect(specsOf(root, 'web', 'PodDisruptionBudget').map((spec) => spec.minAvailable)).toEqual([2, 1, 1]);
  });
});
