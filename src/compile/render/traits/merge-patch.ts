import { getIn, type JsonObject, objectAt, setIn, updateIn } from '../../../core/json.js';
import { strategicMerge } from '../../../core/kube/merge.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { builtInKinds } from '../../../core/kube/workload-kinds.js';
import { shape } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { patched, tryMerge } from './shared/merging.js';
import { podSpecOf, podSpecSchema } from './shared/pods.js';

export const mergePatch = defineTrait({
  type: 'mergePatch',
  description:
    "Applies a strategic merge patch. Lists merge by their schema's keys, with the object's own items first.",
  schema: shape.object('', { patch: shape.open('The fields to set; null removes one.') }, ['patch']),
  example: {
    target: { kind: 'Deployment', name: 'web' },
    properties: { patch: { spec: { template: { spec: { containers: [{ name: 'web', args: ['--verbose'] }] } } } } },
  },
  suits: (_object, { patch }, { isIncidental }) =>
    !isIncidental || Object.keys(patch).every((field) => field === 'metadata'),
  check: (objects, { patch }) => refuseSharedIdentity(objects, patch),
  apply: (object, { patch }, context) =>
    mergeCustomPodSpec(object, patch, context) ?? mergeObject(object, patch, context),
});

function mergeObject(object: KubeObject, patch: JsonObject, { catalogue }: TraitContext): KubeObject | Refusal {
  const schema = catalogue.schemaOf(object.apiVersion, object.kind);
  return tryMerge(['patch'], () => patched(strategicMerge(object, patch, schema), ['patch']));
}

/**
 * Merges a custom kind's pod spec by the Pod schema. A CRD rarely has merge keys, so all containers would be replaced.
 */
function mergeCustomPodSpec(
  object: KubeObject,
  patch: JsonObject,
  context: TraitContext,
): KubeObject | Refusal | undefined {
  const path = builtInKinds.of(object) ? undefined : context.kinds.of(object)?.podSpec;
  const [spec, specPatch] = [podSpecOf(object, context), path && objectAt(patch, ...path)];
  if (path === undefined || spec === undefined || specPatch === undefined) return undefined;
  // A directive above the pod spec, such as `$patch: replace`, leaves nothing to merge with.
  if (path.some((_step, depth) => getIn(patch, [...path.slice(0, depth), '$patch']) !== undefined)) return undefined;
  return tryMerge(['patch', ...path], () => {
    const merged = strategicMerge(spec, specPatch, podSpecSchema(context));
    return mergeObject(
      updateIn(object, path, () => merged),
      setIn(patch, path, undefined),
      context,
    );
  });
}

/** In Kustomize, a patch's kind and name select its object. Here they would be set on every target instead. */
function refuseSharedIdentity(objects: readonly KubeObject[], patch: JsonObject): Refusal | undefined {
  for (const path of objects.length > 1 ? [['kind'], ['metadata', 'name']] : []) {
    const value = getIn(patch, path);
    const other = value === undefined ? undefined : objects.find((object) => getIn(object, path) !== value);
    if (other === undefined) continue;
    return {
      refused: `the patch would change the ${path.at(-1)} of ${describeObject(other)}, one of several objects that it reaches`,
      remedy: 'A patch does not choose its object. Name the object in "target".',
      path: ['patch', ...path],
    };
  }
  return undefined;
}
