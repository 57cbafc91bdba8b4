import type { Ajv, ValidateFunction } from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import { getOrCreate } from '../collections.js';
import type { Diagnostics } from '../diagnostics.js';
import { canonicalJson, type Json, type JsonList, type JsonObject, mapChildren } from '../json.js';
import { at, type Origin } from '../origin.js';
import { lazyPackage } from '../packages.js';
import { compileRegex, type Regex } from '../regex.js';
import type { Shape } from '../shape.js';
import { explainErrors } from './json-schema/explain.js';
import { libraryFormats, schemaOfSchemas } from './json-schema/meta.js';
import { ownFormats, surelyFits } from './json-schema/quick-check.js';
import { checkReferences } from './json-schema/references.js';

export { withDefaults } from './json-schema/defaults.js';

const validators = new WeakMap<JsonObject, ValidateFunction>();
const library = lazyPackage<{ Ajv: typeof Ajv }>('ajv');
const formatsPlugin = lazyPackage<FormatsPlugin>('ajv-formats');

let shared: Ajv | undefined;

/** Checks a value against a JSON Schema, and reports each error at its field. `what` names the value. */
export function checkShape(
  schema: JsonObject,
  value: Json,
  origin: Origin,
  what: string,
  diagnostics: Diagnostics,
): boolean {
  if (surelyFits(schema, value)) return true;
  const validate = validatorOf(schema);
  if (validate(withoutBigints(value))) return true;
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
  if (surelyFits(schema, value)) return undefined;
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

function validatorOf(schema: JsonObject): ValidateFunction {
  return getOrCreate(validators, schema, () => {
    const plain = withoutBigints(schema) as JsonObject;
    shared ??= createAjv();
    if (shared.formats.uri === undefined && JSON.stringify(plain).includes('"format":"')) {
      formatsPlugin()(shared, [...libraryFormats]);
    }
    return shared.compile(plain);
  });
}

/** Most validators run a few times, so compiling quickly matters more than running quickly. */
function createAjv(): Ajv {
  const ajv = new (library().Ajv)({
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
    formats: ownFormats,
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
