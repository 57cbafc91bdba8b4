import { shortHash } from '../../../../core/hash.js';
import { equal, isStringMap, objectAt, type StringMap, setIn } from '../../../../core/json.js';
import { isLabelValue, type LabelSelector, matchesLabels } from '../../../../core/kube/labels.js';
import { groupKindOf, type KubeObject } from '../../../../core/kube/object.js';
import { namespaceOf } from '../../../namespaces.js';
import type { Refusal } from '../../trait.js';
import type { OwnerChange } from './owners.js';
import { type Kinds, podTemplateOf } from './pods.js';

/** Added to pods that a trait must select but that have no selector. Their other labels may change with any release. */
const PODS_LABEL = 'fanfold.dev/pods-of';

/** The object's own selector, as a LabelSelector whichever form its kind keeps it in. */
export function selectorOf(object: KubeObject, { kinds }: Kinds): LabelSelector | undefined {
  const path = kinds.of(object)?.selector;
  const selector = path && objectAt(object, ...path);
  if (selector === undefined || Object.keys(selector).length === 0) return undefined;
  return isStringMap(selector) ? { matchLabels: selector } : selector;
}

export function podLabelsOf(object: KubeObject, context: Kinds): StringMap | undefined {
  return objectAt(podTemplateOf(object, context), 'metadata', 'labels') as StringMap | undefined;
}

/** Whether `selectPods` can be called on it. */
export function hasSelectablePods(object: KubeObject, context: Kinds): boolean {
  return (selectorOf(object, context) ?? podTemplateOf(object, context)) !== undefined;
}

/** A selector for the object's pods and no others, and the object with the label that this may need. */
export function selectPods(object: KubeObject, context: Kinds): { object: KubeObject; selector: LabelSelector } {
  const selector = selectorOf(object, context);
  if (selector !== undefined) return { object, selector };
  const { name } = object.metadata;
  const value = podLabelsOf(object, context)?.[PODS_LABEL] ?? (isLabelValue(name) ? name : shortHash(name));
  const template = context.kinds.of(object)?.podTemplate ?? [];
  return {
    object: setIn(object, [...template, 'metadata', 'labels', PODS_LABEL], value),
    selector: { matchLabels: { [PODS_LABEL]: value } },
  };
}

/** The selector that an emitted object should use after its owner has changed. */
export function followSelector(
  current: LabelSelector,
  { before, after }: OwnerChange,
  context: Kinds,
): LabelSelector | Refusal {
  const own = selectorOf(after, context);
  if (own !== undefined && !equal(own, selectorOf(before, context))) return own;
  const selects = (owner: KubeObject): boolean => matchesLabels(current, podLabelsOf(owner, context));
  if (selects(after) || !selects(before)) return current;
  return {
    refused: `what was emitted for the ${after.kind} would no longer select its pods`,
    remedy: "Keep the pods' labels, or change them before the trait that emits.",
  };
}

/** The Services among `objects` that send traffic to the owner's pods. */
export function servicesOf(owner: KubeObject, objects: readonly KubeObject[], context: Kinds): KubeObject[] {
  const labels = podLabelsOf(owner, context);
  return objects.filter((each) => {
    if (groupKindOf(each) !== 'Service' || namespaceOf(each) !== namespaceOf(owner)) return false;
    const matchLabels = (objectAt(each, 'spec', 'selector') ?? {}) as StringMap;
    return Object.keys(matchLabels).length > 0 && matchesLabels({ matchLabels }, labels);
  });
}
