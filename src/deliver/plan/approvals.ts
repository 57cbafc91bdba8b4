import { groupBy, sortBy, splitBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import { readSpendings, spendingFile } from '../../output/state/approvals.js';
import { isPresent, removalKey } from './guard.js';
import type { Permit, Plan, Transition } from './plan.js';

/** What the fleet's Approvals still let through, given what earlier builds spent. */
export function openPermits({ approvals }: Fleet, previous: Output, diagnostics: Diagnostics): Permit[] {
  if (approvals.length === 0) return [];
  const spendings = groupBy(readSpendings(previous, diagnostics), ({ approval }) => approval);
  return approvals.flatMap(({ name: approval, spec }) => {
    const spent = (spendings.get(approval) ?? []).flatMap((each) => each.spent);
    return spec.removals.flatMap(({ remove: type, workload, object, clusters }, index) => {
      const done = new Set(spent.flatMap((each) => (each.removal === index ? each.clusters : [])));
      return clusters
        .filter((cluster) => !done.has(cluster))
        .map((cluster) => ({ approval, index, type, cluster, workload, object }));
    });
  });
}

/** The Approvals that have nothing left to let through. */
export function spentApprovals({ approvals }: Fleet, permits: readonly Permit[]): Fleet['approvals'] {
  const open = new Set(permits.map(({ approval }) => approval));
  return approvals.filter(({ name }) => !open.has(name));
}

/**
 * Records the permits that a transition uses up, and gives those that are left. A permit is also spent when its subject
 * has gone in another way, such as by a token or another Approval. Otherwise it would wait for the subject to come back.
 */
export function spend(
  transition: Transition,
  permits: readonly Permit[],
  previous: Output,
): { transition: Transition; left: Permit[] } {
  if (permits.length === 0) return { transition, left: [] };
  const next = Output.read(plannedTree(transition.files), previous.folder, new Diagnostics());
  const removed = new Set(transition.guard.removals.map(removalKey));
  const bySpent = groupBy(permits, (each) => removed.has(removalKey(each)) || !isPresent(each, next));
  const records = splitBy(bySpent.get(true) ?? [], ({ approval }) => approval).map((own) => {
    const spent = splitBy(own, ({ index }) => index).map((alike) => ({
      removal: alike[0].index,
      clusters: alike.map(({ cluster }) => cluster),
    }));
    return spendingFile({ approval: own[0].approval, spent });
  });
  const added = records.map(([path]) => ({ action: 'create' as const, path }));
  const changes = sortBy([...transition.changes, ...added], ({ path }) => path);
  const files = new Map([...transition.files, ...records]);
  return { transition: { ...transition, files, changes }, left: bySpent.get(false) ?? [] };
}

/** Warns of the Approvals that earlier builds spent, and of those whose removals are no longer on their way. */
export function reportApprovals(
  { fleet, permits, bundles, wanted }: Pick<Plan, 'fleet' | 'permits' | 'bundles' | 'wanted'>,
  { left, kept }: { readonly left: readonly Permit[]; readonly kept: ReadonlySet<string> },
  diagnostics: Diagnostics,
): void {
  for (const { name, origin } of spentApprovals(fleet, permits))
    diagnostics.warning(origin, `Approval ${name} is spent`, 'Run `fanfold approve --clear`, and commit the deletion.');
  const mayWait = ({ type, workload, cluster }: Permit): boolean =>
    workload === undefined
      ? type === 'object' && (bundles !== wanted || kept.size > 0)
      : kept.has(workload) || bundles.get(workload)?.get(cluster) !== wanted.get(workload)?.get(cluster);
  const waiting = new Set(left.filter(mayWait).map(({ approval }) => approval));
  const idle = unique(left.map(({ approval }) => approval)).filter((name) => !waiting.has(name));
  for (const { name, origin } of fleet.approvals.filter((each) => idle.includes(each.name))) {
    const remedy = 'Delete the file, unless that change is still to come. Until then it would let the removal through.';
    diagnostics.warning(origin, `Approval ${name} lists a removal that the source does not make`, remedy);
  }
}
