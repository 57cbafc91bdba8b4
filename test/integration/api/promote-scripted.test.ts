import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { status } from '../../../src/api/status.js';
import { minute } from '../../support/dumps.js';
import { deployment, service, yaml } from '../../support/fleets.js';
import { drive, release } from '../../support/rollouts.js';

const paused = deployment('web');
const pausing = {
  'templates/shop/web.yaml': yaml({ ...paused, spec: { ...paused.spec, paused: true } }, service('web')),
};
const labelling = {
  'templates/shop/ns.yaml': yaml({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'shop', labels: { a: 'b' } },
  }),
};
const suspended = (name) =>
  `[{group: apps, kind: Deployment, namespace: shop, name: ${name}, sync: Current, health: Suspended}]`;

const report = (revision, health, objects) => `apiVersion: fanfold.dev/v1
kind: ClusterReport
metadata: {name: dev-1}
observedAt: 2026-01-01T00:30:00Z
reachable: true
facts: {kubernetesVersion: "1.34", apis: [], labels: {}}
workloads:
  shop:
    revision: "${revision}"
    sync: Current
    health: ${health}
    since: "2026-01-01T00:00:00Z"
    objects: ${objects}
`;

describe("a report from a user's script", () => {
  it.each([
    ['opens a wave for a new image', release('2'), 'Healthy', '[]', true],
    ['opens a wave for a change of the Namespace alone', labelling, 'Healthy', '[]', true],
    ['passes with a suspension that the manifest asks for', pausing, 'Suspended', '[]', true],
    ['passes when it names the object that asks for it', pausing, 'Suspended', suspended('web'), true],
    ['does not pass when it names another', pausing, 'Suspended', suspended('other'), false],
    ['does not pass with a suspension that nothing asks for', release('2'), 'Suspended', '[]', false],
  ])('%s', async (_name, change, health, objects, passes) => {
    const fleet = await drive();
    await fleet.build(change);
    const [revision] = parse(fleet.text('rendered/.fanfold/rollouts/shop.yaml')).published['dev-1'].split('/');
    fleet.edit({ 'status/clusters/dev-1.yaml': report(revision, health, objects) });
    const { rows } = (await status({ root: fleet.root, now: minute(31) })).status;
    expect(rows.some(({ condition }) => condition === 'well')).toBe(passes);
    expect((await fleet.promote(31)).opened).toEqual(passes ? ['canary'] : []);
  });
});
