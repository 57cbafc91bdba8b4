import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { silenceOf } from '../../core/model/reports.js';
import type { Output } from '../../output/output.js';
import type { Rollout, Rollouts } from '../../output/state/rollouts.js';
import { type Advance, advance, openRemovals } from './advance.js';
import { decideRollout } from './decide.js';
import type { Draft } from './draft.js';
import type { GateInputs } from './gates.js';
import { heldClusters } from './holds.js';
import { type HandoverProgress, isUnderWay, progressOf, type RolloutProgress } from './progress.js';
import { checkDates, type Opening, type Promotion, type PromotionRequest } from './promotion.js';
import { removeDue } from './removals.js';

/** Applies a promotion to what a build would do. */
export async function applyPromotion(
  built: readonly Draft[],
  request: PromotionRequest,
  { fleet, previous }: { readonly fleet: Fleet; readonly previous: Output },
  diagnostics: Diagnostics,
): Promise<{ drafts: Draft[]; promotion: Promotion }> {
  const subjects = new Map(built.map(({ subject }) => [subject.workload, subject]));
  const isInScope = (workload: string): boolean => workload === (request.workload ?? workload);
  const inputsFor = (rollouts: Rollouts): GateInputs => ({
    output: previous,
    reports: request.reports,
    only: request.workload,
    freshness: { now: request.now, heartbeat: fleet.settings.collect.heartbeat },
    isUnpublished: (workload, cluster) =>
      rollouts.get(workload)?.published.get(cluster) !== subjects.get(workload)?.has.get(cluster),
  });
  const underWay = (rollouts: Rollouts): RolloutProgress[] =>
    progressOf(rollouts, inputsFor(rollouts)).filter((each) => isUnderWay(each) && isInScope(each.workload));

  const rollouts = rolloutsOf(built, fleet);
  // Judging every wave is costly, and here it serves only handovers, removals and reports from the future.
  const { freshness } = inputsFor(rollouts);
  const isNeeded =
    [...rollouts.values()].some(({ handovers, removals }) => handovers.length + removals.length > 0) ||
    [...request.reports.values()].some((report) => silenceOf(report, freshness) === 'future');
  const before = isNeeded ? underWay(rollouts) : [];
  if (!request.force) checkDates(before, request, fleet, diagnostics);
  const drafts: Draft[] = [];
  const outcomes: (Advance & Pick<Promotion, 'handedOver'>)[] = [];
  for (const draft of built) {
    const { workload } = draft.subject;
    const progress = before.find((each) => each.workload === workload);
    const outcome = isInScope(workload)
      ? await promoteOne(draft, progress, request, inputsFor(rollouts), diagnostics)
      : undefined;
    drafts.push(outcome?.draft ?? draft);
    if (outcome) outcomes.push(outcome);
  }
  const [opened, handedOver] = [outcomes.flatMap((each) => each.opened), outcomes.flatMap((each) => each.handedOver)];
  const refused = outcomes.find((each) => each.refused)?.refused;
  const promotion = {
    ...{ opened, handedOver, rolledBack: outcomes.flatMap((each) => each.rolledBack), ...(refused && { refused }) },
    forced: request.force === true && opened.length + handedOver.length > 0,
    rollouts: underWay(rolloutsOf(drafts, fleet)),
  };
  return { drafts, promotion };
}

async function promoteOne(
  built: Draft,
  progress: RolloutProgress | undefined,
  request: PromotionRequest,
  inputs: GateInputs,
  diagnostics: Diagnostics,
): Promise<Advance & Pick<Promotion, 'handedOver'> & { draft: Draft }> {
  const { subject } = built;
  const { workload } = subject;
  const advanced = advance(built.rollout, request, inputs, diagnostics);
  const done = (progress?.handovers ?? []).filter((each) => isDue(each, request));
  let rollout = openRemovals(advanced.rollout, progress?.removals ?? [], request);
  if (done.length > 0) {
    const moves = subject.moves.map((move) =>
      done.some(({ policy }) => policy === move.policy) ? { ...move, from: [] } : move,
    );
    // The handover's gate has seen to any Hold, so the departed clusters wait for nothing more.
    const evacuated = new Set([...subject.evacuated, ...done.flatMap(({ from }) => from)]);
    rollout = decideRollout({ ...subject, moves, evacuated }, rollout, undefined);
  }

  const held = stillHeld(rollout, request, advanced);
  const draft = await built.redo(removeDue(rollout, held), held);
  const changes = (cluster: string): boolean =>
    draft.rollout.published.get(cluster) !== built.rollout.published.get(cluster);
  const removed = built.rollout.removals.map(({ name, clusters }): Opening => ({ workload, wave: name, clusters }));
  const opened = [...advanced.opened, ...removed]
    .map((opening) => ({ ...opening, clusters: opening.clusters.filter(changes) }))
    .filter(({ clusters }) => clusters.length > 0);
  return {
    ...advanced,
    opened,
    draft,
    handedOver: done.map(({ policy, from, to }) => ({ workload, policy, from, to })),
  };
}

/** A Hold that is not in force lets go, but --wave touches no other wave. A rollback passes every Hold. */
function stillHeld(rollout: Rollout, { now, wave }: PromotionRequest, { rolledBack }: Advance): Draft['held'] {
  const inForce = heldClusters(rollout.holds, now);
  const named = [...rollout.waves, ...rollout.removals].flatMap(({ name, clusters }) =>
    name === wave ? clusters : [],
  );
  const moved = new Set(rolledBack.flatMap(({ moves }) => moves.flatMap(({ clusters }) => clusters)));
  const stays = (cluster: string): boolean =>
    !moved.has(cluster) && (inForce.has(cluster) || (wave !== undefined && !named.includes(cluster)));
  return new Map([...heldClusters(rollout.holds)].filter(([cluster]) => stays(cluster)));
}

/** --force skips the health checks, but no Hold, and never removes replicas that no other cluster has been given yet. */
function isDue({ blockers }: HandoverProgress, { wave, release, force }: PromotionRequest): boolean {
  return wave === undefined && release === undefined && blockers.every(({ reason }) => force && reason !== 'held');
}

/** Adds to each handover the workloads that depend on this one and are leaving the same clusters. */
export function rolloutsOf(drafts: readonly Draft[], { workloads }: Fleet): Rollouts {
  const rollouts = new Map(drafts.map(({ rollout }) => [rollout.workload, rollout]));
  const leaves = (workload: string, clusters: readonly string[]): boolean =>
    rollouts.get(workload)?.handovers.some(({ from }) => from.some((each) => clusters.includes(each))) ?? false;
  const withNeeds = (rollout: Rollout): Rollout => ({
    ...rollout,
    handovers: rollout.handovers.map((handover) => {
      const neededBy = workloads
        .filter(({ name, spec }) => spec.dependsOn?.includes(rollout.workload) && leaves(name, handover.from))
        .map(({ name }) => name);
      return neededBy.length > 0 ? { ...handover, neededBy } : handover;
    }),
  });
  return new Map([...rollouts].map(([workload, rollout]) => [workload, withNeeds(rollout)]));
}
