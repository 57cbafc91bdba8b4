import { expect, it } from 'vitest';
import { built, errorsOf } from '../../../support/builds.js';
import { configMap, placement, smallFleet, workload, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';

const selecting = (kind, more) => ({
  'templates/shop/workload.yaml': yaml(
    workload('shop', { namespace: 'shop', files: [{ path: '_late/settings.yaml' }] }),
  ),
  'templates/shop/_late/settings.yaml': yaml(configMap('settings')),
  'policies/everywhere.yaml': yaml(placement('everywhere', { objects: { kind }, ...more })),
});

it('places objects that are known only once the workload is rendered', async () => {
  expect(Object.keys((await built(selecting('ConfigMap'))).objects('eu-1'))).toEqual(['ConfigMap/settings']);
});

it('refuses a policy that turns out to select none of them, unless it allows that', async () => {
  expect(await errorsOf(makeFolder(smallFleet(selecting('ConfigMpa'))))).toEqual([
    expect.stringMatching(/^policies\/everywhere.yaml:\d+: policy everywhere selects no object/),
  ]);
  expect((await built(selecting('ConfigMpa', { allowEmpty: true }))).result.objects).toBe(0);
});
