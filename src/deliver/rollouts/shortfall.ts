import type { Division } from '../../compile/place/placement.js';
import type { Bundle } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { numberAt } from '../../core/json.js';
import { describeIdentity, identityOf } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Decision } from './decide.js';
import { dividedFields } from './shares.js';
import type { SubjectInputs } from './subjects.js';

/**
 * Warns when fewer replicas will run than are asked for. A cluster that leaves, or a smaller share in the first wave,
 * takes effect at once, while the larger shares that make up for it wait for their wave. A handover prevents that.
 */
export function warnOfShortfall(
  { subject: { workload, wanted }, rollout }: Decision,
  onDisk: ReadonlyMap<string, Bundle>,
  { placement, kinds, previousBundles }: Pick<SubjectInputs, 'placement' | 'kinds' | 'previousBundles'>,
  diagnostics: Diagnostics,
): void {
  if (rollout.waiting.size === 0) return;
  const assignments = [...(placement.assignments.get(workload)?.values() ?? [])];
  const divisions = new Set(assignments.flatMap(({ shares = [] }) => shares.map(({ division }) => division)));
  for (const division of divisions) {
    const had = previousBundles.output.clusters.flatMap((cluster) => previousBundles.bundle(workload, cluster) ?? []);
    const [before, after] = [totalsOf(had, division, kinds), totalsOf(onDisk.values(), division, kinds)];
    for (const [field, total] of totalsOf(wanted.values(), division, kinds)) {
      const left = after.get(field) ?? 0;
      if (left >= Math.min(total, before.get(field) ?? 0)) continue;
      diagnostics.warning(
        division.origin,
        `${field} adds up to only ${left} of ${total} while waves hold the larger shares of ${workload}`,
        'Set pick.handover in this policy, so that no share goes before another cluster has it. Or close the gap now with fanfold promote --force.',
      );
    }
  }
}

/** By field, such as `spec.replicas of Deployment shop/web`. */
function totalsOf(bundles: Iterable<Bundle>, division: Division, kinds: WorkloadKinds): Map<string, number> {
  const totals = new Map<string, number>();
  const known = new Map<Bundle, (readonly [field: string, share: number])[]>();
  const sharesIn = (bundle: Bundle): (readonly [string, number])[] =>
    dividedFields(bundle, [division], kinds).map(({ object, path }) => [
      `${path.join('.')} of ${describeIdentity(identityOf(object))}`,
      numberAt(object, ...path) ?? 0,
    ]);
  for (const bundle of bundles) {
    for (const [field, share] of getOrCreate(known, bundle, () => sharesIn(bundle)))
      totals.set(field, (totals.get(field) ?? 0) + share);
  }
  return totals;
}
