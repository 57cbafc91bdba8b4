import { protect } from '../../../core/kube/marks.js';
import { shape } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';

export const keep = defineTrait({
  type: 'keep',
  description: 'Tells Argo CD and Flux never to delete the object, even when it leaves the output.',
  schema: shape.object('', {}),
  example: { target: { kind: 'Service' } },
  apply: protect,
});
