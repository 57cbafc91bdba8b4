import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fileOrigin } from '../../../../src/core/origin.js';
import { decideService } from '../../../../src/deliver/services/decide.js';
import { importedOf, serviceImport } from '../../../../src/deliver/services/objects.js';
import { offerOf } from '../../../../src/deliver/services/offer.js';
import { serviceFile } from '../../../../src/output/state/services.js';
import { CLUSTERS, exportsOn, objectsOf, seed, spec } from '../../../support/service-exports.js';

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
    last = decideService(id, arrange(exports), { previous: last?.state, isApproved: () => false });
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
