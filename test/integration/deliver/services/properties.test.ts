import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fileOrigin } from '../../../../src/core/origin.js';
import { decide } from '../../../../src/deliver/services/decide.js';
import { importedOf, serviceImport } from '../../../../src/deliver/services/objects.js';
import { offerOf } from '../../../../src/deliver/services/offer.js';
import { serviceFile } from '../../../../src/output/state/services.js';
import { cluster, placement, service, yaml } from '../../../support/fleets.js';
import { ServiceFleet, serviceExport } from '../../../support/multicluster.js';

const seed = 1645;
const CLUSTERS = ['a', 'b', 'c', 'd', 'e'];
const number = { port: fc.constantFrom(80, 81, 82), protocol: fc.constantFrom('TCP', 'UDP') };
const ports = fc.oneof(
  fc.tuple(fc.record(number)),
  fc
    .uniqueArray(fc.record({ name: fc.constantFrom('p', 'q', 'r', 's'), ...number }), {
      minLength: 1,
      selector: ({ name }) => name,
    })
    .filter((all) => new Set(all.map(({ port, protocol }) => port + protocol)).size === all.length),
);
const texts = fc.dictionary(fc.constantFrom('x', 'y'), fc.constantFrom('1', '2'));
const spec = fc.record(
  {
    ports,
    clusterIP: fc.constant('None'),
    sessionAffinity: fc.constantFrom('None', 'ClientIP'),
    internalTrafficPolicy: fc.constantFrom('Local', 'Cluster'),
    trafficDistribution: fc.constant('PreferClose'),
    ipFamilies: fc.constantFrom(['IPv4'], ['IPv6']),
    exported: fc.record({ exportedLabels: texts, exportedAnnotations: texts }),
  },
  { requiredKeys: ['ports'] },
);
/** What each cluster exports in one build. */
const exportsOn = (clusters) => fc.dictionary(fc.constantFrom(...clusters), spec);

const objectsOf = ({ exported, ...rest }) => [
  service('web', { namespace: 'shop', ...rest }),
  serviceExport('web', { namespace: 'shop', spec: exported }),
];

function replay(history, arrange = (exports) => exports) {
  let last;
  for (const step of history) {
    const exports = Object.entries(step).map(([name, each]) => ({
      cluster: name,
      workload: `on-${name}`,
      origin: fileOrigin('web.yaml'),
      offer: offerOf(...objectsOf(each)),
    }));
    const id = { clusterSet: 'default', namespace: 'shop', name: 'web' };
    last = decide(id, arrange(exports), { previous: last?.state, isApproved: () => false });
  }
  const imported = importedOf(last);
  return { state: last.state, object: imported && serviceImport(imported, 'v') };
}

it('never changes a port or a property of the import when exports are added', () => {
  const added = fc.dictionary(fc.constantFrom('0', 'bb', 'z'), spec, { minKeys: 1 });
  const nonEmpty = exportsOn(CLUSTERS).filter((step) => Object.keys(step).length > 0);
  fc.assert(
    fc.property(fc.array(exportsOn(CLUSTERS), { maxLength: 3 }), nonEmpty, added, (earlier, now, more) => {
      const [before, after] = [replay([...earlier, now]), replay([...earlier, now, { ...now, ...more }])];
      const kept = after.object.spec.ports.slice(0, before.object.spec.ports.length);
      expect({ ...after.object, spec: { ...after.object.spec, ports: kept } }).toEqual(before.object);
      expect(after.state.import).toEqual(before.state.import);
    }),
    { seed, numRuns: 500 },
  );
});

it('always merges to ports that one Service could have', () => {
  fc.assert(
    fc.property(exportsOn(CLUSTERS), (step) => {
      const all = replay([step]).object?.spec.ports ?? [];
      expect(new Set(all.map(({ name }) => name)).size).toBe(all.length);
      expect(new Set(all.map(({ port, protocol }) => port + protocol)).size).toBe(all.length);
      expect(all.length < 2 || all.every(({ name }) => name)).toBe(true);
    }),
    { seed, numRuns: 300 },
  );
});

it('depends on the history alone, and a repeated build is no part of that', () => {
  fc.assert(
    fc.property(fc.array(exportsOn(CLUSTERS), { minLength: 1, maxLength: 4 }), (history) => {
      const doubled = history.flatMap((step) => [step, step]);
      const [one, other] = [replay(history), replay(doubled, (exports) => exports.toReversed())];
      expect([serviceFile(other.state), other.object]).toEqual([serviceFile(one.state), one.object]);
    }),
    { seed, numRuns: 300 },
  );
});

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
