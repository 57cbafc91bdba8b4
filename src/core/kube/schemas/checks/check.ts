// The words in which the tables of this folder state what the API server checks in code.
import { getOrCreate } from '../../../collections.js';
import { canonicalJson, isList, isObject, type Json, type JsonObject, listAt, type Path } from '../../../json.js';
import { listSome } from '../../../words.js';
import type { Fault } from '../problem.js';

/** Anything false is no fault, so that a check can be written as `condition && fault(…)`. */
export type Faults = Fault | readonly Faults[] | undefined | null | false | '' | 0 | 0n;

export interface Context {
  /** 34 for Kubernetes 1.34. */
  readonly release: number;
  /** The whole object's. */
  readonly kind: string;
  /** The whole object is of one of Kubernetes' own kinds. */
  readonly isBuiltIn: boolean;
  /** From the whole object to the one that is being checked. */
  readonly path: Path;
}

/** Judges one value, and lets pass a value of another type than it expects. */
export type Form = (value: Json, context: Context) => Faults;
/** Judges how an object's fields go together. It runs only if they have the right types. */
export type Check = (object: JsonObject, context: Context) => Faults;
/** A key is one or more fields, with spaces between them, and may reach down: `name subdomain secretRef.name`. */
export type Forms = Readonly<Record<string, Form>>;
/** By the name of a definition in the schemas, or of several with spaces between them. */
export type Table = Readonly<Record<string, readonly (Forms | Check)[]>>;

export const fault = (at: string | Path, says: string, remedy: string): Fault => ({
  at: typeof at === 'string' ? at.split('.').filter(Boolean) : at,
  says,
  remedy,
});

export function flatten(faults: Faults): readonly Fault[] {
  if (!faults) return [];
  return 'says' in faults ? [faults] : faults.flatMap(flatten);
}

/** The faults of some items. Nearly every object has none, and then this makes no list. */
export function faultsOf<T>(items: readonly T[], judge: (item: T, index: number) => Faults): Faults {
  let found: Faults[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const faults = judge(items[index] as T, index);
    if (faults) (found ??= []).push(faults);
  }
  return found;
}

const paths = new Map<string, readonly string[][]>();
const pathsIn = (fields: string): readonly string[][] =>
  getOrCreate(paths, fields, () => fields.split(' ').map((field) => field.split('.')));

/** The faults of a part, as faults of what holds it. */
export function below(steps: Path, faults: Faults): Faults {
  return faults && flatten(faults).map((each) => ({ ...each, at: [...steps, ...(each.at ?? [])] }));
}

/** The walker has removed an object's own empty fields, but not those further down. */
const isSet = (value: Json | undefined): value is Json =>
  value !== undefined && value !== null && !(isList(value) && value.length === 0);

/** Applies a form to each of these fields that is set, and goes into every item of a list on the way. */
export function formAt(fields: string, form: Form): Form {
  const all = pathsIn(fields);
  const visit = (value: Json, names: readonly string[], depth: number, context: Context): Faults => {
    // The server reads a null item as an empty one.
    if (isList(value))
      return faultsOf(value, (item, index) => below([index], visit(item ?? '', names, depth, context)));
    const name = names[depth];
    if (name === undefined) return form(value, context);
    const inner = isObject(value) ? value[name] : undefined;
    const faults = isSet(inner) && (depth === 0 || inner !== '') && visit(inner, names, depth + 1, context);
    return faults && below([name], faults);
  };
  return (value, context) => faultsOf(all, (names) => visit(value, names, 0, context));
}

/** Applies checks to the objects at these fields. */
export const inside = (fields: string, ...checks: Check[]): Check =>
  formAt(fields, (value, context) => isObject(value) && faultsOf(checks, (check) => check(value, context)));

/** Each object at these fields, with the path to it. */
export function objectsAt(object: JsonObject, fields: string): (readonly [JsonObject, Path])[] {
  const found: (readonly [JsonObject, Path])[] = [];
  const path: (string | number)[] = [];
  const visit = (value: Json | undefined, step: string | number, names: readonly string[], depth: number): void => {
    if (typeof value !== 'object' || value === null) return;
    path.push(step);
    const name = names[depth];
    if (isList(value)) for (const [index, item] of value.entries()) visit(item, index, names, depth);
    else if (name === undefined) found.push([value, [...path]]);
    else visit(value[name], name, names, depth + 1);
    path.pop();
  };
  for (const names of pathsIn(fields)) visit(object[names[0] ?? ''], names[0] ?? '', names, 1);
  return found;
}

export const when =
  (test: (object: JsonObject, context: Context) => unknown, ...checks: Check[]): Check =>
  (object, context) =>
    Boolean(test(object, context)) && faultsOf(checks, (check) => check(object, context));

export function needs(fields: string, reason = ''): Check {
  const names = fields.split(' ');
  const says = `is required ${reason}`.trim();
  return (object) =>
    faultsOf(names, (name) => (!isSet(object[name]) || object[name] === '') && fault(name, says, 'Add it.'));
}

export function forbids(fields: string, reason: string): Check {
  const names = fields.split(' ');
  return (object) =>
    faultsOf(names, (name) => isSet(object[name]) && fault(name, `cannot be set ${reason}`, 'Remove it.'));
}

export function needsAny(fields: string): Check {
  const names = fields.split(' ');
  return (object) =>
    !names.some((name) => isSet(object[name])) && fault('', `needs one of ${names.join(', ')}`, 'Add one.');
}

export function atMostOne(fields: string): Check {
  const names = fields.split(' ');
  return (object) => {
    const found = names.filter((name) => isSet(object[name]));
    const remedy = 'Keep just one. In a mergePatch, null removes a field.';
    return found.length > 1 && fault('', `has ${listSome(found)} together`, remedy);
  };
}

export const exactlyOne = (fields: string): Check => when(() => true, needsAny(fields), atMostOne(fields));

/** The fields are allowed only where `field` has this value. */
export const onlyWith = (field: string, value: string, fields: string): Check =>
  when((object) => object[field] !== value, forbids(fields, `unless ${field} is ${value}`));

/** The fields are required where `field` has this value. */
export const neededWith = (field: string, value: string, fields: string): Check =>
  when((object) => object[field] === value, needs(fields, `when ${field} is ${value}`));

export const goesWith = (field: string, value: string, fields: string): Check =>
  when(() => true, onlyWith(field, value, fields), neededWith(field, value, fields));

/** No two of the objects at `fields` have the same `key`, together with the same `others`. */
export function distinct(fields: string, key: string, others: JsonObject = {}): Check {
  const names = [key, ...Object.keys(others)];
  return (object) => {
    const keyed = objectsAt(object, fields).filter(([item]) => item[key]);
    if (keyed.length < 2) return undefined;
    const identities = keyed.map(([item]) => canonicalJson(names.map((name) => item[name] || others[name] || '')));
    return faultsOf(
      keyed,
      ([, path], index) =>
        identities.indexOf(identities[index] ?? '') < index &&
        fault([...path, key], 'is already used by an earlier item', 'Give each its own.'),
    );
  };
}

export function noRepeats(field: string): Check {
  return ({ [field]: list }) =>
    faultsOf(
      listAt(list),
      (item, index) => listAt(list).indexOf(item) < index && fault([field, index], 'is listed twice', 'Remove it.'),
    );
}

export function atMost(field: string, most: number): Check {
  return ({ [field]: list }) =>
    isList(list) && list.length > most && fault(field, 'has too many items', `Give it at most ${most}.`);
}

/** The number in `field` is no larger than that in `limit`. */
export function upTo(field: string, limit: string): Check {
  return ({ [field]: value, [limit]: most }) =>
    Number(value ?? NaN) > Number(most ?? NaN) && fault(field, `is more than ${limit}`, `Lower it, or raise ${limit}.`);
}
