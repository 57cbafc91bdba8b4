import { join } from 'node:path';
import type { Trait } from '../compile/render/trait.js';
import { type Diagnostic, Diagnostics } from '../core/diagnostics.js';
import type { Progress } from '../core/progress.js';
import { checkOwnership, compare } from '../deliver/plan/changes.js';
import type { ChangeSet, Plan, Removal } from '../deliver/plan/plan.js';
import { type Hold, holdsIn } from '../deliver/rollouts/holds.js';
import type { HeldType } from '../deliver/services/services.js';
import { renderedTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { withLock } from '../system/store/lock.js';
import { resolveRoot } from '../system/store/paths.js';
import { applyChanges } from '../system/store/transaction.js';
import { type PlanOptions, planFleet } from './plan-fleet.js';

export interface BuildOptions {
  /** The fleet's root. */
  readonly root: string;
  /** Plan, and write nothing. */
  readonly dryRun?: boolean;
  /** Approval tokens, or `all`. */
  readonly approve?: readonly string[];
  /** Coded traits, beside the built-in and the defined ones. */
  readonly traits?: readonly Trait[];
  readonly onProgress?: (progress: Progress) => void;
}

export interface BuildResult {
  /** `needsApproval` means that the guard stopped the build. Only `written` changed any file. */
  readonly outcome: 'written' | 'unchanged' | 'stale' | 'needsApproval';
  readonly clusters: number;
  readonly workloads: number;
  readonly objects: number;
  /** The output folder, from the fleet's root. The paths of the changes start there. */
  readonly folder: string;
  readonly changes: ChangeSet;
  /** What waits for a wave or a handover, and so is not among the changes. */
  readonly held: readonly Hold[];
  /** Imports that keep their type until their own token is approved. */
  readonly heldTypes: readonly HeldType[];
  /** What the guard asks approval for, whether or not it has it. */
  readonly removals: readonly Removal[];
  /** The token that approves exactly those removals. */
  readonly approval?: string;
  /** Warnings. Errors are thrown, as a FanfoldError. */
  readonly diagnostics: readonly Diagnostic[];
}

/** Renders the fleet into its output folder. On any error, and when the guard stops it, nothing is written. */
export async function build(options: BuildOptions): Promise<BuildResult> {
  const { root, dryRun, approve, traits, onProgress } = options;
  return (await planAndWrite({ root, dryRun, approve, traits, onProgress })).result;
}

/** A build with any plan options, for the commands that are one. */
export async function planAndWrite(
  options: PlanOptions & { readonly dryRun?: boolean },
): Promise<{ plan: Plan; result: BuildResult }> {
  const root = resolveRoot(options.root);
  if (options.dryRun) {
    const plan = await planFleet(options);
    return { plan, result: summarise(plan) };
  }
  return withLock(root, async () => {
    const plan = await planFleet(options);
    if (!plan.guard.approved) return { plan, result: summarise(plan) };
    const { settings } = plan.fleet;
    const changes = settings.output.branch === undefined ? plan.changes : previewChanges(plan);
    const onProgress = (done: number): void => options.onProgress?.({ stage: 'write', done, total: changes.length });
    applyChanges(join(root, settings.paths.rendered), changes, plan.next, onProgress);
    return { plan, result: { ...summarise(plan), changes, outcome: changes.length > 0 ? 'written' : 'unchanged' } };
  });
}

/** The result of a plan that has not been applied. */
export function summarise({
  fleet,
  bundles,
  rollouts,
  services,
  previous,
  changes,
  guard,
  diagnostics,
}: Plan): BuildResult {
  let objects = 0;
  for (const byCluster of bundles.values()) for (const bundle of byCluster.values()) objects += bundle.objects.length;
  return {
    outcome: !guard.approved ? 'needsApproval' : changes.length > 0 ? 'stale' : 'unchanged',
    clusters: fleet.clusters.length,
    workloads: fleet.workloads.length,
    objects,
    folder: previous.folder,
    changes,
    held: holdsIn(rollouts),
    heldTypes: services.heldTypes,
    removals: guard.removals,
    ...(guard.token !== undefined && { approval: guard.token }),
    diagnostics: diagnostics.list(),
  };
}

/** With an output branch the plan is against the branch, and the rendered folder is only brought to the same result. */
function previewChanges({ fleet, previous, next }: Plan): ChangeSet {
  const diagnostics = new Diagnostics();
  const preview = Output.read(renderedTree(fleet), previous.folder, diagnostics);
  checkOwnership(
    preview,
    fleet.clusters.map(({ name }) => name),
    diagnostics,
  );
  diagnostics.stopOnErrors();
  return compare(preview, next);
}
