import { firstResult } from '../../../core/collections.js';
import { own, toText } from '../../../core/json.js';
import { isLabelValue, matchesLabels } from '../../../core/kube/labels.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { shape } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { podLabelsOf, selectorOf, servicesOf } from './shared/selectors.js';
import { editMetadata, refuseKey, refuseSetAndUnset } from './shared/set-and-unset.js';
import { type Text, textShape } from './shared/text.js';

export const labels = defineTrait({
  type: 'labels',
  description: 'Sets and removes labels. It never touches a selector.',
  schema: shape.object('', {
    set: shape.map('Labels by key.', textShape('The value.')),
    unset: shape.strings('Keys to remove.'),
    pods: shape.boolean('Changes pod templates too, which restarts their pods. Default: false.'),
  }),
  example: { properties: { set: { region: '${{ cluster.labels.region }}' } } },
  check: (_objects, properties) =>
    refuseSetAndUnset(properties) ??
    firstResult(Object.entries(properties.set ?? {}), ([key, value]) => refuseKey(key) ?? refuseValue(key, value)),
  apply(object, properties, context) {
    const changed = editMetadata(object, 'labels', properties, context);
    const reachesPods = properties.pods === true || object.kind === 'Pod';
    return (reachesPods ? refuseLostPods(object, changed, context) : undefined) ?? changed;
  },
});

function refuseValue(key: string, value: Text): Refusal | undefined {
  if (isLabelValue(toText(value))) return undefined;
  return {
    refused: `the value of "${key}" is not valid in a label`,
    remedy: 'Use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, or an annotation.',
    path: ['set', key],
  };
}

function refuseLostPods(before: KubeObject, after: KubeObject, context: TraitContext): Refusal | undefined {
  const [old, next] = [podLabelsOf(before, context), podLabelsOf(after, context)];
  const selector = selectorOf(before, context);
  if (selector !== undefined && matchesLabels(selector, old) && !matchesLabels(selector, next)) {
    return {
      refused: 'its own selector would no longer match its pods',
      remedy: 'Leave alone the labels that the selector names, or drop "pods: true".',
    };
  }
  // Adding labels cannot break a Service's selector.
  if (Object.entries(old ?? {}).every(([key, value]) => own(next, key) === value)) return undefined;
  const kept = servicesOf(after, context.objects, context);
  const lost = servicesOf(before, context.objects, context).find((service) => !kept.includes(service));
  return (
    lost && {
      refused: `${describeObject(lost)} would no longer select its pods`,
      remedy: 'Leave alone the labels that the Service selects by, or patch its selector first.',
    }
  );
}
