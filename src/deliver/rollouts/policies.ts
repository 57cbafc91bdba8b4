import type { Diagnostics } from '../../core/diagnostics.js';
import { parseDuration } from '../../core/duration.js';
import type { Declared, Fleet } from '../../core/model/fleet.js';
import type { RolloutPolicySpec, WaveSpec } from '../../core/model/kinds/rollout-policy.js';
import { isName, NAME_RULE } from '../../core/model/names.js';
import { type Candidate, emptySelectionHint, select } from '../../core/model/selectors.js';
import { at, fileAndLine, type Origin } from '../../core/origin.js';
import type { Wave } from '../../output/state/rollouts.js';

export interface WavePolicy {
  /** Missing for the one wave of a workload that only a Hold selects. */
  readonly name?: string;
  readonly overlap?: boolean;
  readonly onFailure?: 'rollback';
  readonly covers: NonNullable<RolloutPolicySpec['covers']>;
  /** The last one takes every cluster. */
  readonly waves: readonly WaveRule[];
}

const everyCluster = (name: string): WaveRule => ({ name, soak: 0, manual: false, maxUnknown: 0, accepts: () => true });

export const NO_WAVE = 'all';
export const NO_WAVES: WavePolicy = { covers: [], waves: [everyCluster(NO_WAVE)] };

export interface WaveRule extends Pick<Wave, 'name' | 'soak' | 'deadline' | 'manual' | 'maxUnknown' | 'checks'> {
  readonly accepts: (cluster: string) => boolean;
  /** How many of the eligible clusters it takes; missing when it takes them all. */
  readonly sizeOf?: (eligible: number) => number;
}

/** The policy of each workload that has one. One that covers removals also selects among the `deleted` workloads. */
export function compileWavePolicies(
  fleet: Fleet,
  deleted: readonly Candidate[],
  diagnostics: Diagnostics,
): Map<string, WavePolicy> {
  const claims = new Map<string, { policy: WavePolicy; origin: Origin }>();
  for (const declared of fleet.rolloutPolicies) {
    const { overlap, covers = ['updates'] } = declared.spec;
    const onFailure = declared.spec.onFailure === 'rollback' ? ('rollback' as const) : undefined;
    const policy = {
      name: declared.name,
      overlap,
      covers,
      onFailure,
      waves: compileWaves(declared, fleet, diagnostics),
    };
    const candidates = [...fleet.workloads, ...(covers.includes('removals') ? deleted : [])];
    const origin = at(declared.origin, 'spec', 'workloads');
    const before = diagnostics.reports;
    const workloads = select(declared.spec.workloads, 'workload', candidates, origin, diagnostics);
    if (workloads.length === 0 && diagnostics.reports === before) {
      const hint = emptySelectionHint(declared.spec.workloads, fleet.workloads);
      diagnostics.warning(origin, `RolloutPolicy ${policy.name} selects no workload`, hint, {
        absentFrom: 'workloads',
      });
    }
    for (const { name } of workloads) {
      const first = claims.get(name);
      if (first === undefined) claims.set(name, { policy, origin });
      else {
        diagnostics.error(
          origin,
          `workload ${name} is claimed by two RolloutPolicies, ${first.policy.name} (${fileAndLine(first.origin)}) and ${policy.name}`,
          'A workload has one order of waves. Narrow the workloads of one of them.',
          { workload: name },
        );
      }
    }
  }
  return new Map([...claims].map(([workload, { policy }]) => [workload, policy]));
}

function compileWaves(
  { spec, origin }: Declared<RolloutPolicySpec>,
  fleet: Fleet,
  diagnostics: Diagnostics,
): WaveRule[] {
  const names = new Set<string>();
  const waves = spec.waves.map((wave, index) => {
    const entry = at(origin, 'spec', 'waves', index);
    if (!isName(wave.name)) diagnostics.error(at(entry, 'name'), `"${wave.name}" cannot name a wave`, NAME_RULE);
    if (names.has(wave.name))
      diagnostics.error(at(entry, 'name'), `two waves are named ${wave.name}`, 'Give each wave a name of its own.');
    names.add(wave.name);
    return compileWave(wave, entry, fleet, diagnostics);
  });
  let name = 'rest';
  for (let suffix = 2; names.has(name); suffix++) name = `rest-${suffix}`;
  return [...waves, everyCluster(name)];
}

function compileWave(wave: WaveSpec, origin: Origin, fleet: Fleet, diagnostics: Diagnostics): WaveRule {
  const { name, clusters, count, soak = '0', manual = false, maxUnknown = 0, checks } = wave;
  const deadline = wave.deadline === undefined ? undefined : parseDuration(wave.deadline);
  if (deadline === 0) {
    const remedy = 'Allow for a sync, a start-up and the next report, such as 30m. Or remove it.';
    diagnostics.error(at(origin, 'deadline'), 'no release could meet this deadline', remedy);
  }
  const before = diagnostics.reports;
  const selected = select(clusters, 'cluster', fleet.clusters, at(origin, 'clusters'), diagnostics);
  // Without this warning, a typing mistake in the first wave's label would silently make production the first wave.
  if (selected.length === 0 && diagnostics.reports === before) {
    const message = `wave ${name} selects no cluster, so updates skip it`;
    const hint = emptySelectionHint(clusters, fleet.clusters);
    diagnostics.warning(at(origin, 'clusters'), message, hint, { absentFrom: 'clusters' });
  }
  const accepted = new Set(selected.map((cluster) => cluster.name));
  return {
    name,
    soak: parseDuration(soak) ?? 0,
    ...{ deadline, manual, maxUnknown, checks },
    accepts: (cluster) => accepted.has(cluster),
    ...(count !== undefined && { sizeOf: compileCount(count, at(origin, 'count'), diagnostics) }),
  };
}

function compileCount(count: number | string, origin: Origin, diagnostics: Diagnostics): WaveRule['sizeOf'] {
  if (typeof count === 'number' && count > 0) return () => count;
  // In hundredths of a percent, so that no rounding error adds a cluster.
  const share = /^\d+(\.\d\d?)?%$/.test(String(count)) ? Math.round(Number.parseFloat(String(count)) * 100) : 0;
  if (share > 0 && share <= 10_000) return (eligible) => Math.ceil((eligible * share) / 10_000);
  diagnostics.error(
    origin,
    `${JSON.stringify(count)} is not a count of clusters`,
    'Write a whole number from 1 up, without quotes, or a share above 0% and up to 100%, such as "10%".',
  );
  return undefined;
}
