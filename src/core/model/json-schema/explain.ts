import type { DefinedError, ErrorObject } from 'ajv';
import { groupBy } from '../../collections.js';
import {
  canonicalJson,
  formatPath,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  type Path,
  stringAt,
} from '../../json.js';
import type { SchemaProblem } from '../../kube/schemas/problem.js';
import { count, listSome, nearest, suggest } from '../../words.js';
import { describeTypes, describeValue, typeRemedy, typesOf } from './types.js';

/** The value that an error is about. */
interface Field {
  readonly path: Path;
  readonly name: string;
  readonly value: Json | undefined;
  readonly schema: JsonObject;
}

/**
 * ajv's errors in plain words, one for each mistake. The only value ever quoted is a short word that is not in an enum.
 */
export function explainErrors(errors: readonly ErrorObject[], root: Json): SchemaProblem[] {
  return rootCauses(errors as DefinedError[]).map((error) => {
    const path = pathOf(error.instancePath, root);
    const schema = isObject(error.parentSchema) ? error.parentSchema : {};
    const { propertyName: key } = error;
    if (key === undefined)
      return explain(error, { path, name: formatPath(path) || 'it', value: getIn(root, path), schema });
    return explain(error, { path: [...path, key], name: `the key "${key}"${within(path)}`, value: key, schema });
  });
}

/**
 * Drops errors that follow from another: those in a choice's branches, and further ones on a value of the wrong type.
 */
function rootCauses(errors: readonly DefinedError[]): DefinedError[] {
  const mistyped = new Set(errors.filter(({ keyword }) => keyword === 'type').map(({ instancePath }) => instancePath));
  const choices = groupBy(errors.filter(isChoice), ({ instancePath }) => instancePath);
  const direct = errors.filter((error) => !isFromBranch(error, choices));
  return direct.filter((error) => {
    if (error.keyword === 'if' || error.keyword === 'propertyNames') return false;
    if (error.keyword === 'required') return !isMisspelt(error.params.missingProperty, error);
    return error.keyword === 'type' || isChoice(error) || !mistyped.has(error.instancePath);
  });
}

/**
 * ajv does not say which branch led to a `$ref`. So if a choice has one, all errors inside its value count as its own.
 */
function isFromBranch(error: DefinedError, choices: ReadonlyMap<string, readonly DefinedError[]>): boolean {
  const steps = error.instancePath.split('/');
  return steps.some((_, depth) => {
    const choice = choices.get(steps.slice(0, depth + 1).join('/'))?.at(-1);
    if (choice === undefined || choice === error) return false;
    return error.schemaPath.startsWith(`${choice.schemaPath}/`) || JSON.stringify(choice.schema).includes('"$ref"');
  });
}

function isChoice({ keyword }: DefinedError): boolean {
  return keyword === 'anyOf' || keyword === 'oneOf' || keyword === 'contains';
}

/** Whether an unknown field's own error already suggests this missing one. */
function isMisspelt(missing: string, { data, parentSchema }: DefinedError): boolean {
  if (!isObject(data) || !isObject(parentSchema) || parentSchema.additionalProperties !== false) return false;
  const known = fieldsOf(parentSchema);
  return Object.keys(data).some((key) => !known.includes(key) && nearest(key, known) === missing);
}

function fieldsOf(schema: JsonObject): string[] {
  return Object.keys(objectAt(schema, 'properties') ?? {});
}

function pathOf(pointer: string, root: Json): Path {
  const path: (string | number)[] = [];
  for (const token of pointer.split('/').slice(1)) {
    path.push(isList(getIn(root, path)) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return path;
}

function within(path: Path): string {
  return path.length === 0 ? '' : ` in ${formatPath(path)}`;
}

function explain(error: DefinedError, field: Field): SchemaProblem {
  const { path, name, schema } = field;
  const remedy = stringAt(schema, 'description') ?? 'Change it to fit.';
  const must = (rule: string): SchemaProblem => ({ path, message: `${name} must ${rule}`, remedy });
  switch (error.keyword) {
    case 'additionalProperties':
      return unknownField(error.params.additionalProperty, field);
    case 'required':
    case 'dependencies':
      return missingField(error.params.missingProperty, field);
    case 'type':
      return wrongType(field);
    case 'enum':
      return notListed(listAt(schema, 'enum'), field);
    case 'const':
      return notListed([schema.const ?? null], field);
    case 'pattern':
      return {
        path,
        message: `${name} is not in the right form`,
        remedy: stringAt(schema, 'description') ?? `Make it match ${error.params.pattern}.`,
      };
    case 'format':
      return must(`be ${own(formats, error.params.format) ?? `in the format ${error.params.format}`}`);
    case 'minimum':
    case 'maximum':
    case 'exclusiveMinimum':
    case 'exclusiveMaximum':
      return must(`be ${comparisons[error.params.comparison]} ${error.params.limit}`);
    case 'minLength':
    case 'maxLength':
      return must(sizeRule(error.keyword, error.params.limit, 'character'));
    case 'minItems':
    case 'maxItems':
      return must(sizeRule(error.keyword, error.params.limit, 'item'));
    case 'minProperties':
    case 'maxProperties':
      return must(sizeRule(error.keyword, error.params.limit, 'field'));
    case 'uniqueItems':
      return { ...must('not hold an item twice'), remedy: 'Remove the repeated one.' };
    case 'anyOf':
    case 'oneOf':
      return must(choiceRule(error.keyword, schema));
    case 'not':
    case 'false schema':
      return { path, message: `${name} is not allowed as it is`, remedy };
    default:
      return must(error.message?.replace(/^must /, '') ?? 'fit its schema');
  }
}

const comparisons = { '>=': 'at least', '<=': 'at most', '>': 'above', '<': 'below' };
const formats = {
  duration: 'a duration, such as 30s or 1h30m',
  regex: "a regular expression in RE2's syntax, which has no lookahead and no backreferences",
  byte: 'base64',
};

function sizeRule(keyword: string, limit: number, unit: string): string {
  if (keyword.startsWith('max')) return `have at most ${count(limit, unit)}`;
  return limit === 1 ? 'not be empty' : `have at least ${count(limit, unit)}`;
}

function choiceRule(keyword: 'anyOf' | 'oneOf', schema: JsonObject): string {
  const branches = listAt(schema, keyword);
  const only = (name: string): boolean => branches.every((each) => isObject(each) && Object.keys(each).join() === name);
  const amount = keyword === 'oneOf' ? 'exactly one' : 'at least one';
  if (only('type')) return `be ${describeTypes(branches.flatMap(typesOf))}`;
  if (!only('required')) return `fit ${amount} of its ${count(branches.length, 'allowed form')}`;
  return `have ${amount} of ${branches.map((each) => listAt(each, 'required').map(word).join(' with ')).join(', ')}`;
}

function unknownField(key: string, { path, schema }: Field): SchemaProblem {
  const known = fieldsOf(schema);
  const listed = known.length === 0 ? 'Remove it: no fields belong here.' : `Known here: ${listSome(known, 24)}.`;
  const home = likelyParent(key, schema);
  const remedy = home === undefined ? suggest(key, known, listed) : `Does it belong under "${home}"? ${listed}`;
  return { path: [...path, key], message: `unknown field "${key}"${within(path)}`, remedy };
}

/** The field that an unknown one was probably meant to be inside. In a selector, a stray key is most often a label. */
function likelyParent(key: string, schema: JsonObject): string | undefined {
  const known = fieldsOf(schema);
  const parent = known.find((name) => objectAt(schema, 'properties', name, 'properties', key) !== undefined);
  const isLabel = known.includes('matchLabels') && key !== 'apiVersion' && nearest(key, known) === undefined;
  return parent ?? (isLabel ? 'matchLabels' : undefined);
}

function missingField(key: string, { path, schema }: Field): SchemaProblem {
  const description = stringAt(schema, 'properties', key, 'description');
  return { path, message: `${formatPath([...path, key])} is missing`, remedy: `Add it. ${description ?? ''}`.trim() };
}

function wrongType({ path, name, value, schema }: Field): SchemaProblem {
  const types = typesOf(schema);
  const message = `${name} must be ${describeTypes(types)}, but is ${describeValue(value)}`;
  return { path, message, remedy: typeRemedy(types, value) ?? stringAt(schema, 'description') ?? 'Change it to fit.' };
}

function notListed(allowed: readonly Json[], { path, name, value }: Field): SchemaProblem {
  const words = allowed.map(word);
  const choices = words.length === 1 ? `It must be ${words[0]}.` : `Use one of ${words.join(', ')}.`;
  // Quote only a short plain word or a near miss. Anything else could be a secret in the wrong place.
  const isWord =
    typeof value === 'string' && (/^[A-Za-z][a-z]{0,11}$/.test(value) || nearest(value, words) !== undefined);
  if (!isWord) return { path, message: `${name} has a value that is not allowed`, remedy: choices };
  const remedy = words.length === 1 ? choices : suggest(value, words, choices);
  return { path, message: `${name} cannot be "${value}"`, remedy };
}

function word(value: Json): string {
  return typeof value === 'string' && value !== '' ? value : canonicalJson(value);
}
