import { unique } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { formatPath, objectAt, type Path, type StringMap, stringAt } from '../core/json.js';
import { annotate, IGNORED_ANNOTATION, ignoredFields } from '../core/kube/marks.js';
import { isKubeObject, keyOf } from '../core/kube/object.js';
import { fillKnownFields, variablesIn } from '../core/kube/substitute.js';
import { FLUX_UNIT } from './layout.js';
import type { Output, StoredObject } from './output.js';

/** The fields by which an item of a list is found again. */
const LIST_KEY = /^(name|port|containerPort|protocol|mountPath|devicePath|ip|topologyKey|type)$/;

/**
 * A unit's objects, to be compared with a cluster's. Where Flux fills variables, they are filled here too, and a field
 * that needs one of the cluster's is marked as ignored.
 */
export function appliedObjects(
  output: Output,
  cluster: string,
  unit: string,
  diagnostics: Diagnostics,
): StoredObject[] {
  const objects = output.allObjects(cluster, unit, diagnostics);
  const [postBuild] = output
    .documents(cluster, FLUX_UNIT)
    .filter((text) => text.includes('\n  postBuild:'))
    .map((text) => objectAt(output.parse(text)?.object, 'spec'))
    .filter((spec) => stringAt(spec, 'path')?.endsWith(`/${cluster}/${unit}`))
    .map((spec) => objectAt(spec, 'postBuild'));
  if (postBuild === undefined) return objects;
  const variables = (objectAt(postBuild, 'substitute') ?? {}) as StringMap;
  return objects.map((stored) => filled(stored, variables));
}

function filled(stored: StoredObject, variables: StringMap): StoredObject {
  const unknown = variablesIn(stored.object).filter(({ names }) =>
    names.some((name) => !Object.hasOwn(variables, name)),
  );
  const object = fillKnownFields(stored.object, variables);
  if (!isKubeObject(object) || (object === stored.object && unknown.length === 0)) return stored;
  const fields = unknown.map(({ path, isKey }): Path => {
    const findsItem = typeof path.at(-2) === 'number' && LIST_KEY.test(`${path.at(-1)}`);
    return isKey || findsItem ? path.slice(0, -1) : path;
  });
  const ignored = [...ignoredFields(object), ...fields, ['metadata', 'annotations', IGNORED_ANNOTATION]];
  const marked = annotate(object, IGNORED_ANNOTATION, unique(ignored.map(formatPath)).join('\n'));
  return { ...stored, object: fields.length > 0 ? marked : object, key: keyOf(object) };
}
