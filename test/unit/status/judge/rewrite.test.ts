import { describe, expect, it } from 'vitest';
import { effectiveState } from '../../../../src/core/model/reports.js';
import { rewriteOf } from '../../../../src/status/judge/rewrite.js';
import { withFailedRuns, withHooksPassed } from '../../../../src/status/judge/runs.js';
import { minute } from '../../../support/dumps.js';

const MINUTE = 60_000;
const heartbeat = 60 * MINUTE;
const at = (minutes) => minute(minutes).toISOString();
const report = (minutes, entry = {}, more = {}) => ({
  metadata: { name: 'eu-1' },
  observedAt: at(minutes),
  reachable: true,
  facts: {},
  workloads: {
    shop: { revision: 'r1', sync: 'Current', health: 'Healthy', since: at(minutes), objects: [], ...entry },
  },
  ...more,
});
const withStatus = (status) => ({ objects: [{ kind: 'Deployment', name: 'web', status }] });

describe('a failed run', () => {
  it('is kept while its cluster cannot be reached', () => {
    const run = { kind: 'Job', name: 'migrate', of: 'r1' };
    const failed = report(0, { health: 'Degraded', runs: [{ ...run, outcome: 'failed', id: 'a' }] });
    const silent = withFailedRuns(report(1, { sync: 'Unknown', health: 'Unknown' }, { reachable: false }), failed);
    const back = withFailedRuns(report(2, { runs: [{ ...run, outcome: 'open' }] }), silent);
    expect([silent, back].map(({ workloads }) => workloads.shop.health)).toEqual(['Unknown', 'Degraded']);
  });

  it("is over once Argo CD has synced the hook's revision, which says nothing of a plain Job", () => {
    const healthAfterSync = (of) => {
      const run = { kind: 'Job', name: 'migrate', of };
      const failed = report(0, { health: 'Degraded', runs: [{ ...run, outcome: 'failed', id: 'a' }] });
      const synced = withHooksPassed(report(1, { runs: [{ ...run, outcome: 'open' }] }).workloads.shop);
      return withFailedRuns(report(1, synced), failed).workloads.shop.health;
    };
    expect(['r1', 'digest'].map(healthAfterSync)).toEqual(['Healthy', 'Degraded']);
  });
});

describe('rewriting a report', () => {
  it.each([
    ['the first', undefined, report(0), 'change', 0],
    ['the same again', report(0), report(10), undefined],
    [
      'a status that changes only in its times',
      report(0, withStatus({ probed: at(0) })),
      report(10, withStatus({ probed: at(10) })),
      undefined,
    ],
    ['a status that changes', report(0, withStatus({ ready: 1 })), report(10, withStatus({ ready: 2 })), 'change', 0],
    ['a heartbeat', report(30, { since: at(0) }), report(90), 'heartbeat', 0],
    ['a new revision', report(0), report(10, { revision: 'r2' }), 'change', 10],
    ['a new sync', report(0), report(10, { sync: 'Drifted' }), 'change', 10],
    ['a new health', report(0), report(10, { health: 'Degraded' }), 'change', 10],
    ['an older observation', report(10), report(5, { health: 'Degraded' }), undefined],
    ['a soak that completes', report(0), report(30), 'soak', 0],
    ['a soak that was recorded', report(30, { since: at(0) }), report(40), undefined],
    [
      'the time of a soak, while unwell',
      report(0, { health: 'Progressing' }),
      report(30, { health: 'Progressing' }),
      undefined,
    ],
  ])('%s', (_title, stored, fresh, reason, since = undefined) => {
    const rewrite = rewriteOf(stored, fresh, { heartbeat, soakOf: () => 30 * MINUTE });
    expect([rewrite?.reason, rewrite?.report.workloads.shop.since]).toEqual([reason, reason && at(since)]);
  });

  it('times the Namespaces from when they arrived, and sees their soak complete', () => {
    const rules = { heartbeat, soakOf: () => 30 * MINUTE };
    const seen = (minutes, shared = []) =>
      report(minutes, { since: at(-100) }, { namespaces: { revision: 'n1', since: at(minutes) }, shared });
    const arrived = rewriteOf(seen(0, [{ kind: 'Namespace', name: 'shop', sync: 'Behind' }]), seen(10), rules).report;
    expect(rewriteOf(arrived, seen(39), rules)).toBeUndefined();
    expect(rewriteOf(arrived, seen(40), rules)).toMatchObject({
      reason: 'soak',
      report: { namespaces: { since: at(10) } },
    });
  });

  it('keeps the facts that could not be read again', () => {
    const stored = report(0, {}, { facts: { kubernetesVersion: '1.33', labels: { a: 'b' } } });
    const { report: next } = rewriteOf(stored, report(1, {}, { facts: { kubernetesVersion: '1.34' } }), {
      heartbeat,
      soakOf: () => undefined,
    });
    expect(next.facts).toEqual({ kubernetesVersion: '1.34', labels: { a: 'b' } });
  });
});

describe('what may be believed of a report', () => {
  it.each([
    ['a fresh one', report(0), 'Healthy', undefined, true],
    ['one of exactly two heartbeats', report(-120), 'Healthy', undefined, true],
    ['none', undefined, 'Unknown', 'no-report', false],
    ['a stale one', report(-121), 'Unknown', 'stale', false],
    ['one from the future', report(6), 'Unknown', 'future', false],
    ['an unreachable cluster', report(0, {}, { reachable: false }), 'Unknown', 'unreachable', false],
    ["the previous revision's", report(0, { revision: 'r0' }), 'Unknown', 'outdated', false],
    ['one from before the workload came', report(0, {}, { workloads: {} }), 'Unknown', 'outdated', false],
    ['a cluster that runs the old objects well', report(0, { sync: 'Behind' }), 'Healthy', undefined, false],
    ['suspension by hand', report(0, { health: 'Suspended' }), 'Suspended', undefined, false],
    [
      'suspension by the manifest',
      report(0, { health: 'Suspended', suspendedAsRendered: true }),
      'Suspended',
      undefined,
      true,
    ],
  ])('%s', (_title, given, health, doubt, well) => {
    const state = effectiveState(given, { workload: 'shop', revision: 'r1' }, { now: minute(0).getTime(), heartbeat });
    expect([state.health, state.doubt, state.well]).toEqual([health, doubt, well]);
  });
});
