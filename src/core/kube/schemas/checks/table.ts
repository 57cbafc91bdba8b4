// What the API server checks in code, beyond ../rules.ts. Release 0.1.0 checked none of it.
import { getOrCreate } from '../../../collections.js';
import { filterFields, getIn, isList, isObject, type Json, type JsonObject } from '../../../json.js';
import type { SchemaNode } from '../node.js';
import type { Fault } from '../problem.js';
import { type Check, type Context, type Faults, fault, faultsOf, flatten, formAt } from './check.js';
import { CONTAINERS } from './containers.js';
import { CONTROLLERS } from './controllers.js';
import { EXTENSIONS } from './extensions.js';
import { NETWORK } from './network.js';
import { PODS } from './pods.js';
import { plainName, SETTINGS } from './settings.js';
import { STORAGE } from './storage.js';

interface Checks {
  /** By the field that they start from. */
  readonly forms: Map<string, Check[]>;
  readonly checks: Check[];
}

const byDefinition = new Map<string, Checks>();
for (const table of [CONTAINERS, PODS, STORAGE, CONTROLLERS, NETWORK, SETTINGS, EXTENSIONS]) {
  for (const [definitions, entries] of Object.entries(table)) {
    for (const definition of definitions.split(' ')) {
      const { forms, checks } = getOrCreate(byDefinition, definition, (): Checks => ({ forms: new Map(), checks: [] }));
      for (const entry of entries) {
        if (typeof entry === 'function') checks.push(entry);
        for (const [fields, form] of Object.entries(typeof entry === 'function' ? {} : entry)) {
          for (const field of fields.split(' '))
            getOrCreate(forms, field.split('.')[0] ?? '', () => []).push(formAt(field, form));
        }
      }
    }
  }
}

export const CHECKED_DEFINITIONS: readonly string[] = [...byDefinition.keys()];

const NONE: readonly Check[] = [];

const isEmpty = (value: Json | undefined): boolean => !value || (isList(value) && value.length === 0);

/** Without the fields that the server reads as absent. */
function asDecoded(object: JsonObject, node: SchemaNode): JsonObject {
  if (!Object.values(object).some(isEmpty)) return object;
  return filterFields(
    object,
    (name, value) => !isEmpty(value) || (value !== null && node.field(name)?.schema['x-keeps-empty']),
  );
}

/** Where the server keeps an empty string, it does not stand for the default. */
function isEmptyChoice(name: string, node: SchemaNode): boolean {
  return name !== 'reclaimPolicy' && node.field(name)?.schema.enum?.includes('') === false;
}

/** No check compares these with another field, and scripts in them are full of `${…}`. */
const FREE_TEXT = /^(annotations|args|command|data|description|env|image|labels|stringData|x-kubernetes-validations)$/;

function holdsVariable(value: Json | undefined): boolean {
  if (isList(value)) return value.some(holdsVariable);
  if (!isObject(value)) return typeof value === 'string' && value.includes('${');
  return Object.keys(value).some((key) => key.includes('${') || (!FREE_TEXT.test(key) && holdsVariable(value[key])));
}

/** The faults of one object of a built-in type. `isReadable` says that its fields are known and of the right types. */
export function serverFaults(
  given: JsonObject,
  node: SchemaNode,
  context: Context,
  isReadable: boolean,
): readonly Fault[] {
  if (node.isMap) return [];
  const object = asDecoded(given, node);
  const found = byDefinition.get(node.schema.$ref ?? '');
  const run = (check: Check): Faults => check(object, context);
  const ofName = context.path.length === 0 && run(plainName);
  const ofFields = faultsOf(Object.keys(object), (name) =>
    object[name] === '' && isEmptyChoice(name, node)
      ? fault([name], 'must not be empty', 'Give it a value, or remove it.')
      : faultsOf(found?.forms.get(name) ?? NONE, run),
  );
  const alone = ofName ? [ofName, ofFields] : ofFields;
  const together = flatten(isReadable && faultsOf(found?.checks ?? NONE, run));
  if (!alone && together.length === 0) return together;
  // Flux may still fill in a variable, and a build warns of one that nothing is known to fill.
  const isFinal = ({ at = [] }: Fault): boolean => !holdsVariable([at, getIn(object, at) ?? null]);
  return [...flatten(alone).filter(isFinal), ...(holdsVariable(object) ? [] : together)];
}
