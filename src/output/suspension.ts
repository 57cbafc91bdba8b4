import { getIn } from '../core/json.js';
import { identityKey, type KubeObject } from '../core/kube/object.js';
import type { WorkloadReport } from '../core/model/reports.js';
import type { StoredObject } from './output.js';

export function asksToStandStill(rendered: KubeObject): boolean {
  return ['paused', 'suspend'].some((field) => getIn(rendered, ['spec', field]) === true);
}

/**
 * Whether a workload is Suspended only because its manifests ask for that. Our collector records this in the report,
 * but a user's script does not.
 */
export function isSuspendedAsRendered(
  entry: WorkloadReport | undefined,
  rendered: () => readonly StoredObject[],
): boolean {
  if (entry?.sync !== 'Current' || entry.health !== 'Suspended') return false;
  const asking = new Set(rendered().flatMap(({ object, key }) => (asksToStandStill(object) ? key : [])));
  return asking.size > 0 && entry.objects.every((each) => each.health !== 'Suspended' || asking.has(identityKey(each)));
}
