import { count, listSome } from '../../core/words.js';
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
  /** With a cluster that waits for its wave: the revision that it waits for. */
  readonly wanted?: string;
}

export function rolloutOf(
  rollouts: Rollouts,
  { workload, cluster = '' }: { readonly workload: string; readonly cluster?: string },
  evidence: GateInputs,
): RolloutExplanation | undefined {
  const progress = progressOf(rollouts, evidence).find((each) => each.workload === workload);
  if (progress === undefined || (progress.waves.length === 0 && progress.handovers.length === 0)) return undefined;
  const rollout = rollouts.get(workload);
  const [has, wanted] = [rollout?.published.get(cluster), rollout?.waiting.get(cluster)];
  return {
    ...progress,
    now: new Date(evidence.freshness.now).toISOString(),
    ...(has && { revision: revisionIn(has) }),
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
    heading: `${explanation.policy === undefined ? 'Handover' : `RolloutPolicy ${explanation.policy}`}, as last built`,
    lines: [
      ...(cluster === undefined ? [] : clusterLines(cluster, explanation)),
      ...columns(rows),
      ...(isUnderWay(explanation) ? waitLines(explanation) : ['No update waits.']),
    ],
  };
}

function clusterLines(cluster: string, { waves, handovers, revision, wanted }: RolloutExplanation): string[] {
  if (handovers.some(({ from }) => from.includes(cluster)))
    return [`${cluster} is departing, and keeps revision ${revision} until the handover is done.`];
  const wave = waves.find(({ clusters }) => clusters.includes(cluster));
  if (wave === undefined) return [];
  const update = wanted === revision ? 'a change of its Namespaces' : `revision ${wanted}`;
  return [
    `${cluster} is in wave ${wave.name}, and has revision ${revision}${wanted === undefined ? '' : `; it waits for ${update}`}.`,
  ];
}
