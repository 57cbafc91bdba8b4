import type { Bundles } from '../../compile/render/bundle.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import { ROLLOUT, type Rollout, type Rollouts, readRollouts } from '../../output/state/rollouts.js';
import { statePath } from '../../output/state/state.js';
import { type Decision, decide } from './decide.js';
import { type HeldNamespaces, Holder } from './hold.js';
import { compilePolicies } from './policies.js';
import { PreviousBundles } from './previous-bundles.js';
import { isUnderWay, progressOf, type RolloutProgress } from './progress.js';
import { checkDates, checkRequest, choose, type Promotion, type PromotionRequest } from './promotion.js';
import { warnOfShortfall } from './shortfall.js';
import { findSubjects, type Situation } from './subjects.js';

export interface RolloutsInput extends Pick<Situation, 'fleet' | 'placement' | 'wanted' | 'kinds'> {
  readonly previous: Output;
  /** Without it, no report and no clock has any say. */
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
  const policies = compilePolicies(fleet, diagnostics);
  const kept = readRollouts(previous, diagnostics);
  if (promote) checkRequest(promote, fleet, policies, diagnostics);
  // After an error, what is missing from `wanted` would pass for removed.
  if (diagnostics.hasErrors) return { rollouts: new Map(), bundles: wanted, heldNamespaces: new Map() };

  const previousBundles = new PreviousBundles(previous);
  const undisturbed = findSubjects({ ...input, policies, kept, previousBundles }).map((subject) => decide(subject));
  const promoted = promote && applyPromotion(undisturbed, promote, input, diagnostics);
  const decisions = promoted?.decisions ?? undisturbed;
  const rollouts = rolloutsOf(decisions, fleet);
  warnOfLostPolicies(kept, rollouts, input, diagnostics);

  const holder = new Holder(previousBundles, diagnostics);
  const holding = decisions.filter((each) => each.held.size > 0 || each.wanted !== each.subject.wanted);
  const replaced = holding.map((decision) => {
    const bundles = holder.bundlesOf(decision);
    // A held file that was edited is missing from them.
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
  undisturbed: readonly Decision[],
  request: PromotionRequest,
  { fleet, previous }: RolloutsInput,
  diagnostics: Diagnostics,
): { decisions: Decision[]; promotion: Promotion } {
  const subjects = new Map(undisturbed.map(({ subject }) => [subject.workload, subject]));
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

  const before = underWay(undisturbed);
  if (!request.force) checkDates(before, request, fleet, diagnostics);
  const { opened, handedOver } = choose(before, request);
  const decisions = undisturbed.map((decision) => {
    const isOwn = ({ workload }: { workload: string }): boolean => workload === decision.subject.workload;
    const [wave, handovers] = [opened.find(isOwn)?.wave, handedOver.filter(isOwn).map(({ policy }) => policy)];
    return wave === undefined && handovers.length === 0 ? decision : decide(decision.subject, { wave, handovers });
  });
  const forced = request.force === true && opened.length + handedOver.length > 0;
  return { decisions, promotion: { opened, handedOver, forced, rollouts: underWay(decisions) } };
}

/** Each handover learns which other workloads need its own to stay. */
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
