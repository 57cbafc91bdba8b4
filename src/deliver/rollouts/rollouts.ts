import type { Bundles } from '../../compile/render/bundle.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import { ROLLOUT, type Rollout, type Rollouts, readRollouts } from '../../output/state/rollouts.js';
import { statePath } from '../../output/state/state.js';
import { type Decision, decideRollout } from './decide.js';
import { type HeldNamespaces, Holder } from './hold.js';
import { compileWavePolicies } from './policies.js';
import { PreviousBundles } from './previous-bundles.js';
import { isUnderWay, progressOf, type RolloutProgress } from './progress.js';
import { checkDates, checkRequest, chooseDue, type Promotion, type PromotionRequest } from './promotion.js';
import { warnOfShortfall } from './shortfall.js';
import { findSubjects, type SubjectInputs } from './subjects.js';

export interface RolloutsInput extends Pick<SubjectInputs, 'fleet' | 'placement' | 'wanted' | 'kinds'> {
  readonly previous: Output;
  /** Without it, neither reports nor the time affect the plan. */
  readonly promote?: PromotionRequest;
}

export interface RolloutsPlan {
  readonly rollouts: Rollouts;
  /** What will be on disk: `wanted` itself when nothing is held. */
  readonly bundles: Bundles;
  readonly heldNamespaces: HeldNamespaces;
  readonly promotion?: Promotion;
}

/** Holds back what must wait for a wave or a handover, and lets through what a promotion finds due. */
export function planRollouts(input: RolloutsInput, diagnostics: Diagnostics): RolloutsPlan {
  const { fleet, wanted, previous, promote } = input;
  const policies = compileWavePolicies(fleet, diagnostics);
  const kept = readRollouts(previous, diagnostics);
  if (promote) checkRequest(promote, fleet, policies, diagnostics);
  // After an error, a workload that is missing from `wanted` would look as if it had been removed.
  if (diagnostics.hasErrors) return { rollouts: new Map(), bundles: wanted, heldNamespaces: new Map() };

  const previousBundles = new PreviousBundles(previous);
  const unpromoted = findSubjects({ ...input, policies, kept, previousBundles }).map((subject) =>
    decideRollout(subject),
  );
  const promoted = promote && applyPromotion(unpromoted, promote, input, diagnostics);
  const decisions = promoted?.decisions ?? unpromoted;
  const rollouts = rolloutsOf(decisions, fleet);
  warnOfLostPolicies(kept, rollouts, input, diagnostics);

  const holder = new Holder(previousBundles, diagnostics);
  const holding = decisions.filter((each) => each.held.size > 0 || each.wanted !== each.subject.wanted);
  const replaced = holding.map((decision) => {
    const bundles = holder.bundlesOf(decision);
    // After an error, a held Bundle may be missing, and the totals would be wrong.
    if (!diagnostics.hasErrors) warnOfShortfall(decision, bundles, { ...input, previousBundles }, diagnostics);
    return [decision.subject.workload, bundles] as const;
  });
  return {
    rollouts,
    bundles: replaced.length > 0 ? new Map([...wanted, ...replaced]) : wanted,
    heldNamespaces: holder.namespaces,
    promotion: promoted?.promotion,
  };
}

function applyPromotion(
  unpromoted: readonly Decision[],
  request: PromotionRequest,
  { fleet, previous }: RolloutsInput,
  diagnostics: Diagnostics,
): { decisions: Decision[]; promotion: Promotion } {
  const subjects = new Map(unpromoted.map(({ subject }) => [subject.workload, subject]));
  const underWay = (decisions: readonly Decision[]): RolloutProgress[] => {
    const rollouts = rolloutsOf(decisions, fleet);
    return progressOf(rollouts, {
      output: previous,
      reports: request.reports,
      only: request.workload,
      freshness: { now: request.now, heartbeat: fleet.settings.collect.heartbeat },
      isUnpublished: (workload, cluster) =>
        rollouts.get(workload)?.published.get(cluster) !== subjects.get(workload)?.has.get(cluster),
    }).filter((progress) => isUnderWay(progress) && progress.workload === (request.workload ?? progress.workload));
  };

  const before = underWay(unpromoted);
  if (!request.force) checkDates(before, request, fleet, diagnostics);
  const { opened, handedOver } = chooseDue(before, request);
  const decisions = unpromoted.map((decision) => {
    const isOwn = ({ workload }: { workload: string }): boolean => workload === decision.subject.workload;
    const [wave, handovers] = [opened.find(isOwn)?.wave, handedOver.filter(isOwn).map(({ policy }) => policy)];
    return wave === undefined && handovers.length === 0
      ? decision
      : decideRollout(decision.subject, { wave, handovers });
  });
  const forced = request.force === true && opened.length + handedOver.length > 0;
  return { decisions, promotion: { opened, handedOver, forced, rollouts: underWay(decisions) } };
}

/** Adds to each handover the workloads that depend on this one and are leaving the same clusters. */
function rolloutsOf(decisions: readonly Decision[], { workloads }: Fleet): Rollouts {
  const rollouts = new Map(decisions.map(({ rollout }) => [rollout.workload, rollout]));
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

function warnOfLostPolicies(kept: Rollouts, rollouts: Rollouts, input: RolloutsInput, diagnostics: Diagnostics): void {
  for (const { workload, policy, waiting } of kept.values()) {
    const released = [...waiting.keys()].filter((cluster) => input.wanted.get(workload)?.has(cluster));
    if (released.length === 0 || rollouts.get(workload)?.policy !== undefined) continue;
    diagnostics.warning(
      input.previous.originOf(statePath(ROLLOUT, workload)),
      `RolloutPolicy ${policy} no longer applies to ${workload}, so what it held back now reaches ${listSome(released)} at once`,
      'If that is not meant, restore the policy before this output is published.',
    );
  }
}
