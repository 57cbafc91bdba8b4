import { type JsonObject, objectAt, setIn } from '../../../core/json.js';
import { matchesLabels } from '../../../core/kube/labels.js';
import { describeObject, groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { type Shape, shape } from '../../../core/shape.js';
import { namespaceOf } from '../../namespaces.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { objectsOfKind } from './shared/neighbours.js';
import { emittedFor, followIdentity, type OwnerChange } from './shared/owners.js';
import { isScalable } from './shared/pods.js';
import { followSelector, hasSelectablePods, podLabelsOf, selectorOf, selectPods } from './shared/selectors.js';

const pods = (description: string): Shape<number | string> =>
  shape.intOrString(`${description}: a number, or a share such as "50%".`, {
    minimum: 0,
    pattern: '^(100|[1-9]?\\d)%$',
  });

export const disruptionBudget = defineTrait({
  type: 'disruptionBudget',
  description: 'Adds a PodDisruptionBudget. Give one of the two properties.',
  appliesTo: 'Objects that can be scaled, and PodTemplates. With a number for minAvailable, also DaemonSets.',
  schema: shape.object('', {
    minAvailable: pods('The pods that must stay up'),
    maxUnavailable: pods('The pods that may be down'),
  }),
  example: { target: { name: 'web' }, properties: { maxUnavailable: 1 } },
  suits: supportsBudget,
  check: (_objects, budget) =>
    Object.keys(budget).length === 1
      ? undefined
      : { refused: 'it needs exactly one of minAvailable and maxUnavailable', remedy: 'Give one of the two.' },
  apply(owner, budget, context) {
    const written = writtenBudgetOf(owner, context);
    if (written !== undefined) {
      return {
        refused: `${describeObject(written)} already covers its pods, and a pod under two budgets can never be evicted`,
        remedy: 'Patch that one, or drop it first with the "remove" trait.',
      };
    }
    const { object, selector } = selectPods(owner, context);
    const emitted = emittedFor(object, 'policy/v1', 'PodDisruptionBudget', { ...budget, selector });
    return { object, emit: [{ object: emitted, follow }] };
  },
});

/** Every budget but a numeric minAvailable needs the owner's replica count. Without one it would block every drain. */
function supportsBudget(owner: KubeObject, budget: JsonObject, context: TraitContext): boolean {
  if (isScalable(owner, context) || groupKindOf(owner) === 'PodTemplate') return hasSelectablePods(owner, context);
  return typeof budget.minAvailable === 'number' && selectorOf(owner, context) !== undefined;
}

function writtenBudgetOf(owner: KubeObject, context: TraitContext): KubeObject | undefined {
  if (context.applied.includes('disruptionBudget')) return undefined;
  return objectsOfKind(context.objects, 'PodDisruptionBudget.policy').find((each) => {
    const selector = objectAt(each, 'spec', 'selector');
    return selector && namespaceOf(each) === namespaceOf(owner) && matchesLabels(selector, podLabelsOf(owner, context));
  });
}

function follow(budget: KubeObject, owner: OwnerChange, context: TraitContext): KubeObject | Refusal {
  if (!supportsBudget(owner.after, objectAt(budget, 'spec') ?? {}, context)) {
    return {
      refused: `Kubernetes cannot keep the object's disruption budget for a ${owner.after.kind}`,
      remedy:
        'Use "disruptionBudget" only where the object can be scaled; a DaemonSet takes a number for minAvailable.',
    };
  }
  const selector = followSelector(objectAt(budget, 'spec', 'selector') ?? {}, owner, context);
  return 'refused' in selector ? selector : setIn(followIdentity(budget, owner), ['spec', 'selector'], selector);
}
