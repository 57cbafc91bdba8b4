import {
  compact,
  equal,
  getIn,
  type Json,
  type JsonList,
  type JsonObject,
  listAt,
  setIn,
  toText,
} from '../../../core/json.js';
import { strategicMerge } from '../../../core/kube/merge.js';
import { shape } from '../../../core/shape.js';
import { defineTrait } from '../trait.js';
import { tryMerge } from './shared/merging.js';
import { podSpecSchema, RUNS_PODS, runsPods, updatePodSpec } from './shared/pods.js';
import { hasSelectablePods, selectPods } from './shared/selectors.js';
import { textShape } from './shared/text.js';

export const scheduling = defineTrait({
  type: 'scheduling',
  description: 'Says which nodes the pods run on.',
  appliesTo: RUNS_PODS,
  schema: shape.object('', {
    nodeSelector: shape.map("Node labels, added to the pod's own.", textShape('The value.')),
    tolerations: shape.list("Added to the pod's own.", shape.open('A toleration, as in a pod spec.')),
    affinity: shape.open("Merged into the pod's own; a list of terms replaces the list that is there."),
    topologySpreadConstraints: shape.list(
      'Merged by topologyKey and whenUnsatisfiable.',
      shape.open("A constraint, as in a pod spec. Without labelSelector, it spreads the object's own pods."),
    ),
    priorityClassName: shape.string('The PriorityClass.'),
  }),
  example: {
    properties: {
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      tolerations: [{ key: 'spot', operator: 'Exists' }],
      topologySpreadConstraints: [
        { topologyKey: 'topology.kubernetes.io/zone', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' },
      ],
    },
  },
  suits: (object, properties, context) => runsPods(object, properties, context),
  apply(object, { nodeSelector, tolerations = [], topologySpreadConstraints: spread, ...others }, context) {
    // To Kubernetes, a constraint with no selector counts no pods, and so spreads nothing.
    const needsSelector =
      spread?.some((each) => each.labelSelector === undefined) && hasSelectablePods(object, context);
    const own = needsSelector ? selectPods(object, context) : undefined;
    const patch = compact({
      ...others,
      nodeSelector:
        nodeSelector && Object.fromEntries(Object.entries(nodeSelector).map(([key, value]) => [key, toText(value)])),
      topologySpreadConstraints: spread?.map((each) => compact({ labelSelector: own?.selector, ...each })),
    });
    return tryMerge([], () =>
      updatePodSpec(own?.object ?? object, context, (spec) =>
        withTolerations(strategicMerge(spec, patch, podSpecSchema(context)), tolerations),
      ),
    );
  },
});

/** Kubernetes gives this list no merge key, so a merge would drop the pod's own. */
function withTolerations(spec: JsonObject, added: readonly JsonObject[]): JsonObject {
  if (added.length === 0) return spec;
  const merged = added.reduce<JsonList>(
    (list, toleration) => {
      const index = list.findIndex((each) => equal(taintOf(each), taintOf(toleration)));
      return index < 0 ? [...list, toleration] : list.with(index, toleration);
    },
    listAt(spec, 'tolerations'),
  );
  return setIn(spec, ['tolerations'], merged);
}

function taintOf(toleration: Json): JsonList {
  const part = (field: string, fallback = ''): Json => getIn(toleration, [field]) ?? fallback;
  return [part('key'), part('operator', 'Equal'), part('value'), part('effect')];
}
