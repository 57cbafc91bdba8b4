import type { JsonObject } from '../../json.js';

/** The formats taken from ajv-formats. Its `url` backtracks, and its `duration` and `byte` are not Kubernetes'. */
export const libraryFormats = [
  'date',
  'time',
  'date-time',
  'uri',
  'uri-reference',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uuid',
  'json-pointer',
  'int32',
  'int64',
  'float',
  'double',
  'password',
] as const;

const types = ['string', 'integer', 'number', 'boolean', 'object', 'array', 'null'];
const schema = { $ref: '#/definitions/schema' };
const regex = { type: 'string', format: 'regex' };

/** Keywords by what they hold: one schema, a list of them, or a map of them. */
export const nesting = {
  one: ['items', 'contains', 'additionalProperties', 'propertyNames', 'not', 'if', 'then', 'else'],
  list: ['allOf', 'anyOf', 'oneOf'],
  map: ['properties', 'patternProperties', 'definitions', '$defs'],
};

function each(keywords: readonly string[], value: JsonObject): JsonObject {
  return Object.fromEntries(keywords.map((keyword) => [keyword, value]));
}

/**
 * Validates the JSON Schemas that users write. Unlike the standard one, it refuses unknown keywords, to catch
 * misspellings.
 */
export const schemaOfSchemas: JsonObject = {
  ...schema,
  definitions: {
    schema: {
      type: ['object', 'boolean'],
      additionalProperties: false,
      patternProperties: { '^x-': true },
      properties: {
        type: { if: { type: 'array' }, then: { items: { enum: types }, minItems: 1 }, else: { enum: types } },
        ...each(nesting.one, schema),
        ...each(nesting.list, { type: 'array', items: schema, minItems: 1 }),
        ...each(nesting.map, { type: 'object', additionalProperties: schema }),
        patternProperties: { type: 'object', additionalProperties: schema, propertyNames: regex },
        required: { type: 'array', items: { type: 'string' } },
        dependencies: { type: 'object', additionalProperties: { type: 'array', items: { type: 'string' } } },
        enum: { type: 'array', minItems: 1 },
        examples: { type: 'array' },
        pattern: regex,
        format: { enum: [...libraryFormats, 'duration', 'regex', 'byte'] },
        multipleOf: { type: 'number', exclusiveMinimum: 0 },
        ...each(['default', 'const', 'example'], {}),
        ...each(['description', 'title', '$comment', '$schema', '$ref'], { type: 'string' }),
        ...each(['nullable', 'uniqueItems', 'deprecated', 'readOnly', 'writeOnly'], { type: 'boolean' }),
        ...each(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], { type: 'number' }),
        ...each(['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties'], {
          type: 'integer',
          minimum: 0,
        }),
      },
    },
  },
};
