import type { Diagnostic } from '../../core/diagnostics.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { type Held, heldIn } from '../rollouts/waiting.js';
import type { HeldType } from '../services/decide.js';
import type { Kept, Plan, Removal } from './plan.js';

export interface BuildResult {
  /** `needsApproval` means that the guard stopped the build. Only `written` changed any file. */
  readonly outcome: 'written' | 'unchanged' | 'stale' | 'needsApproval';
  readonly clusters: number;
  readonly workloads: number;
  readonly objects: number;
  /** The output folder, from the fleet's root. The paths of the changes start there. */
  readonly folder: string;
  readonly changes: ChangeSet;
  /** What waits for a wave, a Hold or a handover, or is rejected, and so is not among the changes. */
  readonly held: readonly Held[];
  /** Imports that keep their type until their own token is approved. */
  readonly heldTypes: readonly HeldType[];
  /** With `keepGoing`: the workloads that stay as they were published. */
  readonly kept?: readonly Kept[];
  /** What the guard asks approval for, whether or not it has it. */
  readonly removals: readonly Removal[];
  /** The token that approves exactly those removals. */
  readonly approval?: string;
  /** Warnings. Errors are thrown, as a FanfoldError, except those that `keepGoing` went past. */
  readonly diagnostics: readonly Diagnostic[];
}

/** The result of a plan that has not been applied. */
export function summarise(plan: Plan): BuildResult {
  const { fleet, bundles, rollouts, services, changes, guard, kept, diagnostics } = plan;
  const { removals, token } = plan.refused ?? guard;
  let objects = 0;
  for (const byCluster of bundles.values()) for (const bundle of byCluster.values()) objects += bundle.objects.length;
  return {
    outcome: !guard.approved ? 'needsApproval' : changes.length > 0 ? 'stale' : 'unchanged',
    clusters: fleet.clusters.length,
    workloads: fleet.workloads.length,
    objects,
    folder: fleet.settings.paths.rendered,
    changes,
    held: heldIn(rollouts),
    heldTypes: services.heldTypes,
    ...(kept && { kept }),
    removals,
    ...(token !== undefined && { approval: token }),
    diagnostics,
  };
}
