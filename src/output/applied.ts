import { posix } from 'node:path';
import { getOrCreate, RecentCache, unique } from '../core/collections.js';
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
 * Gives a unit's objects, to be compared with a cluster's. Where Flux fills variables, they are filled here too, and a
 * field that needs one of the cluster's is marked as ignored.
 */
export function appliedObjects(
  output: Output,
  diagnostics: Diagnostics,
): (cluster: string, unit: string) => StoredObject[] {
  const known = new RecentCache<string, Map<string, StringMap>>(64);
  return (cluster, unit) => {
    const objects = output.allObjects(cluster, unit, diagnostics);
    const variables = getOrCreate(known, cluster, () => variablesByUnit(output, cluster)).get(unit);
    return variables ? objects.map((stored) => filled(stored, variables)) : objects;
  };
}

/** The values that Flux is given for each of a cluster's units. */
export function variablesByUnit(output: Output, cluster: string): Map<string, StringMap> {
  const specs = output
    .documents(cluster, FLUX_UNIT)
    .filter((text) => text.includes('\n  postBuild:'))
    .map((text) => objectAt(output.parse(text)?.object, 'spec'));
  return new Map(
    specs.map((spec) => [
      posix.basename(stringAt(spec, 'path') ?? ''),
      (objectAt(spec, 'postBuild', 'substitute') ?? {}) as StringMap,
    ]),
  );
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
