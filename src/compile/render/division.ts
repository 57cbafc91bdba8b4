import { numberAt, setIn } from '../../core/json.js';
import { HPA, KEDA, scales } from '../../core/kube/autoscalers.js';
import { describeObject, groupKindOf, type KubeObject } from '../../core/kube/object.js';
import { matchesTarget } from '../../core/model/targets.js';
import { count } from '../../core/words.js';
import { clustersIn, shareOf, type Weighting } from '../place/division.js';
import type { Division } from '../place/placement.js';
import { blockedBudget, shareOfLowerBound, withShareOfCounts } from './budgets.js';
import { makeUse, type Use } from './step.js';
import type { Refusal, Trait, TraitContext } from './trait.js';
import { isScalable } from './traits/shared/pods.js';

/** Two uses, so that only an autoscaler or a budget depends on the weights, and clusters with equal shares share the rest. */
export function divisionUses(division: Division): { replicas: Use; bounds: Use } {
  const { policy, total, min, target, origin } = division;
  const title = `the division of policy ${policy}`;
  const use = (name: 'divide' | 'divideBounds', rest: Pick<Use, 'target' | 'optional'>): Use =>
    makeUse({ type: name, internal: { name, division }, title, origin, ...rest }, [policy, total, min, target ?? null]);
  return { replicas: use('divide', { target, optional: false }), bounds: use('divideBounds', { optional: true }) };
}

export const divideReplicas: Trait = {
  type: 'divide',
  description: "Gives an object its cluster's share of the replicas.",
  appliesTo: 'Objects that can be scaled.',
  schema: {},
  single: true,
  suits: (object, _properties, context) => isScalable(object, context),
  apply(object, { replicas }, context) {
    const refusal = refuseConflict(object, context);
    if (refusal) return refusal;
    // With a fixed count as well, every sync would undo the autoscaler's work.
    const isAutoscaled = context.objects.some((each) => groupKindOf(each) === HPA && scales(each, object));
    return setIn(object, context.kinds.of(object)?.replicas ?? [], isAutoscaled ? undefined : replicas);
  },
};

function refuseConflict(object: KubeObject, { applied, objects }: TraitContext): Refusal | undefined {
  if (applied.includes('divide')) {
    return {
      refused: 'its replicas are divided twice',
      remedy: 'Keep one division of each object on a cluster: narrow a target, or the clusters of a policy.',
    };
  }
  if (applied.includes('replicas')) {
    return {
      refused: 'a "replicas" trait also sets its replicas',
      remedy: 'Remove one of the two. Weights give some clusters more than others.',
    };
  }
  const scaler = objects.find((each) => groupKindOf(each) === KEDA && scales(each, object));
  return (
    scaler && {
      refused: `${describeObject(scaler)} scales it, and only a HorizontalPodAutoscaler's bounds can be divided`,
      remedy: 'Leave the object out of the division, and set the bounds for each cluster with a TraitPolicy.',
    }
  );
}

export function divideBounds(division: Division): Trait {
  const isDividedAutoscaler = (object: KubeObject, context: TraitContext): boolean =>
    groupKindOf(object) === HPA &&
    context.objects.some(
      (each) => scales(object, each) && isScalable(each, context) && matchesTarget(division.target, each),
    );
  return {
    type: 'divideBounds',
    description: "Gives an autoscaler its cluster's share of each bound, and a budget its share of the pods.",
    schema: {},
    suits: (object, weighting, context) =>
      isDividedAutoscaler(object, context) ||
      withShareOfCounts(object, division, weighting as Weighting, context) !== object,
    apply(object, weighting, context) {
      // A second division is refused on the object that is scaled.
      if (context.applied.includes('divideBounds')) return object;
      const share = groupKindOf(object) === HPA ? withShareOfBounds : withShareOfCounts;
      return share(object, division, weighting as Weighting, context);
    },
    doubts: (object, weighting, context) => blockedBudget(object, division, weighting as Weighting, context),
  };
}

function withShareOfBounds(autoscaler: KubeObject, division: Division, weighting: Weighting): KubeObject | Refusal {
  const { total, min } = division;
  const lower = numberAt(autoscaler, 'spec', 'minReplicas') ?? 1;
  const upper = numberAt(autoscaler, 'spec', 'maxReplicas') ?? lower;
  // An autoscaler does not start from zero.
  const least = Math.max(min, 1);
  const clusters = clustersIn(weighting);
  const remedy = "Under a division, an autoscaler's bounds are those of all clusters together.";
  if (upper < least * clusters) {
    return {
      refused: `maxReplicas ${upper} cannot be divided so that each of ${count(clusters, 'cluster')} gets ${least}`,
      remedy: `${remedy} Raise its maximum to ${least * clusters}, or pick fewer clusters.`,
    };
  }
  if (total < lower || total > upper) {
    return {
      refused: `the total of ${total} is outside the autoscaler's bounds, ${lower} to ${upper}`,
      remedy: `${remedy} Set the total within them.`,
    };
  }
  const withLower = setIn(autoscaler, ['spec', 'minReplicas'], shareOfLowerBound(lower, division, weighting));
  return setIn(withLower, ['spec', 'maxReplicas'], shareOf(upper, least, weighting));
}
