import { getOrCreate, RecentCache, unique } from '../../collections.js';
import {
  canonicalJson,
  equal,
  formatPath,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonList,
  type JsonObject,
  own,
  type Path,
  stringAt,
} from '../../json.js';
import { type Cast, type Mould, watched } from '../../moulds.js';
import { listSome, nearest, suggest } from '../../words.js';
import type { Context } from './checks/check.js';
import { serverFaults } from './checks/table.js';
import { alternatives } from './custom.js';
import { itemKey } from './list-keys.js';
import type { SchemaNode } from './node.js';
import type { OpenApiSchema } from './open-api.js';
import { type Fault, type SchemaProblem, UNKNOWN_FIELD } from './problem.js';
import { RULES } from './rules.js';
import { typeFault } from './types.js';
import { NOT_A_CHOICE, valueFault } from './values.js';

const EMPTY_ITEM: Fault = { says: 'is empty', remedy: 'Fill the item in, or remove it.' };

const alternativeNodes = new WeakMap<OpenApiSchema, SchemaNode>();

/** The API server that objects are meant for. */
export interface Server {
  /** 34 for Kubernetes 1.34. */
  readonly release: number;
  /** It is newer than its schemas, so it may have fields and choices that they lack. */
  readonly isAhead: boolean;
}

/**
 * Checks objects against their schemas, as a server-side apply would. Clusters share most subtrees, so it caches the
 * valid ones by identity and skips them.
 */
export class Validator {
  private readonly valid = new RecentCache<object, SchemaNode>();
  private readonly spots = new WeakMap<Mould, readonly Spot[] | null>();

  constructor(private readonly server: Server) {}

  check(object: JsonObject, node: SchemaNode, cast?: Cast): readonly SchemaProblem[] {
    const spots = cast && getOrCreate(this.spots, cast.mould, () => this.spotsIn(cast.mould, node));
    if (spots?.every((spot) => this.isValidAt(spot, object, node))) return [];
    const walk = new Walk(this.valid, this.contextOf(object, node, []));
    walk.visit(object, node);
    return walk.problems;
  }

  /** The parts whose own checks read an open value. All others pass in every copy, as they do in the first. */
  private spotsIn(mould: Mould, root: SchemaNode): readonly Spot[] | null {
    if (this.check(mould.first, root).length > 0) return null;
    const spots = new Map<string, Spot>();
    for (const whole of mould.paths) {
      let node: SchemaNode | undefined = root;
      for (let depth = 0; node && depth <= whole.length; depth++) {
        const [path, step] = [whole.slice(0, depth), whole[depth]];
        spots.set(JSON.stringify(path), { path, node });
        node = typeof step === 'string' ? node.field(step) : node.items;
      }
    }
    let reads = 0;
    const probe = watched(mould, () => reads++);
    return [...spots.values()].filter((spot) => {
      const before = reads;
      return !this.isValidAt(spot, probe, root) || reads > before;
    });
  }

  private isValidAt({ path, node }: Spot, object: JsonObject, root: SchemaNode): boolean {
    const walk = new Walk(undefined, this.contextOf(object, root, [...path]), false);
    walk.visit(getIn(object, path) ?? null, node);
    return walk.problems.length === 0;
  }

  private contextOf(object: JsonObject, { dialect }: SchemaNode, path: (string | number)[]): WalkContext {
    const { release, isAhead } = this.server;
    return { release, isAhead, kind: stringAt(object, 'kind') ?? '', isBuiltIn: dialect.source === 'builtIn', path };
  }
}

/** A part of an object, with its schema. */
interface Spot {
  readonly path: Path;
  readonly node: SchemaNode;
}

type WalkContext = Server & Context & { readonly path: (string | number)[] };

class Walk {
  readonly problems: SchemaProblem[] = [];
  private cacheHits = 0;
  /** Problems that are errors wherever they are found. */
  private errors = 0;
  private wrongTypes = 0;
  private readonly path: (string | number)[];

  constructor(
    private readonly valid: RecentCache<object, SchemaNode> | undefined,
    private readonly context: WalkContext,
    /** If false, it checks a value's fields and items only for how they go together. */
    private readonly isDeep = true,
  ) {
    this.path = context.path;
  }

  visit(value: Json, node: SchemaNode): void {
    if (value === null && acceptsNull(node)) return;
    const isComposite = typeof value === 'object' && value !== null;
    if (isComposite && this.valid?.get(value) === node) {
      this.cacheHits++;
      return;
    }
    const wrongType = typeFault(value, node);
    if (wrongType !== undefined) {
      this.wrongTypes++;
      return this.report(wrongType);
    }

    const { cacheHits, errors, wrongTypes } = this;
    const before = this.problems.length;
    if (isList(value)) this.visitItems(value, node);
    const isKnown = isObject(value) && this.visitFields(value, node);

    if (node.dialect.source !== 'builtIn') this.checkConditions(value, node);
    else if (!isComposite) this.report(this.unlessNewer(valueFault(value, node), node));
    else if (!isList(value)) {
      if (isKnown && this.errors === errors) this.checkRules(value, node);
      // The server drops a status before it checks anything.
      if (this.path[0] !== 'status') this.checkAsServer(value, node, isKnown && this.wrongTypes === wrongTypes);
    }
    // A value with cached parts is probably one cluster's own copy, which is not worth caching.
    if (isComposite && this.problems.length === before && this.errors === errors && this.cacheHits === cacheHits)
      this.valid?.set(value, node);
  }

  /** Returns whether every field is known. */
  private visitFields(object: JsonObject, node: SchemaNode): boolean {
    let isKnown = true;
    for (const name of Object.keys(object)) {
      const field = node.field(name);
      this.path.push(name);
      if (field !== undefined && this.isDeep) this.visit(object[name] ?? null, field);
      else if (field === undefined && node.isClosed) {
        isKnown = false;
        this.report(this.unlessNewer(unknownField(name, node), node));
      }
      this.path.pop();
    }
    const reportsTypos = !this.context.isAhead || node.dialect.source !== 'builtIn';
    for (const name of node.schema.required ?? []) this.report(requiredFault(object, name, node, reportsTypos));
    return isKnown;
  }

  /** Turns into a warning what a newer Kubernetes may have added. */
  private unlessNewer(fault: Fault | undefined, { dialect }: SchemaNode): Fault | undefined {
    if (fault === undefined || !this.context.isAhead || dialect.source !== 'builtIn') return fault;
    if (fault.says !== UNKNOWN_FIELD && fault.says !== NOT_A_CHOICE) return fault;
    const remedy = `${fault.remedy} If Kubernetes 1.${this.context.release} has it, run \`fanfold schemas pull CLUSTER --built-in\`.`;
    return { ...fault, remedy, isWarning: true };
  }

  private visitItems(list: JsonList, node: SchemaNode): void {
    const { items } = node;
    if (items === undefined) return;
    const isAssociative =
      node.schema['x-kubernetes-list-type'] !== 'atomic' && (node.listKeys.length > 0 || node.isSet);
    // Built-in kinds read a null item as one with no fields.
    const refusesNull = isAssociative || (node.dialect.source === 'builtIn' && items.schema.required !== undefined);
    for (let index = 0; this.isDeep && index < list.length; index++) {
      const item = list[index] ?? null;
      this.path.push(index);
      if (item === null && refusesNull) this.report(EMPTY_ITEM);
      else if (!item && items.dialect.source === 'builtIn') this.visitEmptyItem(item, items);
      else this.visit(item, items);
      this.path.pop();
    }
    if (isAssociative && list.length > 1) this.checkDistinct(list, node);
  }

  private visitEmptyItem(item: Json, node: SchemaNode): void {
    this.visit(item, node);
    if (this.path[0] === 'status' || (item ?? '') !== '') return;
    if (node.schema.enum?.includes('') === false) this.report({ ...EMPTY_ITEM, isRecent: true });
    else if (item === null) this.checkAsServer({}, node, true);
  }

  private checkDistinct(list: JsonList, { listKeys: keys }: SchemaNode): void {
    const firsts = new Map<string, number>();
    for (let index = 0; index < list.length; index++) {
      const key = keys.length === 0 ? canonicalJson(list[index]) : itemKey(list[index], keys);
      if (key === undefined) continue;
      const first = firsts.get(key);
      if (first === undefined) {
        firsts.set(key, index);
        continue;
      }
      const same = keys.length === 0 ? 'is the same' : `has the same ${listSome(keys.map(({ name }) => name))}`;
      const remedy = 'Remove one of the two: server-side apply refuses duplicates.';
      this.report({ at: [index], says: `${same} as ${formatPath([...this.path.slice(-1), first])}`, remedy });
    }
  }

  private checkRules(object: JsonObject, { schema }: SchemaNode): void {
    // The server takes any metadata in these, and later refuses the Jobs or claims that are made from them.
    const isWarning =
      this.path.at(-1) === 'metadata' &&
      (this.path[1] === 'volumeClaimTemplates' || this.path.at(-2) === 'jobTemplate');
    for (const rule of RULES.get(schema.$ref ?? '') ?? []) {
      const fault = rule(object);
      this.report(fault && isWarning ? { ...fault, isWarning } : fault);
    }
  }

  private checkAsServer(object: JsonObject, node: SchemaNode, isReadable: boolean): void {
    for (const fault of serverFaults(object, node, this.context, isReadable)) {
      const path = [...this.path, ...(fault.at ?? [])];
      const isSaid = this.problems.some((problem) => equal(problem.path, path));
      if (!isSaid) this.report(this.unlessNewer({ isRecent: true, ...fault }, node));
    }
  }

  /** A CRD's conditions on a value, which the API server checks after it has filled in the defaults. */
  private checkConditions(given: Json, node: SchemaNode): void {
    const { allOf, anyOf, oneOf, not, minProperties, maxProperties } = node.schema;
    const seesDefaults = (allOf ?? anyOf ?? oneOf ?? not ?? minProperties ?? maxProperties) !== undefined;
    const value = seesDefaults && node.dialect.source === 'custom' ? withCrdDefaults(given, node) : given;
    this.report(valueFault(value, node));

    for (const schema of allOf ?? [])
      for (const problem of this.problemsUnder(value, schema)) this.problems.push(problem);
    if (anyOf !== undefined) this.checkChoice(value, anyOf, Infinity);
    if (oneOf !== undefined) this.checkChoice(value, oneOf, 1);
    if (not !== undefined && this.problemsUnder(value, not).length === 0) {
      this.report({
        says: 'has a form that its schema rules out',
        remedy: 'See "not" in its CustomResourceDefinition.',
      });
    }
  }

  private checkChoice(value: Json, choices: readonly OpenApiSchema[], most: number): void {
    const failures = choices.flatMap((schema) => this.problemsUnder(value, schema)[0]?.message ?? []);
    const fitting = choices.length - failures.length;
    if (fitting > most) {
      this.report({
        says: 'fits more than one of the forms that its schema allows',
        remedy: 'Keep the fields of just one.',
      });
    } else if (fitting === 0) {
      const remedy = `Put one of these right: ${unique(failures).join('; ')}.`;
      this.report({ says: 'fits none of the forms that its schema allows', remedy });
    }
  }

  private problemsUnder(value: Json, schema: OpenApiSchema): readonly SchemaProblem[] {
    const walk = new Walk(undefined, this.context);
    const node = getOrCreate(alternativeNodes, schema, () => alternatives.node(schema));
    walk.visit(value, node);
    return walk.problems;
  }

  private report(fault: Fault | undefined): void {
    if (fault === undefined) return;
    const { at = [], says, ...rest } = fault;
    const path = [...this.path, ...at];
    if (!fault.isRecent && !fault.isWarning) {
      this.errors++;
      // An error takes the place of a lighter problem with the same field.
      const lighter = this.problems.findIndex((problem) => problem.isRecent && equal(problem.path, path));
      if (lighter >= 0) this.problems.splice(lighter, 1);
    }
    this.problems.push({ path, message: `${formatPath(path) || 'the object'} ${says}`, ...rest });
  }
}

/** Built-in kinds read null as absent. In a custom resource, null stays unless a default replaces it. */
function acceptsNull({ dialect, schema }: SchemaNode): boolean {
  return dialect.source !== 'custom' || schema.nullable === true || schema.default !== undefined;
}

function unknownField(name: string, node: SchemaNode): Fault {
  const remedy = suggest(name, node.fieldNames, 'Check its spelling and indentation.');
  return { says: UNKNOWN_FIELD, remedy };
}

function requiredFault(object: JsonObject, name: string, node: SchemaNode, reportsTypos: boolean): Fault | undefined {
  const value = own(object, name);
  if (value !== undefined) {
    const isEmpty = value === null || value === '' || (isList(value) && value.length === 0);
    const isRefused = isEmpty && node.dialect.source === 'builtIn';
    return isRefused ? { at: [name], says: 'must not be empty', remedy: 'Give it a value.' } : undefined;
  }
  // A misspelt field is reported once, as unknown.
  const isMisspelt = (key: string): boolean => !node.field(key) && nearest(key, node.fieldNames) === name;
  if (
    node.field(name)?.default !== undefined ||
    (reportsTypos && node.isClosed && Object.keys(object).some(isMisspelt))
  )
    return undefined;
  return { at: [name], says: 'is required', remedy: 'Add it.' };
}

/** A custom resource's value with its CRD's defaults filled in at every depth, as the API server validates it. */
export function withCrdDefaults(given: Json, node: SchemaNode | undefined): Json {
  if (node === undefined) return given;
  const value = given === null && !node.schema.nullable ? (node.default ?? null) : given;
  if (isList(value)) return value.map((item) => withCrdDefaults(item, node.items));
  if (!isObject(value)) return value;
  const defaulted = node.fieldNames.filter((name) => node.field(name)?.default !== undefined);
  return Object.fromEntries(
    [...Object.keys(value), ...defaulted].map((name) => {
      const field = node.field(name);
      return [name, withCrdDefaults((Object.hasOwn(value, name) ? own(value, name) : field?.default) ?? null, field)];
    }),
  );
}
