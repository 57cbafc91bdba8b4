import { type Admission, admit, type Rendering } from '../../compile/admit/admit.js';
import { mapValues, sortBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { type PlannedFiles, plannedTree } from '../../output/files.js';
import { IMPORTS_UNIT, MANIFESTS, NAMESPACES_UNIT, STATE_FOLDER } from '../../output/layout.js';
import { indexFile, Output } from '../../output/output.js';
import { SPENDING } from '../../output/state/approvals.js';
import { withKeptState } from '../../output/state/kept.js';
import { REMOVALS, type Removals, readRemovals } from '../../output/state/removals.js';
import { REPORTING } from '../../output/state/reporting.js';
import { ROLLOUT, rolloutFile } from '../../output/state/rollouts.js';
import { withKeptBindings } from '../keep-going/bindings.js';
import { withKeptNamespaces } from '../keep-going/published.js';
import { withHeldNamespaces } from '../rollouts/kept-files.js';
import { planRollouts, type RolloutsInput } from '../rollouts/rollouts.js';
import { queuedIn } from '../rollouts/versions.js';
import { rejectionIn } from '../rollouts/waiting.js';
import { planServices, type ServicesInput, type ServicesPlan } from '../services/services.js';
import { openPermits, reportApprovals, spend } from './approvals.js';
import { assemble, type Parts } from './assemble.js';
import { warnOfOverloads } from './capacity.js';
import { checkOwnership, compare, recognise } from './changes.js';
import { checkDuplicates } from './duplicates.js';
import { checkEmptyPolicies } from './empty-policies.js';
import { guard } from './guard.js';
import { mergeNamespaces } from './namespaces.js';
import type { Plan, PlanOptions, Transition } from './plan.js';
import { removalsFiles } from './removals.js';
import { reportingFiles } from './reporting.js';
import { warnOfSingletons } from './singletons.js';
import { planTeams } from './teams.js';
import { keepingUnmarked } from './unmarked.js';

export interface PlanInput
  extends RolloutsInput,
    Rendering,
    Pick<PlanOptions, 'skipsUpdates' | 'skipsFiles' | 'onFiles'> {
  /** Tokens, or `all`, beyond those in the settings. */
  readonly approve: readonly string[];
}

/** The source has no duplicates, so a later one is an old copy that a rollout still holds. */
const HELD_COPY =
  'A rollout still holds the old copy there. Move it in two steps: remove it, let that reach every wave, then add it.';

const NO_TRANSITION: Transition = { files: new Map(), changes: [], guard: { removals: [], approved: true } };

/** Decides what goes out now, and what that changes. It throws if this or any earlier stage found an error. */
export async function makePlan(input: PlanInput, diagnostics: Diagnostics): Promise<Plan> {
  const { fleet, placement, previous, keeping: kept = new Set() } = input;
  recognise(input.wanted, previous);
  const wanted = keepingUnmarked(input.wanted, previous);
  const clusters = fleet.clusters.map(({ name }) => name);
  const approvals = [...input.approve, ...fleet.settings.approvals];
  const permits = openPermits(fleet, previous, diagnostics);

  // Held changes are checked too, so that a later wave cannot fail to build.
  checkOwnership(previous, fleet.clusters, diagnostics);
  checkDuplicates(wanted, input, diagnostics);
  warnOfSingletons(wanted, diagnostics);
  checkEmptyPolicies(fleet, placement, wanted, diagnostics);
  const whole = {
    fleet,
    previous,
    approvals,
    permits,
    bundles: wanted,
    namespaces: mergeNamespaces(wanted, diagnostics, fleet),
  };
  const isQueued = queuedIn(previous, wanted);
  const keeping = { fleet, previous, kept };
  const pinned = withKeptNamespaces(new Map(), { bundles: wanted, claimed: whole.namespaces }, keeping, diagnostics);
  let admission: Admission | undefined;
  const admitOnce = (): Admission =>
    (admission ??= admit(
      { ...input, wanted, namespaces: withHeldNamespaces(whole.namespaces, pinned), isQueued },
      diagnostics,
    ));
  // Admission waits until the files can be staged meanwhile. But rollouts must know of any error before they are planned.
  const hasRollouts =
    fleet.rolloutPolicies.length + fleet.holds.length + previous.rollouts.length > 0 ||
    fleet.placementPolicies.some(({ spec }) => spec.pick?.handover);
  if (hasRollouts || !input.onFiles) admitOnce();

  const planned = await planRollouts({ ...input, wanted }, diagnostics);
  const { rollouts, bundles, frozen, promotion } = planned;
  const holds = bundles !== wanted;
  if (holds) checkDuplicates(bundles, input, diagnostics, HELD_COPY);
  const claimed = holds ? mergeNamespaces(bundles, diagnostics, fleet) : whole.namespaces;
  const heldNamespaces = withKeptNamespaces(planned.heldNamespaces, { bundles, claimed }, keeping, diagnostics);
  const contents = { ...whole, bundles, kept, namespaces: withHeldNamespaces(claimed, heldNamespaces) };
  const services = planServices(contents, diagnostics);
  const bindings = withKeptBindings(placement.bindings, previous, kept);
  const records = new Map([...rollouts, ...planned.untouched]);
  const tracksReleases = [...records.values()].some(({ isTracked }) => isTracked);
  const state = new Map([
    indexFile(clusters, bindings.policies, [...records.keys()].sort(), tracksReleases),
    ...bindings.files,
    ...planTeams(keeping, diagnostics),
    ...withKeptState(ROLLOUT, [...rollouts.values()].map(rolloutFile), previous, kept),
    ...planned.releaseFiles,
    ...withKeptState(SPENDING, [], previous, previous.stateNames(SPENDING)),
    ...withKeptState(REPORTING, reportingFiles(fleet, wanted, diagnostics), previous, kept),
  ]);
  const removals = readRemovals(previous, diagnostics);
  if (diagnostics.hasErrors) admitOnce();
  diagnostics.stopOnErrors();
  const decided = {
    fleet,
    placement,
    wanted,
    bundles,
    heldNamespaces,
    services,
    rollouts,
    promotion,
    approvals,
    permits,
  };
  if (input.skipsFiles) return { ...decided, ...NO_TRANSITION, diagnostics: diagnostics.list() };

  const { transition, left } = spend(
    transitionTo({ ...contents, frozen }, services, state, removals),
    permits,
    previous,
  );
  input.onFiles?.({ ...transition, fleet });
  admitOnce();
  diagnostics.stopOnErrors();
  warnOfOverloads(fleet.clusters, { bundles, wanted, kinds: input.kinds }, diagnostics);
  reportApprovals({ fleet, permits, bundles, wanted }, { left, kept }, diagnostics);
  const updated = new Set(transition.changes.flatMap(({ action, path }) => (action === 'update' ? path : [])));
  if (!input.skipsUpdates && (updated.size > 0 || holds))
    admitOnce().checkUpdates((cluster, unit) =>
      bundles.get(unit)?.get(cluster) === wanted.get(unit)?.get(cluster)
        ? updated.has(`${cluster}/${unit}/${MANIFESTS}`)
        : !isQueued(unit, cluster),
    );
  return { ...transition, ...decided, diagnostics: diagnostics.list() };
}

/**
 * Where the source leads once every wave is open, every Hold lifted and every handover done. A rejected release leads
 * nowhere. It is for showing, never for writing.
 */
export function afterAllWaves(plan: Plan, previous: Output): Transition {
  const { fleet, bundles, approvals, permits, services, rollouts } = plan;
  if (bundles === plan.wanted) return plan;
  const wanted = mapValues(plan.wanted, (byCluster, workload) => {
    const rollout = rollouts.get(workload);
    return rollout && rejectionIn(rollout) ? (bundles.get(workload) ?? byCluster) : byCluster;
  });
  // `makePlan` has already reported any problem with what is wanted.
  const ignored = new Diagnostics();
  // A kept workload does not say which Namespaces it needs, so all that are held stay.
  const stays = ({ workload }: { readonly workload: string }): boolean =>
    Boolean(plan.kept?.length) || wanted.get(workload) !== plan.wanted.get(workload);
  const pins = mapValues(plan.heldNamespaces, (byKey) => new Map([...byKey].filter(([, pin]) => stays(pin))));
  const namespaces = withHeldNamespaces(mergeNamespaces(wanted, ignored), pins);
  const kept = new Set(plan.kept?.map(({ workload }) => workload));
  const frozen = new Set(
    [...kept].flatMap((name) => [...(wanted.get(name)?.keys() ?? [])].map((on) => `${on}/${name}`)),
  );
  const whole = { fleet, previous, approvals, permits, kept, frozen, bundles: wanted, namespaces };
  const state = [...plan.files].filter(([path]) => path.startsWith(`${STATE_FOLDER}/`) && !services.files.has(path));
  return transitionTo(whole, planServices(whole, ignored), new Map(state), readRemovals(previous, ignored));
}

function transitionTo(
  contents: ServicesInput & Pick<Parts, 'frozen' | 'kept'> & Pick<Plan, 'permits'>,
  services: ServicesPlan,
  state: PlannedFiles,
  removals: ReadonlyMap<string, Removals>,
): Transition {
  const { namespaces, previous, approvals, permits } = contents;
  const units = new Map([
    [NAMESPACES_UNIT, namespaces],
    [IMPORTS_UNIT, services.imports],
  ]);
  const files = assemble({ ...contents, units, state: new Map([...state, ...services.files]) });
  // The list of removed objects follows from the other changes, so it is compared after them.
  const others = compare(previous, plannedTree(files));
  const lists = new Map(withKeptState(REMOVALS, removalsFiles(contents, removals, others), previous, contents.kept));
  for (const [path, text] of lists) files.set(path, text);
  const ofLists = lists.size > 0 ? compare(previous, plannedTree(lists)).filter(({ path }) => lists.has(path)) : [];
  const changes = sortBy([...others.filter(({ path }) => !lists.has(path)), ...ofLists], ({ path }) => path);
  const next = plannedTree(files);
  const verdict = guard(previous, Output.read(next, previous.folder, new Diagnostics()), changes, approvals, permits);
  return { files, changes, guard: verdict };
}
