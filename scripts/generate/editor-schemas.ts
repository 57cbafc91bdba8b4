import { isObject, type Json, type JsonObject, mergeDeep } from '../../src/core/json.js';
import { API_VERSION } from '../../src/core/model/kinds/kind.js';
import { traitUseShape } from '../../src/core/model/kinds/trait-policy.js';
import { settingsShape } from '../../src/core/model/settings.js';
import type { Description, KindDescription, TraitDescription } from '../../src/views/describe/description.js';

const $schema = 'http://json-schema.org/draft-07/schema#';
const reference = (name: string): JsonObject => ({ $ref: `#/definitions/${name}` });
const when = (field: string, value: string): JsonObject => ({
  properties: { [field]: { const: value } },
  required: [field],
});

/** The JSON Schemas that editors complete our files from, by file name. Each stands alone. */
export function editorSchemas({ kinds, traits }: Description): Record<string, JsonObject> {
  const definitions = {
    expression: { type: 'string', pattern: '\\$\\{\\{', description: 'An expression, as in ${{ cluster.name }}.' },
    traitUse: traitUse(traits),
  };
  const ofKind = ({ name, schema }: KindDescription): [string, JsonObject] => {
    const linked = linkTraitUses(schema);
    const usesTraits = JSON.stringify(linked) !== JSON.stringify(schema);
    return [`${name}.json`, { $schema, title: name, ...linked, ...(usesTraits && { definitions }) }];
  };
  return {
    ...Object.fromEntries(kinds.map(ofKind)),
    'fanfold.json': {
      $schema,
      title: 'Fanfold',
      description: `Any document of ${API_VERSION}. Other documents pass.`,
      if: { type: 'object', ...when('apiVersion', API_VERSION) },
      then: {
        properties: { kind: { enum: kinds.map(({ name }) => name) } },
        required: ['kind'],
        allOf: kinds.map(({ name }) => ({ if: when('kind', name), then: reference(name) })),
      },
      definitions: {
        ...Object.fromEntries(kinds.map(({ name, schema }) => [name, linkTraitUses(schema)])),
        ...definitions,
      },
    },
    'settings.json': { $schema, title: 'Fanfold settings', ...settingsShape },
  };
}

/** Any other type passes with any properties, because a fleet may define its own. */
function traitUse(traits: readonly TraitDescription[]): JsonObject {
  return mergeDeep(traitUseShape, {
    properties: { type: { examples: traits.map(({ name }) => name) } },
    allOf: traits.map(({ name, schema }) => ({
      if: when('type', name),
      then: { properties: { properties: mapSubschemas(schema, orExpression) } },
    })),
  });
}

function linkTraitUses(schema: JsonObject): JsonObject {
  return schema === traitUseShape ? reference('traitUse') : mapSubschemas(schema, linkTraitUses);
}

/** A build checks properties after their expressions are filled in; an editor sees them before. */
function orExpression(schema: JsonObject): JsonObject {
  const { description, ...rules } = mapSubschemas(schema, orExpression);
  const takesAnyString =
    Object.keys(rules).every((keyword) => keyword === 'type') && [rules.type ?? 'string'].flat().includes('string');
  return takesAnyString ? schema : { description, anyOf: [rules, reference('expression')] };
}

function mapSubschemas(schema: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  const one = (value: Json | undefined): Json | undefined => (isObject(value) ? change(value) : value);
  const entries = Object.entries(schema).map(([keyword, value]): [string, Json | undefined] => {
    if (keyword === 'items' || keyword === 'additionalProperties') return [keyword, one(value)];
    if (keyword !== 'properties' || !isObject(value)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, field]) => [name, one(field)]))];
  });
  return Object.fromEntries(entries);
}
