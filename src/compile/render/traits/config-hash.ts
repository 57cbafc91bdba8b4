import { getOrCreate, RecentCache } from '../../../core/collections.js';
import { pathsMatching } from '../../../core/field-path.js';
import { shortHash } from '../../../core/hash.js';
import { canonicalJson, type Json, type Path, setIn, stringAt } from '../../../core/json.js';
import { groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { shape } from '../../../core/shape.js';
import { namespaceOf } from '../../namespaces.js';
import { defineTrait } from '../trait.js';
import { objectsNamed } from './shared/neighbours.js';
import { podSpecOf, podTemplateOf } from './shared/pods.js';

const ANNOTATION = 'fanfold.dev/config-hash';

/** Kinds whose pod template is immutable. */
const UNCHANGEABLE = ['Job.batch', 'Pod'];

const inContainers = (...path: Path): Path[] => ['initContainers', 'containers'].map((list) => [list, '*', ...path]);

/** Where a pod spec names each kind. */
const USES: Readonly<Record<string, readonly Path[]>> = {
  ConfigMap: [
    ...inContainers('env', '*', 'valueFrom', 'configMapKeyRef', 'name'),
    ...inContainers('envFrom', '*', 'configMapRef', 'name'),
    ['volumes', '*', 'configMap', 'name'],
    ['volumes', '*', 'projected', 'sources', '*', 'configMap', 'name'],
  ],
  Secret: [
    ...inContainers('env', '*', 'valueFrom', 'secretKeyRef', 'name'),
    ...inContainers('envFrom', '*', 'secretRef', 'name'),
    ['volumes', '*', 'secret', 'secretName'],
    ['volumes', '*', 'projected', 'sources', '*', 'secret', 'name'],
  ],
};

const hashes = new RecentCache<KubeObject, string>();

export const configHash = defineTrait({
  type: 'configHash',
  description: `Restarts pods when a ConfigMap or Secret of the workload that they use changes, through the annotation ${ANNOTATION}. It runs after all other traits.`,
  appliesTo: 'Objects with a pod template, but for Jobs and Pods, which cannot be changed.',
  schema: shape.object('', {}),
  example: {},
  last: true,
  suits: (object, _properties, context) =>
    podTemplateOf(object, context) !== undefined && !UNCHANGEABLE.includes(groupKindOf(object)),
  apply(object, _properties, context) {
    const used = usedBy(podSpecOf(object, context));
    if (used.size === 0) return object;
    const namespace = namespaceOf(object);
    const found = [...used]
      .flatMap((reference) => objectsNamed(context.objects, reference))
      .filter((each) => namespaceOf(each) === namespace)
      .map(hashOf);
    if (found.length === 0) return object;
    const template = context.kinds.of(object)?.podTemplate ?? [];
    return setIn(object, [...template, 'metadata', 'annotations', ANNOTATION], shortHash(found.sort().join('\n')));
  },
});

function usedBy(spec: Json | undefined): Set<string> {
  return new Set(
    Object.entries(USES).flatMap(([kind, patterns]) =>
      patterns.flatMap((pattern) => pathsMatching(spec, pattern)).map((path) => `${kind}/${stringAt(spec, ...path)}`),
    ),
  );
}

/** Hashes only the data, so that a new label restarts nothing. For a SOPS Secret that is the ciphertext. */
function hashOf(config: KubeObject): string {
  const { kind, metadata, data = null, binaryData = null, stringData = null } = config;
  return getOrCreate(hashes, config, () =>
    shortHash(canonicalJson([kind, metadata.name, data, binaryData, stringData])),
  );
}
