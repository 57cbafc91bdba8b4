import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { mapValues, sortBy } from '../../core/collections.js';
import { catchFailure, type Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import { ReleaseStore } from '../../output/state/releases.js';
import { ROLLOUT, type Rollout, type Rollouts, readRollouts } from '../../output/state/rollouts.js';
import { type StateFile, statePath } from '../../output/state/state.js';
import { isWaiting, releaseOf } from '../releases/ledger.js';
import { ReleaseRenderer, type RenderStored } from '../releases/render.js';
import type { TrackInputs } from '../releases/track.js';
import { validateChecks } from './checks.js';
import { type Draft, draftRollout } from './draft.js';
import { compileHolds, warnOfEndedHolds } from './holds.js';
import { type HeldNamespaces, NamespaceKeeper } from './kept-files.js';
import { compileWavePolicies } from './policies.js';
import { PreviousBundles } from './previous-bundles.js';
import { applyPromotion, rolloutsOf } from './promote.js';
import { checkRequest, type Promotion, type PromotionRequest } from './promotion.js';
import { deletedWorkloads, findSubjects } from './subjects.js';

export interface RolloutsInput extends Omit<TrackInputs, 'renderer'> {
  readonly wanted: Bundles;
  readonly previous: Output;
  readonly renderStored: RenderStored;
  /** Without it, neither reports nor the time affect the plan. */
  readonly promote?: PromotionRequest;
  /** The workloads whose files and state stay as they are. `wanted` has their published files. */
  readonly keeping?: ReadonlySet<string>;
}

export interface RolloutsPlan {
  readonly rollouts: Rollouts;
  /** The records of the workloads in `keeping`, which `rollouts` leaves out. */
  readonly untouched: Rollouts;
  /** What will be on disk: `wanted` itself when nothing is held. */
  readonly bundles: Bundles;
  readonly heldNamespaces: HeldNamespaces;
  /** As `<cluster>/<workload>`: the units whose sync settings stay as they are too. */
  readonly frozen: ReadonlySet<string>;
  /** What the tracked releases are rendered from. */
  readonly releaseFiles: readonly StateFile[];
  readonly promotion?: Promotion;
}

/** Holds back what must wait for a wave, a Hold or a handover, and lets through what a promotion finds due. */
export async function planRollouts(input: RolloutsInput, diagnostics: Diagnostics): Promise<RolloutsPlan> {
  const { fleet, wanted, previous, promote, keeping = new Set() } = input;
  const kept = readRollouts(previous, diagnostics);
  const mayKeepDeleted = fleet.holds.length > 0 || fleet.rolloutPolicies.some(({ spec }) => spec.covers);
  const deleted = mayKeepDeleted ? deletedWorkloads(fleet, previous, kept) : [];
  const policies = compileWavePolicies(fleet, deleted, diagnostics);
  const tryChecks = validateChecks(fleet, diagnostics);
  const holds = compileHolds(fleet, [...fleet.workloads, ...deleted], diagnostics);
  if (promote) checkRequest(promote, fleet, policies, holds, diagnostics);
  if (promote) warnOfEndedHolds(fleet, promote.now, diagnostics);

  const previousBundles = new PreviousBundles(previous);
  const renderer = new ReleaseRenderer(new ReleaseStore(previous), fleet, input.renderStored);
  const filesOf = (all: readonly Rollout[]): StateFile[] =>
    renderer.store.keeping(all.flatMap((each) => renderer.namesIn(each)));
  for (const rollout of kept.values())
    if (policies.has(rollout.workload) || holds.has(rollout.workload))
      await catchFailure(diagnostics, () => filesOf([rollout]));
  // After an error, a workload that is missing from `wanted` would look as if it had been removed.
  if (diagnostics.hasErrors)
    return {
      rollouts: new Map(),
      untouched: new Map(),
      bundles: wanted,
      heldNamespaces: new Map(),
      frozen: new Set(),
      releaseFiles: [],
    };

  const built: Draft[] = [];
  const subjects = findSubjects({ ...input, deleted, policies, holds, kept, previousBundles });
  for (const subject of subjects.filter(({ workload }) => !keeping.has(workload)))
    built.push(
      await draftRollout(subject, { ...input, renderer, previousBundles }, diagnostics.about(subject.workload)),
    );
  for (const { rollout } of built) tryChecks(rollout);
  const promoted =
    promote && !diagnostics.hasErrors ? await applyPromotion(built, promote, input, diagnostics) : undefined;
  const drafts = (promoted?.drafts ?? built).filter((draft) => isWorthKeeping(draft, fleet));
  const rollouts = rolloutsOf(drafts, fleet);
  warnOfLostPolicies(kept, rollouts, input, diagnostics);
  for (const rollout of rollouts.values()) warnOfWaitingNewcomers(rollout, previous, diagnostics);

  const keeper = new NamespaceKeeper(previousBundles, diagnostics);
  const replaced = drafts.flatMap((draft) =>
    isAsWanted(draft) ? [] : [[draft.subject.workload, onDisk(draft, keeper)] as const],
  );
  const untouched = new Map([...kept].filter(([workload]) => keeping.has(workload)));
  const unitsOf = (workload: string): string[] =>
    [...(wanted.get(workload)?.keys() ?? [])].map((cluster) => `${cluster}/${workload}`);
  return {
    rollouts,
    untouched,
    bundles: replaced.length > 0 ? new Map(sortBy(new Map([...wanted, ...replaced]), ([name]) => name)) : wanted,
    heldNamespaces: keeper.namespaces,
    frozen: new Set([...drafts.flatMap(frozenIn), ...[...keeping].flatMap(unitsOf)]),
    releaseFiles: filesOf([...rollouts.values(), ...untouched.values()]),
    promotion: promoted?.promotion,
  };
}

function isAsWanted({ subject: { wanted }, bundles }: Draft): boolean {
  return bundles.size === wanted.size && [...bundles].every(([cluster, bundle]) => wanted.get(cluster) === bundle);
}

function onDisk({ subject, rollout, bundles, kept }: Draft, keeper: NamespaceKeeper): ReadonlyMap<string, Bundle> {
  return mapValues(bundles, (bundle, cluster) => {
    const version = kept.has(cluster) ? rollout.published.get(cluster) : undefined;
    return version ? keeper.keep(cluster, bundle, version, subject.wanted.get(cluster)) : bundle;
  });
}

/** Under a Hold, and where the source no longer says how the workload syncs. */
function frozenIn({ subject: { workload, has, isDeleted }, rollout, held }: Draft): string[] {
  return [...rollout.published]
    .filter(([cluster, version]) => isDeleted || (held.has(cluster) && has.get(cluster) === version))
    .map(([cluster]) => `${cluster}/${workload}`);
}

/** A deleted workload's state goes with its last cluster, unless a selector names it and would then be an error. */
function isWorthKeeping({ subject: { workload, isDeleted }, rollout }: Draft, fleet: Fleet): boolean {
  const selectors = [...fleet.holds, ...fleet.rolloutPolicies].flatMap(({ spec }) => spec.workloads ?? []);
  return !isDeleted || rollout.published.size > 0 || selectors.some(({ names }) => names?.includes(workload));
}

function warnOfLostPolicies(kept: Rollouts, rollouts: Rollouts, input: RolloutsInput, diagnostics: Diagnostics): void {
  for (const before of kept.values()) {
    const { workload, policy, waiting, releases } = before;
    const now = rollouts.get(workload);
    const rejected = releases[0]?.rejected === undefined ? undefined : releases[0].id;
    const released = [...waiting.keys()].filter(
      (cluster) => isWaiting(before, cluster) && input.wanted.get(workload)?.has(cluster) && !now?.waiting.has(cluster),
    );
    const isLost = (policy !== undefined && now?.policy === undefined) || (rejected !== undefined && !now?.isTracked);
    if (released.length === 0 || !isLost || input.keeping?.has(workload)) continue;
    const what = rejected === undefined ? 'what it held back' : `the rejected release ${rejected}`;
    diagnostics.warning(
      input.previous.originOf(statePath(ROLLOUT, workload)),
      `${policy === undefined ? 'a Hold' : `RolloutPolicy ${policy}`} no longer applies to ${workload}, so ${what} now reaches ${listSome(released)} at once`,
      'If that is not meant, restore the policy before this output is published.',
    );
  }
}

function warnOfWaitingNewcomers(rollout: Rollout, previous: Output, diagnostics: Diagnostics): void {
  const { workload, runs } = rollout;
  for (const { name, clusters, release } of rollout.waves) {
    const newcomers = clusters.filter((cluster) => !runs.has(cluster));
    if (newcomers.length === 0 || release === undefined || releaseOf(rollout, release)?.source) continue;
    diagnostics.warning(
      previous.originOf(statePath(ROLLOUT, workload)),
      `${workload} is not installed on ${listSome(newcomers)}: wave ${name} has a release from before releases were tracked, which cannot be rendered for another cluster`,
      'It is installed when that wave next opens. To install it now, finish the rollout, or revert the source to what that wave runs.',
    );
  }
}
