// The commonest reasons for which an API server refuses a CRD's schema.
import { getIn, isList, isObject, type Json, type JsonObject, keysOf, listAt, own, type Path } from '../../../json.js';
import { compileRegex } from '../../../regex.js';
import { hasType } from '../types.js';
import { below, type Check, type Context, type Faults, type Form, fault, faultsOf } from './check.js';
import { choice, text } from './forms.js';

const LIST_TYPE = 'x-kubernetes-list-type';
const MAP_KEYS = 'x-kubernetes-list-map-keys';
const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';

type Keyword = (value: Json, context: Context, schema: JsonObject) => Faults;

const ofType =
  (type: string, name: string): Form =>
  (value) =>
    !hasType(value, type) && fault('', `must be ${name}`, `Write ${name}.`);
const [aString, aNumber, aList] = [
  ofType('string', 'a string'),
  ofType('number', 'a number'),
  ofType('array', 'a list'),
];
const onlyFor =
  (type: string, form: Form): Keyword =>
  (value, context, schema) =>
    schema.type === type ? form(value, context) : fault('', `is only for the type ${type}`, 'Remove it.');
const unsupported: Form = (value) =>
  (typeof value === 'object' ? keysOf(value).length : value) && fault('', 'cannot be used in a CRD', 'Remove it.');
const schemaType = choice('object array string integer number boolean');

/** To compile every pattern would be slow, and these are the constructs that Go lacks. */
const pattern = text(
  "a pattern in Go's syntax",
  'Do without lookaround and backreferences.',
  (source) => !/\(\?<?[=!]|\\[1-9]/.test(source) || compileRegex(source) !== undefined,
);

const keysAreSet: Keyword = (keys, _, { items }) =>
  faultsOf(
    listAt(keys),
    (key, index) =>
      !(
        typeof key === 'string' &&
        getIn(items, ['properties', key]) &&
        (listAt(items, 'required').includes(key) || getIn(items, ['properties', key, 'default']) !== undefined)
      ) &&
      fault([index], 'must be a field of the items that is required or has a default', 'Add it to their "required".'),
  );

const untyped: Form = (choices) =>
  faultsOf(
    listAt(choices),
    (each, index) =>
      getIn(each, ['type']) && fault([index, 'type'], 'cannot be set here', 'Set the type beside the list.'),
  );

const ROWS: Readonly<Record<string, Keyword>> = {
  '$ref $schema id definitions dependencies patternProperties uniqueItems': unsupported,
  'description title format': aString,
  'minimum maximum minLength maxLength minItems maxItems minProperties maxProperties multipleOf': aNumber,
  'enum required': aList,
  'allOf anyOf oneOf': (value, context, schema) => !schema['x-kubernetes-int-or-string'] && untyped(value, context),
  type: (value, context) => aString(value, context) || (value && schemaType(value, context)),
  pattern: (value, context) => aString(value, context) || pattern(value, context),
  default: (value, _, { type }) =>
    typeof type === 'string' &&
    !hasType(value, type) &&
    fault('', 'is not of the type beside it', 'Change one of the two.'),
  properties: (fields, context) =>
    faultsOf(keysOf(fields), (name) => nested(getIn(fields, [name]) ?? {}, context, [name])),
  items: (items, context) => nested(items, context, []),
  additionalProperties: (values, context, { properties }) =>
    values !== true && keysOf(properties).length > 0
      ? fault('', 'cannot be set beside properties', 'Remove one of the two.')
      : isObject(values) && structural(values, context),
  [KEEPS_UNKNOWN]: (value) => value === false && fault('', 'cannot be false', 'Remove it.'),
  [LIST_TYPE]: onlyFor('array', choice('atomic set map')),
  [MAP_KEYS]: keysAreSet,
  'x-kubernetes-map-type': onlyFor('object', choice('atomic granular')),
};
const KEYWORDS = Object.fromEntries(
  Object.entries(ROWS).flatMap(([names, check]) => names.split(' ').map((name) => [name, check])),
);

function nested(schema: Json, context: Context, path: Path): Faults {
  return below(
    path,
    isObject(schema) ? structural(schema, context) : fault('', 'must be a schema', 'Write a map with a type.'),
  );
}

export const structural: Check = (schema, context) => {
  const isOpen = schema['x-kubernetes-int-or-string'] || schema[KEEPS_UNKNOWN];
  const missing =
    (!schema.type && !isOpen && 'type') ||
    (schema.type === 'array' && !schema.items && 'items') ||
    (schema[LIST_TYPE] === 'map' && !(isList(schema[MAP_KEYS]) && schema[MAP_KEYS].length > 0) && MAP_KEYS);
  const faults = faultsOf(Object.keys(schema), (name) => {
    const value = schema[name] ?? null;
    return value !== null && below([name], own(KEYWORDS, name)?.(value, context, schema));
  });
  return missing ? [fault([missing], 'is required', 'Add it.'), faults] : faults;
};
