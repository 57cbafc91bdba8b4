import { expect, it } from 'vitest';
import { built, errorsOf } from '../../../support/builds.js';
import { deployment, ours, smallFleet, traitPolicy, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';
import { object, use } from '../../../support/traits.js';

// Rendering, where it depends on what the loader does with a real folder.

it("reports a definition's own fault, and not its uses too", async () => {
  const policies = [ours('TraitDefinition', 'mine', { trait: [] }), traitPolicy('traits', { traits: [use('mine')] })];
  const root = makeFolder(smallFleet({ 'policies/mine.yaml': yaml(...policies) }));
  expect(await errorsOf(root)).toEqual([expect.stringContaining('unknown field')]);
});

it('builds an OAM application whose namespace is left empty', async () => {
  const OAM = 'core.oam.dev/v1alpha2';
  const trait = { apiVersion: OAM, kind: 'ManualScalerTrait', spec: { replicaCount: 3 } };
  const application = [
    object(OAM, 'Component', 'web', { spec: { workload: deployment('web') } }),
    object(OAM, 'ApplicationConfiguration', 'shop', {
      metadata: { namespace: null },
      spec: { components: [{ componentName: 'web', traits: [{ trait }] }] },
    }),
  ];
  const { objects } = await built({ 'templates/shop/web.yaml': yaml(...application) });
  expect(objects('eu-1')['Deployment/web']).toMatchObject({ metadata: { namespace: 'shop' }, spec: { replicas: 3 } });
});
