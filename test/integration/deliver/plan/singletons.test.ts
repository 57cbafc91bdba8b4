import { expect, it } from 'vitest';
import { built } from '../../../support/builds.js';
import { placement, yaml } from '../../../support/fleets.js';

const on = (name, spec) => placement(name, { clusters: { names: [name] }, ...spec });
const wanting = on('eu-1', { objects: { kind: 'Deployment' }, wantSingletonReportedState: true });
const buildWith = (...policies) => built({ 'policies/everywhere.yaml': yaml(...policies) });

it('is silent while the object is on one cluster, wherever the rest of its workload is', async () => {
  const { result } = await buildWith(wanting, on('us-1', { objects: { kind: 'Service' } }));
  expect(result.diagnostics).toEqual([]);
});

it('warns when policies together put the object on several, and narrows nothing', async () => {
  const { result, objects } = await buildWith(wanting, on('us-1'));
  expect(result.diagnostics.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    'warning: a policy wants the singleton status of Deployment shop/web, but it goes to 2 clusters (eu-1 and us-1)',
  ]);
  expect(objects('us-1')).toHaveProperty(['Deployment/web']);
});

it('combines flags by OR, for each object and cluster', async () => {
  const { objects } = await buildWith(placement('all'), on('eu-1', { objects: { kind: 'Service' }, createOnly: true }));
  const mode = (cluster, key) => objects(cluster)[key].metadata.annotations['kustomize.toolkit.fluxcd.io/ssa'];
  expect([mode('eu-1', 'Service/web'), mode('eu-1', 'Deployment/web'), mode('us-1', 'Service/web')]).toEqual([
    'IfNotPresent',
    undefined,
    undefined,
  ]);
});
