import { numberAt, objectAt, type Path, setIn } from '../../core/json.js';
import { HPA, scales } from '../../core/kube/autoscalers.js';
import { matchesLabels } from '../../core/kube/labels.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import { matchesTarget } from '../../core/model/targets.js';
import { namespaceOf } from '../namespaces.js';
import { clustersIn, shareOf, type Weighting } from '../place/division.js';
import type { Division } from '../place/placement.js';
import type { Doubt, TraitContext } from './trait.js';
import { objectsOfKind } from './traits/shared/neighbours.js';
import { isScalable } from './traits/shared/pods.js';
import { podLabelsOf } from './traits/shared/selectors.js';

// Numbers that count a divided object's pods. One that fits a cluster's share works as it is, and may be meant for
// each cluster. One that fits no cluster's share can only be meant for all of them together, and is divided.

interface Count {
  readonly path: Path;
  /** It says how many pods may be down. Any other says how many are spared. */
  readonly isAllowance?: boolean;
}

const BUDGET = 'PodDisruptionBudget.policy';
const MIN_AVAILABLE = ['spec', 'minAvailable'];
const allowance = (...path: Path): Count => ({ path: ['spec', ...path, 'maxUnavailable'], isAllowance: true });

const COUNTS = new Map<string, readonly Count[]>([
  [BUDGET, [{ path: MIN_AVAILABLE }, allowance()]],
  ['Deployment.apps', [allowance('strategy', 'rollingUpdate')]],
  ['Rollout.argoproj.io', [allowance('strategy', 'canary')]],
  ['StatefulSet.apps', [allowance('updateStrategy', 'rollingUpdate')]],
]);

/** The object with its cluster's share of each number that is meant for all clusters together. */
export function withShareOfCounts(
  object: KubeObject,
  division: Division,
  weighting: Weighting,
  context: TraitContext,
): KubeObject {
  return (COUNTS.get(groupKindOf(object)) ?? []).reduce((changed, { path, isAllowance }) => {
    const written = numberAt(object, ...path) ?? 0;
    const [owner, another] = written > (isAllowance ? 1 : 0) ? ownersOf(object, context) : [];
    if (!owner || another || !isDivided(owner, division, context)) return changed;
    const { total, min } = division;
    const largest = Math.max(
      ...weighting.tiers.map(({ weight }) => shareOf(total, min, { ...weighting, weight, rank: 0 })),
    );
    // At the total or above, it spared every pod, or none, before the division too.
    if (written < largest || written >= total) return changed;
    const share = Math.min(shareOf(written, 0, weighting), fewestPods(owner, weighting, division, context) - 1);
    return setIn(changed, path, Math.max(share, isAllowance ? 1 : 0));
  }, object);
}

/** A budget that, on this cluster, lets no pod be evicted. */
export function blockedBudget(
  budget: KubeObject,
  division: Division,
  weighting: Weighting,
  context: TraitContext,
): Doubt[] {
  const least = groupKindOf(budget) === BUDGET && numberAt(budget, ...MIN_AVAILABLE);
  const owners = least ? ownersOf(budget, context) : [];
  if (!least || !owners.some((owner) => isDivided(owner, division, context))) return [];
  const pods = owners.reduce((sum, owner) => sum + fewestPods(owner, weighting, division, context), 0);
  if (pods === 0 || least < pods) return [];
  const doubt =
    "is no less than the cluster's share of the pods, so none can be evicted, and a node's drain would hang";
  return [{ path: MIN_AVAILABLE, doubt, remedy: 'Use maxUnavailable, or a percentage that leaves room for one pod.' }];
}

/** The objects whose pods the object's numbers count. */
function ownersOf(object: KubeObject, context: TraitContext): readonly KubeObject[] {
  if (groupKindOf(object) !== BUDGET) return [object];
  const selector = objectAt(object, 'spec', 'selector');
  return context.objects.filter(
    (each) =>
      selector &&
      isScalable(each, context) &&
      namespaceOf(each) === namespaceOf(object) &&
      matchesLabels(selector, podLabelsOf(each, context)),
  );
}

function isDivided(object: KubeObject, { target }: Division, context: TraitContext): boolean {
  return isScalable(object, context) && matchesTarget(target, object);
}

/** Its replicas are divided by now, but its autoscaler's bounds are not. */
function fewestPods(owner: KubeObject, weighting: Weighting, division: Division, context: TraitContext): number {
  const autoscaler = objectsOfKind(context.objects, HPA).find((each) => scales(each, owner));
  if (!autoscaler) return numberAt(owner, ...(context.kinds.of(owner)?.replicas ?? [])) ?? 1;
  const lower = numberAt(autoscaler, 'spec', 'minReplicas') ?? 1;
  return isDivided(owner, division, context) ? shareOfLowerBound(lower, division, weighting) : lower;
}

/** A minimum that is too small to divide, such as the default of 1, is raised. An autoscaler does not start from zero. */
export function shareOfLowerBound(lower: number, { min }: Division, weighting: Weighting): number {
  const least = Math.max(min, 1);
  return shareOf(Math.max(lower, least * clustersIn(weighting)), least, weighting);
}
