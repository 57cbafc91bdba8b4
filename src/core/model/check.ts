import { createRequire } from 'node:module';
import type { Ajv, ValidateFunction } from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import { getOrCreate } from '../collections.js';
import type { Diagnostics } from '../diagnostics.js';
import { parseDuration } from '../duration.js';
import { canonicalJson, isObject, type Json, type JsonList, type JsonObject, mapChildren } from '../json.js';
import { at, type Origin } from '../origin.js';
import { compileRegex, type Regex } from '../regex.js';
import type { Shape } from '../shape.js';
import { TIMESTAMP } from '../time.js';
import { explainErrors } from './json-schema/explain.js';
import { libraryFormats, schemaOfSchemas } from './json-schema/meta.js';
import { checkReferences } from './json-schema/references.js';

export { withDefaults } from './json-schema/defaults.js';

const validators = new WeakMap<JsonObject, ValidateFunction>();
const parted = new WeakMap<JsonObject, JsonObject>();
/** Our keyword for a schema that is compiled when a value first reaches it. */
const PART = 'x-fanfold-part';
const require = createRequire(import.meta.url);

let shared: Ajv | undefined;

/** Checks a value against a JSON Schema, and reports each error at its field. `what` names the value. */
export function checkShape(
  schema: JsonObject,
  value: Json,
  origin: Origin,
  what: string,
  diagnostics: Diagnostics,
): boolean {
  const plain = withoutBigints(value);
  if (validatorOf(inParts(schema))(plain)) return true;
  // Only the whole schema gives errors that lead to their fields.
  const validate = validatorOf(schema);
  validate(plain);
  for (const { path, message, remedy } of explainErrors(validate.errors ?? [], value)) {
    diagnostics.error(at(origin, ...path), `${what}: ${message}`, remedy);
  }
  return false;
}

/** The same check without diagnostics, for a file that Fanfold stored. */
export function fits<T>(schema: Shape<T>, value: Json | undefined): value is T & Json {
  return firstMisfit(schema, value) === undefined;
}

/** The path of the first field that is missing or does not fit. */
export function firstMisfit(schema: JsonObject, value: Json | undefined): string[] | undefined {
  const validate = validatorOf(schema);
  if (validate(value)) return undefined;
  const { instancePath = '', params } = validate.errors?.[0] ?? {};
  const path = instancePath.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return [...path.slice(1), ...(params?.missingProperty ? [String(params.missingProperty)] : [])];
}

/** Whether a user's JSON Schema is one that `checkShape` and `withDefaults` can take. */
export function checkSchema(schema: JsonObject, origin: Origin, diagnostics: Diagnostics): boolean {
  if (!checkShape(schemaOfSchemas, schema, origin, 'the schema', diagnostics)) return false;
  if (!checkReferences(schema, origin, diagnostics)) return false;
  try {
    validatorOf(schema);
    return true;
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    diagnostics.error(origin, `the schema cannot be used: ${cause}`, 'Correct it; it is read as JSON Schema draft 7.');
    return false;
  }
}

/** A schema that accepts the same values. Compiling is slow, and a fleet leaves out most of the large fields. */
function inParts(schema: JsonObject): JsonObject {
  const split = (field: Json): Json => (canonicalJson(field).includes('"properties":') ? { [PART]: field } : field);
  return getOrCreate(parted, schema, () =>
    !isObject(schema.properties) || canonicalJson(schema).includes('"$ref":')
      ? schema
      : { ...schema, properties: mapChildren(schema.properties, split) },
  );
}

function validatorOf(schema: JsonObject): ValidateFunction {
  return getOrCreate(validators, schema, () => {
    const plain = withoutBigints(schema) as JsonObject;
    shared ??= createAjv();
    if (shared.formats.uri === undefined && JSON.stringify(plain).includes('"format":"')) {
      (require('ajv-formats') as FormatsPlugin)(shared, [...libraryFormats]);
    }
    return shared.compile(plain);
  });
}

/** Most validators run a few times, so compiling quickly matters more than running quickly. */
function createAjv(): Ajv {
  const library = require('ajv') as { Ajv: typeof Ajv };
  const ajv = new library.Ajv({
    allErrors: true,
    verbose: true,
    ownProperties: true,
    strict: false,
    strictNumbers: true,
    meta: false,
    validateSchema: false,
    addUsedSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false, regExp: Object.assign(linearRegex, { code: 'linearRegex' }) },
    formats: {
      duration: (text) => parseDuration(text) !== undefined,
      timestamp: (text) => TIMESTAMP.test(text) && !Number.isNaN(Date.parse(text)),
      regex: (text) => compileRegex(text) !== undefined,
      byte: (text) => Buffer.from(text, 'base64').toString('base64') === text,
    },
  });
  ajv.addKeyword({
    keyword: PART,
    errors: false,
    validate: (part: JsonObject, value: Json) => validatorOf(inParts(part))(value),
  });
  // ajv's own uniqueItems takes quadratic time, and fails on a key named "toString".
  return ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    validate: (isAsked: boolean, items: JsonList) =>
      !isAsked || new Set(items.map(canonicalJson)).size === items.length,
  });
}

function linearRegex(pattern: string): Regex {
  const regex = compileRegex(pattern);
  if (regex === undefined) throw new Error(`${pattern} is not a regular expression in RE2's syntax`);
  return regex;
}

/** ajv does not support bigint. Rounding is harmless here, since the result is still an integer. */
function withoutBigints(value: Json): Json {
  if (!hasBigint(value)) return value;
  return typeof value === 'bigint' ? Number(value) : mapChildren(value, withoutBigints);
}

function hasBigint(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).some(hasBigint) : typeof value === 'bigint';
}
