import { stringify } from 'yaml';
import type { Trait } from '../../compile/render/trait.js';
import { compact, getIn, isList, isObject, type Json, type JsonObject, listAt, numberAt } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';

/** A whole TraitPolicy that uses the trait. */
export function exampleOf({ type, schema, example }: Trait): string {
  const properties = example?.properties ?? sampleOf(schema);
  const hasProperties = isObject(properties) && Object.keys(properties).length > 0;
  const use = compact({ type, target: example?.target, properties: hasProperties ? properties : undefined });
  const policy = {
    apiVersion: API_VERSION,
    kind: 'TraitPolicy',
    metadata: { name: 'example' },
    spec: { traits: [use] },
  };
  return stringify(policy, { compat: 'yaml-1.1', lineWidth: 0, aliasDuplicateObjects: false });
}

/** For a trait without an example: a simple value of the right type, with only the required fields. */
function sampleOf(schema: Json | undefined): Json {
  const given = [['examples', 0], ['default'], ['const'], ['enum', 0]]
    .map((path) => getIn(schema, path))
    .find((value) => value !== undefined);
  if (given !== undefined) return given;
  const type = getIn(schema, ['type']);
  switch (isList(type) ? type[0] : type) {
    case 'object':
      return sampleFields(schema);
    case 'array':
      return Array.from({ length: Math.min(numberAt(schema, 'minItems') ?? 1, 10) }, () =>
        sampleOf(getIn(schema, ['items'])),
      );
    case 'integer':
    case 'number':
      return numberAt(schema, 'minimum') ?? Math.min(1, numberAt(schema, 'maximum') ?? 1);
    case 'boolean':
      return true;
    default:
      return 'example';
  }
}

function sampleFields(schema: Json | undefined): JsonObject {
  const required = listAt(schema, 'required').filter((name) => typeof name === 'string');
  return Object.fromEntries(required.map((name) => [name, sampleOf(getIn(schema, ['properties', name]))]));
}
