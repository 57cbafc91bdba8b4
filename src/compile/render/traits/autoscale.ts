import { getIn, type JsonObject, setIn } from '../../../core/json.js';
import { describeObject, type KubeObject, referenceTo } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { writtenAutoscalerOf } from './shared/neighbours.js';
import { emittedFor, followIdentity, type OwnerChange } from './shared/owners.js';
import { isScalable } from './shared/pods.js';

const DEFAULT_CPU = 80;

const schema = shape.object(
  '',
  {
    min: shape.integer('The fewest pods. Default: 1.', { minimum: 1 }),
    max: shape.integer('The most pods.', { minimum: 1 }),
    cpu: shape.integer(`The CPU use to aim for, in percent of the requests. Default, without memory: ${DEFAULT_CPU}.`, {
      minimum: 1,
    }),
    memory: shape.integer('The memory use to aim for, in percent of the requests.', { minimum: 1 }),
  },
  ['max'],
);

export const autoscale = defineTrait({
  type: 'autoscale',
  description: "Adds a HorizontalPodAutoscaler, and drops the object's own count so that the two never fight.",
  appliesTo: 'Objects that can be scaled.',
  schema,
  example: { target: { name: 'web' }, properties: { min: 2, max: 10, cpu: 70 } },
  conflictsWith: ['replicas'],
  single: true,
  suits: (object, _properties, context) => isScalable(object, context),
  check: (_objects, { min = 1, max }) =>
    min <= max
      ? undefined
      : { refused: `min (${min}) is above max (${max})`, remedy: 'Lower min or raise max.', path: ['min'] },
  apply(object, properties, context) {
    const written = writtenAutoscalerOf(object, context);
    if (written !== undefined) {
      const remedy = 'Patch that one, or drop it first with the "remove" trait.';
      return { refused: `${describeObject(written)} already scales it`, remedy };
    }
    const path = context.kinds.of(object)?.replicas;
    const autoscaler = emittedFor(object, 'autoscaling/v2', 'HorizontalPodAutoscaler', {
      scaleTargetRef: referenceTo(object),
      minReplicas: properties.min ?? 1,
      maxReplicas: properties.max,
      metrics: metricsOf(properties),
    });
    return { object: path ? setIn(object, path, undefined) : object, emit: [{ object: autoscaler, follow }] };
  },
});

function metricsOf({ cpu, memory }: TypeOf<typeof schema>): JsonObject[] {
  const aims = { cpu: cpu ?? (memory === undefined ? DEFAULT_CPU : undefined), memory };
  return Object.entries(aims)
    .filter(([, aim]) => aim !== undefined)
    .map(([name, aim]) => ({
      type: 'Resource',
      resource: { name, target: { type: 'Utilization', averageUtilization: aim } },
    }));
}

function follow(autoscaler: KubeObject, owner: OwnerChange, { kinds }: TraitContext): KubeObject | Refusal {
  const path = kinds.of(owner.after)?.replicas;
  if (path === undefined) {
    return {
      refused: `a ${owner.after.kind} cannot be scaled, but "autoscale" gave the object an autoscaler`,
      remedy: 'Use "autoscale" only on the clusters where the object keeps a kind that can be scaled.',
    };
  }
  if (getIn(owner.after, path) !== undefined) {
    return {
      refused: 'it sets the number of pods, which "autoscale" has handed to an autoscaler',
      remedy: 'Leave the count out, or set min and max in "autoscale" instead.',
    };
  }
  return setIn(followIdentity(autoscaler, owner), ['spec', 'scaleTargetRef'], referenceTo(owner.after));
}
