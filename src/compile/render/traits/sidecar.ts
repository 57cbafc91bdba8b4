import { type Json, type JsonObject, listAt } from '../../../core/json.js';
import { strategicMerge } from '../../../core/kube/merge.js';
import { type Shape, shape, type TypeOf } from '../../../core/shape.js';
import { defineTrait, type Refusal, type TraitContext } from '../trait.js';
import { tryMerge } from './shared/merging.js';
import { entryName, podSpecOf, podSpecSchema, RUNS_PODS, runsPods, updatePodSpec } from './shared/pods.js';

const named = (description: string): Shape<JsonObject & { name: string }> => ({
  type: 'object',
  description,
  properties: { name: shape.string('Unique within the pod.') },
  required: ['name'],
});

const schema = shape.object(
  '',
  {
    container: named('The container, as in a pod spec.'),
    init: shape.boolean('Adds it to the init containers; with restartPolicy: Always it then runs beside the others.'),
    volumes: shape.list('Volumes to add to the pod.', named('A volume, as in a pod spec.')),
  },
  ['container'],
);
type Properties = TypeOf<typeof schema>;

export const sidecar = defineTrait<Properties>({
  type: 'sidecar',
  description: "Adds a container, and the volumes that it needs, after the pod's own.",
  appliesTo: RUNS_PODS,
  schema,
  example: {
    properties: {
      container: {
        name: 'logs',
        image: 'example.com/shipper:2.1',
        volumeMounts: [{ name: 'logs', mountPath: '/logs' }],
      },
      volumes: [{ name: 'logs', emptyDir: {} }],
    },
  },
  suits: runsPods,
  apply(object, properties, context) {
    const { container, init, volumes } = properties;
    const patch = { [init ? 'initContainers' : 'containers']: [container], ...(volumes?.length && { volumes }) };
    return tryMerge([], () => {
      const before = podSpecOf(object, context) ?? {};
      const after = strategicMerge(before, patch, podSpecSchema(context));
      return refuseClash(before, after, properties, context) ?? updatePodSpec(object, context, () => after);
    });
  },
});

/** A use may change what an earlier sidecar added, but not a container or volume that the pod had itself. */
function refuseClash(
  before: JsonObject,
  after: JsonObject,
  { container, init }: Properties,
  { earlier }: TraitContext,
): Refusal | undefined {
  const clash = (what: string, name: string | undefined, property: string): Refusal => ({
    refused: `the pod already has ${what} named "${name}"`,
    remedy: 'Choose another name, or change the one that is there with "mergePatch".',
    path: [property],
  });
  const [list, otherList] = init ? ['initContainers', 'containers'] : ['containers', 'initContainers'];
  if (listAt(before, otherList).some((each) => entryName(each) === container.name)) {
    return clash(init ? 'a container' : 'an init container', container.name, 'container');
  }
  const overwritten = (field: string, added: readonly (Json | undefined)[]): string | undefined =>
    listAt(before, field)
      .filter((item, index) => item !== listAt(after, field)[index])
      .map(entryName)
      .find((name) => !added.map(entryName).includes(name));
  const addedContainers = earlier.map((each) => each.container);
  const addedVolumes = earlier.flatMap((each) => listAt(each, 'volumes'));
  const [ownContainer, ownVolume] = [overwritten(list, addedContainers), overwritten('volumes', addedVolumes)];
  if (ownContainer !== undefined) return clash('a container', ownContainer, 'container');
  return ownVolume === undefined ? undefined : clash('another volume', ownVolume, 'volumes');
}
