import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cluster, placement, workload } from '../../../support/fleets.js';
import { placed, respec, without } from '../../../support/placement.js';

const labels = fc.record({
  cloud: fc.constantFrom('aws', 'gcp', 'azure'),
  region: fc.constantFrom('eu', 'us', 'ap'),
  tier: fc.constantFrom('large', 'small'),
});
const spread = fc
  .subarray(['cloud', 'region', 'tier'])
  .chain((keys) =>
    fc.tuple(...keys.map((label) => fc.record({ label: fc.constant(label), maxSkew: fc.constantFrom(1, 1, 2) }))),
  );
const prefer = fc.constantFrom([], [{ clusters: { matchLabels: { tier: 'large' } }, weight: 5 }]);
const counted = fc.record({ count: fc.integer({ min: 1, max: 5 }), spread, prefer });
const onePer = fc.record({ onePer: fc.constant('region'), spread, prefer });
const named = (prefix) => (all) => all.map((each, index) => cluster(`${prefix}${index}`, each));
const clusters = fc.array(labels, { minLength: 5, maxLength: 10 }).map(named('c'));

/** A fleet whose two picks can be met, with its first placement. */
const built = (pick) =>
  fc
    .tuple(clusters, pick, pick)
    .map(([all, p, q]) => {
      const fleet = [...all, workload('shop'), placement('p', { pick: p }), placement('q', { pick: q })];
      return { fleet, after: placed(fleet) };
    })
    .filter(({ after }) => after.errors.length === 0);

const choices = ({ placement: { bindings } }) =>
  bindings.map(({ destinations }) => destinations.map(({ name }) => name));
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 4, numRuns: 150 });

describe('over random fleets', () => {
  it('losing one chosen cluster disturbs no other choice', () => {
    holds(built(fc.oneof(counted, onePer)), fc.nat(), fc.boolean(), ({ fleet, after }, which, isDrained) => {
      const lost = after.on()[which % after.on().length];
      const drained = respec(fleet, lost, { taints: [{ key: 'drain', effect: 'NoExecute' }] });
      const changed = isDrained ? drained : without(fleet, lost);
      const result = placed(changed, { after });
      const staying = choices(after).map((names) => names.filter((name) => name !== lost));
      expect(choices(result)).toEqual(staying.map((names) => expect.arrayContaining(names)));
      expect(result.on()).not.toContain(lost);
      if (staying.every((names) => names.length > 0)) expect(result.errors).toEqual([]);
      expect(placed(changed, { after: result }).files).toEqual(result.files);
    });
  });

  it('adding clusters moves nothing', () => {
    holds(built(counted), fc.array(labels, { minLength: 1 }).map(named('a')), ({ fleet, after }, added) => {
      const result = placed([...fleet, ...added], { after });
      expect([choices(result), result.errors]).toEqual([choices(after), []]);
    });
  });

  it('relabelling the unchosen clusters moves nothing', () => {
    holds(built(counted), labels, ({ fleet, after }, relabelled) => {
      const isIdle = ({ kind, metadata }) => kind === 'Cluster' && !after.on().includes(metadata.name);
      const result = placed(
        fleet.map((each) => (isIdle(each) ? cluster(each.metadata.name, relabelled) : each)),
        { after },
      );
      expect([choices(result), result.errors]).toEqual([choices(after), []]);
    });
  });

  it('editing or adding a workload, or cordoning every cluster, moves nothing', () => {
    holds(built(fc.oneof(counted, onePer)), ({ fleet, after }) => {
      const edited = [...respec(fleet, 'shop', { namespace: 'new' }), workload('blog')];
      expect(choices(placed(edited, { after }))).toEqual(choices(after));
      const cordoned = fleet.map((each) =>
        each.kind === 'Cluster' ? { ...each, spec: { unschedulable: true } } : each,
      );
      expect(choices(placed(cordoned, { after }))).toEqual(choices(after));
    });
  });

  it('a second build repeats the first, and reasons agree with it, whatever the fleet changed from', () => {
    const state = fc.constantFrom(
      {},
      {},
      { capabilities: ['gpu'] },
      { unschedulable: true },
      { capabilities: ['gpu'], taints: [{ key: 'edge', effect: 'NoSchedule' }] },
      { taints: [{ key: 'edge', effect: 'NoExecute' }] },
    );
    const policy = fc.record({
      workloads: fc.subarray(['shop', 'db', 'ml'], { minLength: 1 }).map((names) => ({ names })),
      clusters: fc.constantFrom({}, {}, { matchLabels: { tier: 'large' } }),
      tolerations: fc.constantFrom([], [{ operator: 'Exists' }]),
      pick: fc.oneof(fc.constant(undefined), fc.record({ count: fc.constantFrom(1, 2) }), onePer),
      allowEmpty: fc.constant(true),
    });
    const change = fc.record({
      states: fc.array(state, { minLength: 10, maxLength: 10 }),
      policies: fc.dictionary(fc.constantFrom('p', 'q', 'r'), policy, { minKeys: 1 }),
    });
    const workloads = [
      workload('shop', { dependsOn: ['db'] }),
      workload('db'),
      workload('ml', { requires: { capabilities: ['gpu'] } }),
    ];
    holds(clusters, fc.array(change, { minLength: 4, maxLength: 4 }), (all, changes) => {
      let after;
      for (const { states, policies } of changes) {
        const fleet = [
          ...all.map((each, index) => ({ ...each, spec: states[index] })),
          ...workloads,
          ...Object.entries(policies).map(([name, spec]) => placement(name, spec)),
        ];
        const first = placed(fleet, { after });
        if (first.errors.length > 0) continue;
        after = placed(fleet, { after: first });
        expect([after.files, after.errors]).toEqual([first.files, []]);
        expect(first.on('db')).toEqual(expect.arrayContaining(first.on('shop')));
        const accepted = all
          .map(({ metadata }) => metadata.name)
          .filter((name) => /cluster (is|was) (picked|selected)|cluster matches/.test(first.reasonFor('shop', name)));
        expect(accepted).toEqual(first.on('shop'));
      }
    });
  });

  it('a fresh pick finds a valid spread exactly when brute force does', () => {
    holds(clusters, fc.oneof(counted, onePer), (all, pick) => {
      const tally = (chosen, label) =>
        [...new Set(all.map(({ metadata }) => metadata.labels[label]))].map(
          (value) => chosen.filter(({ metadata }) => metadata.labels[label] === value).length,
        );
      const isValid = (chosen) =>
        (pick.onePer ? tally(chosen, pick.onePer).every((held) => held === 1) : chosen.length === pick.count) &&
        pick.spread.every(
          ({ label, maxSkew }) => Math.max(...tally(chosen, label)) - Math.min(...tally(chosen, label)) <= maxSkew,
        );
      const subsets = Array.from({ length: 2 ** all.length }, (_, bits) =>
        all.filter((_each, index) => bits & (1 << index)),
      );

      const result = placed([...all, placement('p', { pick })]);
      const isPossible = subsets.some(isValid);
      expect(result.errors).toHaveLength(isPossible ? 0 : 1);
      expect(isValid(all.filter(({ metadata }) => result.on().includes(metadata.name)))).toBe(isPossible);
    });
  });
});
