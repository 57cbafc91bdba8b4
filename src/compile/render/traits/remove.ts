import { shape } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';

export const remove = defineTrait({
  type: 'remove',
  description: 'Drops the target, and whatever traits emitted for it.',
  schema: shape.object('', {}),
  example: { target: { kind: 'Service', name: 'web' } },
  apply: () => ({ object: null }),
});
