import { parseDuration } from '../../duration.js';
import { isList, isObject, type Json, type JsonObject, own } from '../../json.js';
import { compileRegex } from '../../regex.js';
import { TIMESTAMP } from '../../time.js';

/** The formats that are ours, and not from ajv-formats. */
export const ownFormats: Readonly<Record<string, (text: string) => boolean>> = {
  duration: (text) => parseDuration(text) !== undefined,
  timestamp: (text) => TIMESTAMP.test(text) && !Number.isNaN(Date.parse(text)),
  regex: (text) => compileRegex(text) !== undefined,
  // For the state's hashes. A pattern would have every build load the library for regular expressions.
  'fanfold-id': (text) => /^[0-9a-f]{8}$/.test(text),
  'fanfold-name': (text) => /^[0-9a-f]{16}$/.test(text),
  'fanfold-version': (text) => /^[0-9a-f]{12}\/[0-9a-f]{12}$/.test(text),
  byte: (text) => Buffer.from(text, 'base64').toString('base64') === text,
};

/**
 * Whether the value surely fits, by the keywords that our own shapes use. Walking a schema takes far less time than
 * loading ajv and compiling it. `false` means only that ajv must decide.
 */
export function surelyFits(schema: Json | undefined, value: Json | undefined): boolean {
  if (!isObject(schema) || value === undefined || typeof value === 'bigint') return schema === true;
  for (const keyword in schema) if (!holds(keyword, schema, value)) return false;
  return true;
}

function holds(keyword: string, schema: JsonObject, value: Json): boolean {
  const asked = schema[keyword];
  switch (keyword) {
    case 'description':
    case 'default':
      return true;
    case 'type':
      return isList(asked) ? asked.some((type) => hasType(type, value)) : hasType(asked, value);
    case 'const':
      return value === asked;
    case 'enum':
      return isList(asked) && asked.includes(value);
    case 'anyOf':
      return isList(asked) && asked.some((branch) => surelyFits(branch, value));
    case 'minimum':
      return typeof value !== 'number' || value >= Number(asked);
    case 'maximum':
      return typeof value !== 'number' || value <= Number(asked);
    case 'minLength':
      return typeof value !== 'string' || [...value].length >= Number(asked);
    case 'maxLength':
      return typeof value !== 'string' || value.length <= Number(asked);
    case 'pattern':
      return typeof value !== 'string' || compileRegex(asked as string)?.test(value) === true;
    case 'format':
      return typeof value === 'string' && own(ownFormats, asked as string)?.(value) === true;
    case 'items':
      return !isList(value) || value.every((item) => surelyFits(asked, item));
    case 'minItems':
      return !isList(value) || value.length >= Number(asked);
    case 'maxItems':
      return !isList(value) || value.length <= Number(asked);
    case 'required':
      return !isObject(value) || (isList(asked) && asked.every((key) => own(value, key as string) !== undefined));
    case 'properties':
      return everyField(value, (key, field) => !isListed(schema, key) || surelyFits((asked as JsonObject)[key], field));
    case 'additionalProperties':
      return everyField(value, (key, field) => isListed(schema, key) || surelyFits(asked, field));
    default:
      return false;
  }
}

function hasType(type: Json | undefined, value: Json): boolean {
  if (typeof value === 'number')
    return type === 'integer' ? Number.isInteger(value) : type === 'number' && Number.isFinite(value);
  return type === (value === null ? 'null' : isList(value) ? 'array' : typeof value);
}

function isListed({ properties }: JsonObject, key: string): boolean {
  return isObject(properties) && key !== '__proto__' && Object.hasOwn(properties, key);
}

function everyField(value: Json, test: (key: string, field: Json | undefined) => boolean): boolean {
  return !isObject(value) || Object.keys(value).every((key) => test(key, value[key]));
}
