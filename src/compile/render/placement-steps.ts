import { getOrCreate } from '../../core/collections.js';
import { numberAt, setIn } from '../../core/json.js';
import { HPA, KEDA, scales } from '../../core/kube/autoscalers.js';
import { describeObject, groupKindOf, groupOf, type KubeObject } from '../../core/kube/object.js';
import { resourceOf } from '../../core/kube/resources.js';
import type { FieldRemoval, Fleet } from '../../core/model/fleet.js';
import { count } from '../../core/words.js';
import { clustersIn, type Seat, shareOf } from '../place/division.js';
import type { Assignment, Division } from '../place/placement.js';
import { matchesTarget } from '../targets.js';
import type { Step, Use } from './step.js';
import type { Refusal, Trait, TraitContext } from './trait.js';

/** What placement asks of rendering, as traits that no user can name. */
export interface PlacementSteps {
  /** Run before all traits. */
  readonly before: readonly Step[];
  /** Run after all traits. */
  after(assignment: Assignment): readonly Step[];
}

const DIVIDE = 'divide';
const DIVIDE_BOUNDS = 'divideBounds';

export function placementSteps(fleet: Fleet): PlacementSteps {
  const uses = new Map<Division, { readonly replicas: Use; readonly bounds: Use }>();
  return {
    before: fleet.fieldRemovals.map((removal) => ({
      use: { trait: removeFields(removal), optional: true, origin: removal.origin },
      properties: {},
    })),
    after: ({ shares = [] }) =>
      shares.flatMap(({ division, replicas, seat }) => {
        const { policy, target, origin } = division;
        const title = `the division of policy ${policy}`;
        const use = getOrCreate(uses, division, () => ({
          replicas: {
            trait: divideReplicas,
            title,
            target: target && ((object: KubeObject) => matchesTarget(target, object)),
            optional: false,
            origin,
          },
          bounds: { trait: divideBounds(division), title, optional: true, origin },
        }));
        // Two steps, so that only an autoscaler depends on the seat, and all else on the share alone.
        return [
          { use: use.replicas, properties: { replicas } },
          { use: use.bounds, properties: seat },
        ];
      }),
  };
}

function removeFields({ group, resource, paths }: FieldRemoval): Trait {
  return {
    type: 'removeFields',
    description: 'Drops fields from every object of one resource.',
    schema: {},
    suits: (object, _properties, { catalogue }) =>
      groupOf(object.apiVersion) === group && resourceOf(object, catalogue) === resource,
    apply: (object) => paths.reduce((rest, path) => setIn(rest, path, undefined), object),
  };
}

const divideReplicas: Trait = {
  type: DIVIDE,
  description: "Gives an object its cluster's share of the replicas.",
  appliesTo: 'Objects that can be scaled.',
  schema: {},
  single: true,
  suits: (object, _properties, { kinds }) => kinds.of(object)?.replicas !== undefined,
  apply(object, { replicas }, context) {
    const rival = rivalOf(object, context);
    if (rival) return rival;
    // Writing a count beside an autoscaler would have every sync undo its work.
    const isAutoscaled = context.objects.some((each) => groupKindOf(each) === HPA && scales(each, object));
    return setIn(object, context.kinds.of(object)?.replicas ?? [], isAutoscaled ? undefined : replicas);
  },
};

function rivalOf(object: KubeObject, { applied, objects }: TraitContext): Refusal | undefined {
  if (applied.includes(DIVIDE)) {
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

function divideBounds(division: Division): Trait {
  const isDivided = (object: KubeObject, { kinds }: TraitContext): boolean =>
    kinds.of(object)?.replicas !== undefined && matchesTarget(division.target, object);
  return {
    type: DIVIDE_BOUNDS,
    description: "Gives an autoscaler its cluster's share of each bound.",
    schema: {},
    suits: (autoscaler, _properties, context) =>
      groupKindOf(autoscaler) === HPA &&
      context.objects.some((each) => scales(autoscaler, each) && isDivided(each, context)),
    apply: (autoscaler, seat, { applied }) =>
      // A second division is refused on the object that is scaled.
      applied.includes(DIVIDE_BOUNDS) ? autoscaler : withShareOfBounds(autoscaler, division, seat as Seat),
  };
}

function withShareOfBounds(autoscaler: KubeObject, { total, min }: Division, seat: Seat): KubeObject | Refusal {
  const lower = numberAt(autoscaler, 'spec', 'minReplicas') ?? 1;
  const upper = numberAt(autoscaler, 'spec', 'maxReplicas') ?? lower;
  // An autoscaler does not start from zero.
  const least = Math.max(min, 1);
  const clusters = clustersIn(seat);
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
  // A minimum too low to go round, such as the default of 1, still holds when each cluster runs its least.
  const floor = Math.max(lower, least * clusters);
  const withLower = setIn(autoscaler, ['spec', 'minReplicas'], shareOf(floor, least, seat));
  return setIn(withLower, ['spec', 'maxReplicas'], shareOf(upper, least, seat));
}
