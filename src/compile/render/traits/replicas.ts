import { setIn } from '../../../core/json.js';
import { shape } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';
import { isScalable } from './shared/pods.js';

export const replicas = defineTrait({
  type: 'replicas',
  description: 'Sets how many pods run.',
  appliesTo: 'Objects that can be scaled.',
  schema: shape.object('', { count: shape.integer('The number of pods.', { minimum: 0 }) }, ['count']),
  example: { target: { name: 'web' }, properties: { count: 3 } },
  conflictsWith: ['autoscale'],
  single: true,
  suits: (object, _properties, context) => isScalable(object, context),
  apply(object, { count }, { kinds }) {
    const path = kinds.of(object)?.replicas;
    return path ? setIn(object, path, count) : object;
  },
});
