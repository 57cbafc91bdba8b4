import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cluster, placement, yaml } from '../../../support/fleets.js';
import { ServiceFleet } from '../../../support/multicluster.js';
import { CLUSTERS, exportsOn, objectsOf, seed } from '../../../support/service-exports.js';

it('writes the same bytes however files and documents are named and ordered', async () => {
  const names = CLUSTERS.slice(0, 3);
  const outputOf = async (history, isReversed) => {
    const order = (list) => (isReversed ? list.toReversed() : list);
    const fleet = new ServiceFleet({ 'clusters/all.yaml': yaml(...order(names).map((name) => cluster(name))) });
    for (const step of history) {
      const exporters = order(names).filter((name) => step[name]);
      const policies = exporters.map((name) =>
        placement(`on-${name}`, { workloads: { names: [`on-${name}`] }, clusters: { names: [name] } }),
      );
      await fleet.build(
        ...names.map((name) => ({ [`templates/on-${name}`]: null })),
        ...exporters.flatMap((name) =>
          order(objectsOf(step[name])).map((object, index) => ({
            [`templates/on-${name}/${index}.yaml`]: yaml(object),
          })),
        ),
        { 'policies/exports.yaml': yaml(...policies) },
      );
    }
    return fleet.output;
  };
  await fc.assert(
    fc.asyncProperty(fc.array(exportsOn(names), { minLength: 2, maxLength: 3 }), async (history) => {
      expect(await outputOf(history, true)).toEqual(await outputOf(history, false));
    }),
    { seed, numRuns: 12 },
  );
});
