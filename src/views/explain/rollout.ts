import { count, listSome } from '../../core/words.js';
import { isWaiting } from '../../deliver/releases/ledger.js';
import type { GateInputs } from '../../deliver/rollouts/gates.js';
import { isUnderWay, progressOf, type RolloutProgress } from '../../deliver/rollouts/progress.js';
import { progressRows } from '../../deliver/rollouts/rows.js';
import { waitLines } from '../../deliver/rollouts/wording.js';
import { revisionIn } from '../../output/revision.js';
import type { Rollouts } from '../../output/state/rollouts.js';
import { columns } from '../formats/columns.js';
import type { Section } from './section.js';

/** A workload's rollout as the last build left it, judged by the reports. */
export interface RolloutExplanation extends RolloutProgress {
  readonly now: string;
  /** With a cluster: the revision that its files hold. */
  readonly revision?: string;
  /** With a cluster: the release that those are from. */
  readonly release?: string;
  /** With a cluster that waits for its wave: the revision that it waits for. */
  readonly wanted?: string;
}

export function rolloutOf(
  rollouts: Rollouts,
  { workload, cluster = '' }: { readonly workload: string; readonly cluster?: string },
  evidence: GateInputs,
): RolloutExplanation | undefined {
  const progress = progressOf(rollouts, evidence).find((each) => each.workload === workload);
  if (progress === undefined || (progress.waves.length === 0 && !isUnderWay(progress))) return undefined;
  const rollout = rollouts.get(workload);
  const [has, release] = [rollout?.published.get(cluster), rollout?.runs.get(cluster)?.history[0]];
  const wanted = rollout && isWaiting(rollout, cluster) ? rollout.waiting.get(cluster) : undefined;
  return {
    ...progress,
    now: new Date(evidence.freshness.now).toISOString(),
    ...(has && { revision: revisionIn(has) }),
    ...(release && { release }),
    ...(wanted && { wanted: revisionIn(wanted) }),
  };
}

export function rolloutSection(explanation: RolloutExplanation, cluster: string | undefined): Section {
  const rows = isUnderWay(explanation)
    ? progressRows([explanation], Date.parse(explanation.now)).map(({ wave, updated, clusters, state }) => [
        wave,
        `${updated} of ${clusters}`,
        state,
      ])
    : explanation.waves.map(({ name, clusters }) => [name, count(clusters.length, 'cluster'), listSome(clusters)]);
  return {
    heading: `${titleOf(explanation)}, as last built`,
    lines: [
      ...(cluster === undefined ? [] : clusterLines(cluster, explanation)),
      ...columns(rows),
      ...(isUnderWay(explanation) ? waitLines(explanation) : ['No update waits.']),
    ],
  };
}

function titleOf({ policy, waves, removals }: RolloutExplanation): string {
  if (policy !== undefined) return `RolloutPolicy ${policy}`;
  return waves.length + removals.length > 0 ? 'Holds' : 'Handover';
}

function clusterLines(cluster: string, explanation: RolloutExplanation): string[] {
  const { waves, removals, handovers, policy, revision, release, wanted } = explanation;
  const has = `revision ${revision}${release === undefined ? '' : ` of release ${release}`}`;
  if (handovers.some(({ from }) => from.includes(cluster)))
    return [`${cluster} is departing, and keeps ${has} until the handover is done.`];
  if (removals.some(({ waiting }) => waiting.includes(cluster)))
    return [`${cluster} is to lose the workload, and keeps ${has} until then.`];
  const wave = waves.find(({ clusters }) => clusters.includes(cluster));
  if (wave === undefined) return [];
  const where = policy === undefined ? cluster : `${cluster} is in wave ${wave.name}, and`;
  const update = wanted === revision ? 'a change of its Namespaces' : `revision ${wanted}`;
  const waits = wanted === undefined ? '' : `; it waits for ${update}`;
  return [`${where} ${revision === undefined ? 'does not have the workload yet' : `has ${has}`}${waits}.`];
}
