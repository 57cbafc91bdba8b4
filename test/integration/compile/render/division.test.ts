import { describe, expect, it } from 'vitest';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { built, errorsOf } from '../../../support/builds.js';
import { deployment, placement, smallFleet, traitPolicy, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';

const CLUSTERS = ['dev-1', 'eu-1', 'us-1'];
const weights = [{ clusters: { names: ['eu-1'] }, weight: 2 }];
const dividing = (...replicas) => ({ 'policies/everywhere.yaml': yaml(placement('everywhere', { replicas })) });
const trait = (type, properties) => ({ 'policies/t.yaml': yaml(traitPolicy('t', { traits: [{ type, properties }] })) });
const scaler = (apiVersion, kind, spec) => ({
  'templates/shop/scaler.yaml': yaml({
    apiVersion,
    kind,
    metadata: { name: 'web' },
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec },
  }),
});
const hpa = (minReplicas, maxReplicas) =>
  scaler('autoscaling/v2', 'HorizontalPodAutoscaler', { minReplicas, maxReplicas });
const worker = { 'templates/shop/worker.yaml': yaml(deployment('worker')) };

describe('a division', () => {
  it('gives each cluster its share of the target, and leaves other objects alone', async () => {
    const { objects } = await built({ ...worker, ...dividing({ total: 12, target: { name: 'web' }, weights }) });
    const replicas = (name) => CLUSTERS.map((each) => objects(each)[`Deployment/${name}`].spec.replicas);
    expect([replicas('web'), replicas('worker')]).toEqual([
      [3, 6, 3],
      [1, 1, 1],
    ]);
  });

  it('renders once for clusters with equal shares', async () => {
    const { bundles } = await planFleet({ root: makeFolder(smallFleet(dividing({ total: 12, weights }))) });
    expect(new Set(bundles.get('shop').values()).size).toBe(2);
  });

  it.each([
    ['a written autoscaler', hpa(5, 41)],
    ['the autoscale trait', trait('autoscale', { min: 5, max: 41 })],
  ])('divides the bounds of %s, and writes no count beside it', async (_name, files) => {
    const { objects } = await built({ ...files, ...dividing({ total: 12, weights }) });
    const specs = (key) => CLUSTERS.map((each) => objects(each)[key].spec);
    expect(
      specs('HorizontalPodAutoscaler/web').map(({ minReplicas, maxReplicas }) => [minReplicas, maxReplicas]),
    ).toEqual([
      [1, 10],
      [3, 21],
      [1, 10],
    ]);
    expect(specs('Deployment/web').filter((spec) => 'replicas' in spec)).toEqual([]);
  });

  it('starts an autoscaler from one on each cluster when its minimum does not go round', async () => {
    const { objects } = await built({ ...trait('autoscale', { max: 12 }), ...dividing({ total: 6 }) });
    for (const each of CLUSTERS) {
      expect(objects(each)['HorizontalPodAutoscaler/web'].spec).toMatchObject({ minReplicas: 1, maxReplicas: 4 });
    }
  });

  it('may be one of two, on different clusters', async () => {
    const part = (name, env, total) => placement(name, { clusters: { matchLabels: { env } }, replicas: [{ total }] });
    const { objects } = await built({
      'policies/everywhere.yaml': yaml(part('dev', 'dev', 2), part('prod', 'prod', 10)),
    });
    expect(CLUSTERS.map((each) => objects(each)['Deployment/web'].spec.replicas)).toEqual([2, 5, 5]);
  });

  const six = dividing({ total: 6 });
  it.each([
    ['an object that is divided twice', dividing({ total: 6 }, { total: 9 }), 'its replicas are divided twice'],
    [
      'a replicas trait, even one that changes nothing',
      { ...six, ...trait('replicas', { count: 1 }) },
      'trait also sets',
    ],
    ['no target among several objects', { ...six, ...worker }, 'suits several objects'],
    ['a target that matches nothing', dividing({ total: 6, target: { name: 'wbe' } }), 'matches no object'],
    [
      'an upper bound that is too low',
      { ...dividing({ total: 2, min: 0 }), ...hpa(1, 2) },
      'maxReplicas 2 cannot be divided so that each of 3 clusters gets 1',
    ],
    [
      'a total outside the bounds',
      { ...six, ...hpa(3, 5) },
      "the total of 6 is outside the autoscaler's bounds, 3 to 5",
    ],
    [
      'an autoscaler of another kind',
      { ...six, ...scaler('keda.sh/v1alpha1', 'ScaledObject') },
      'ScaledObject shop/web scales it',
    ],
  ])('refuses %s', async (_name, files, cause) => {
    const errors = await errorsOf(makeFolder(smallFleet(files)));
    expect(errors).toEqual([expect.stringContaining(cause)]);
    expect(errors[0]).toMatch(/^policies\/everywhere.yaml:\d+: the division of policy everywhere/);
  });
});
