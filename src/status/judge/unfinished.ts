import { unique } from '../../core/collections.js';
import { isHook, mayOutliveOutput, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { identityOf, type KubeObject, keyOf, nameOf } from '../../core/kube/object.js';
import { findLive } from '../../core/model/observation.js';
import type { ObjectReport } from '../../core/model/reports.js';
import { asObject, type Removals } from '../../output/state/removals.js';
import { healthOf } from './health/rules.js';

// What shows that a revision was not applied whole, other than the rendered objects themselves.

/** The objects that the output has dropped, and that the sync tool has yet to delete. */
export function notYetRemoved(
  workload: string,
  cluster: string,
  removals: Removals | undefined,
  leftOver: readonly KubeObject[],
): ObjectReport[] {
  if (removals === undefined || removals.unpruned?.includes(cluster)) return [];
  const byKey = new Map(leftOver.filter((live) => ownerOf(live) === workload).map((live) => [keyOf(live), live]));
  const message = 'it was removed from the output, and is still on the cluster';
  return (
    unique(removals.objects.flatMap((each) => findLive(byKey, asObject(each)) ?? []))
      // Argo CD never prunes a hook.
      .filter((live) => !isHook(live) && !mayOutliveOutput(live) && !live.metadata.deletionTimestamp)
      .map((live) => ({ ...nameOf(identityOf(live)), sync: 'Behind', health: 'Healthy', message }))
  );
}

/** Argo CD runs one sync at a time, with no time limit, so a hook that hangs holds up even a revert. */
export function runningHooks(workload: string, ours: readonly KubeObject[]): ObjectReport[] {
  const message =
    'this hook is still running, and Argo CD applies nothing more until it ends or the sync is terminated';
  return ours
    .filter((live) => ownerOf(live) === workload && isHook(live) && ['Job', 'Pod'].includes(live.kind))
    .filter(
      (live) => !live.metadata.labels?.['kustomize.toolkit.fluxcd.io/name'] && healthOf(live).health === 'Progressing',
    )
    .map((live) => ({ ...nameOf(identityOf(live)), sync: 'Behind', health: 'Progressing', message }));
}

function ownerOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[WORKLOAD_LABEL];
}
