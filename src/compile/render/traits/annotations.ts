import { firstResult } from '../../../core/collections.js';
import { equal } from '../../../core/json.js';
import { ARGO_SYNC_OPTIONS, isProtected, protect } from '../../../core/kube/marks.js';
import { shape } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';
import { editMetadata, refuseKey, refuseSetAndUnset } from './shared/set-and-unset.js';
import { textShape } from './shared/text.js';

export const annotations = defineTrait({
  type: 'annotations',
  description: 'Sets and removes annotations.',
  schema: shape.object('', {
    set: shape.map('Annotations by key.', textShape('The value.')),
    unset: shape.strings('Keys to remove.'),
    pods: shape.boolean('Changes pod templates too, which restarts their pods. Default: false.'),
  }),
  example: { target: { kind: 'Deployment' }, properties: { set: { 'prometheus.io/scrape': 'true' }, pods: true } },
  check: (_objects, properties) =>
    refuseSetAndUnset(properties) ??
    firstResult(Object.keys(properties.set ?? {}), (key) => refuseKey(key, key.toLowerCase())),
  apply(object, properties, context) {
    const changed = editMetadata(object, 'annotations', properties, context);
    // Argo CD keeps all of its options in one annotation, so setting another would silently undo `keep`.
    const isKept =
      properties.set?.[ARGO_SYNC_OPTIONS] !== undefined && isProtected(object) && context.applied.includes('keep');
    if (!isKept) return changed;
    const kept = protect(changed);
    return equal(kept, object) ? object : kept;
  },
});
