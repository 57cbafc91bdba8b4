import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, mapChildren, objectAt, type StringMap, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { checkShape } from '../../../core/model/check.js';
import type { Declared } from '../../../core/model/fleet.js';
import { at, fileAndLine } from '../../../core/origin.js';
import { shape } from '../../../core/shape.js';
import { suggest } from '../../../core/words.js';

const schema = shape.object('', {
  apiVersion: shape.enum('', ['v1']),
  kind: shape.string(''),
  metadata: { type: 'object', properties: { name: shape.string('') }, required: ['name'] },
  data: shape.stringMap(''),
  binaryData: shape.stringMap(''),
  immutable: shape.boolean(''),
});

/** Whether this is a ConfigMap that holds the properties of the cluster that it is named after. */
export function isProperties(value: Json): boolean {
  return (
    stringAt(value, 'kind') === 'ConfigMap' && stringAt(value, 'metadata', 'namespace') === 'customization-properties'
  );
}

/** Lays each ConfigMap over its Cluster's own properties. */
export function addProperties(
  declared: readonly Declared[],
  configMaps: readonly Document[],
  diagnostics: Diagnostics,
): readonly Declared[] {
  if (configMaps.length === 0) return declared;
  const clusters = new Set(declared.flatMap(({ kind, name }) => (kind === 'Cluster' ? name : [])));
  const byCluster = new Map<string, Document>();
  for (const document of configMaps) {
    const name = stringAt(document.value, 'metadata', 'name') ?? '';
    if (!checkShape(schema, document.value, document.origin, `ConfigMap ${name}`.trim(), diagnostics)) continue;
    const origin = at(document.origin, 'metadata', 'name');
    const first = byCluster.get(name);
    if (first) {
      const message = `the properties of cluster ${name} are already given at ${fileAndLine(first.origin)}`;
      diagnostics.error(origin, message, 'Merge the two ConfigMaps.');
    } else if (clusters.has(name)) byCluster.set(name, document);
    else {
      const remedy = suggest(name, clusters, 'Add a Cluster of that name, or remove this ConfigMap.');
      diagnostics.warning(origin, `these properties are for "${name}", which is no cluster`, remedy, {
        absentFrom: 'clusters',
      });
    }
  }
  return declared.map((each) => {
    const configMap = each.kind === 'Cluster' ? byCluster.get(each.name) : undefined;
    if (configMap === undefined) return each;
    const properties = { ...objectAt(each.spec, 'properties'), ...entriesOf(configMap.value) };
    return { ...each, spec: { ...each.spec, properties } };
  });
}

function entriesOf(configMap: Json): StringMap {
  const { data, binaryData = {} } = configMap as { data?: StringMap; binaryData?: StringMap };
  const decoded = mapChildren(binaryData, (value) => Buffer.from(value as string, 'base64').toString());
  return { ...(decoded as StringMap), ...data };
}
