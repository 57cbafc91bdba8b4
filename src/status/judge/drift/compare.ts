import { getOrCreate } from '../../../core/collections.js';
import { isList, isObject, type Json, type JsonList, type JsonObject, own, type Path } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { ListKey, SchemaNode } from '../../../core/kube/schemas/catalogue.js';
import { isDefault, keepsEmpty } from './defaults.js';
import { hasSameKey, isOrdered, keysOf } from './lists.js';
import type { Place } from './place.js';
import { addedItemsAt, isAddedKey, isOverwritten } from './platforms.js';
import { isRespelled } from './spelling.js';

/** A field in which the live object differs. The indexes in `path` are those of the rendered object. */
export interface DriftedField {
  readonly path: Path;
  readonly live: Json | undefined;
  /** The list at this path has its items in another order. */
  readonly isOrder?: true;
}

type Node = SchemaNode | undefined;

const NOT_CONTENT = new Set(['apiVersion', 'kind', 'metadata', 'status']);
const SELECTOR = /^(matchLabels|selector)$|Selector$/;
/** The selectors whose keys are labels, and not fields as in a `secretKeySelector`. */
const OF_LABELS = /^(labels|matchLabels|selector|(node|pod|label|namespace|workload)Selector)$/;

export function compare(
  rendered: KubeObject,
  live: KubeObject,
  schema: Node,
  isIgnored: (path: Path) => boolean,
): DriftedField[] {
  const comparison = new Comparison(rendered, live, isIgnored);
  const { labels, annotations, finalizers } = rendered.metadata;
  comparison.field('metadata', { labels, annotations, finalizers }, live.metadata, schema, false);
  const inMetadata = comparison.differences.length;
  const isSameVersion = rendered.apiVersion === live.apiVersion;
  if (!isSameVersion && schema?.dialect.source !== 'builtIn') return comparison.differences;
  for (const name in rendered) {
    if (!NOT_CONTENT.has(name)) comparison.field(name, rendered[name], own(live, name), schema, false);
  }
  // Another version of one of Kubernetes' kinds may move a field, but gives none a new meaning.
  return comparison.differences.filter((each, index) => isSameVersion || index < inMetadata || each.live !== undefined);
}

/**
 * Walks the rendered object, and no deeper into the live one than the schema goes. `isWhole` is true within a value
 * that an apply replaces whole. There, a field that only the live object has is a difference too.
 */
class Comparison implements Place {
  readonly differences: DriftedField[] = [];
  readonly path: (string | number)[] = [];
  readonly parents: Json[] = [];

  constructor(
    readonly rendered: KubeObject,
    readonly live: KubeObject,
    private readonly isIgnored: (path: Path) => boolean,
  ) {}

  field(
    step: string | number,
    rendered: Json | undefined,
    live: Json | undefined,
    parent: Node,
    isWhole: boolean,
  ): void {
    if (rendered === live || rendered === undefined || rendered === null) return;
    const before = this.differences.length;
    const node = childOf(parent, step);
    this.path.push(step);
    const isSame =
      live === undefined || live === null
        ? this.isDropped(rendered, node, parent)
        : this.matches(rendered, live, node, parent, isWhole);
    if (!isSame || this.differences.length > before) {
      if (this.isIgnored(this.path) || isOverwritten(live, this)) this.differences.length = before;
      else if (!isSame) this.differences.splice(before, Number.POSITIVE_INFINITY, { path: [...this.path], live });
    }
    this.path.pop();
  }

  /** True for maps and lists that can be compared part by part. Their differences are recorded one by one. */
  private matches(rendered: Json, live: Json, node: Node, parent: Node, isWhole: boolean): boolean {
    if (isObject(rendered)) return isObject(live) && this.map(rendered, live, node, isWhole);
    if (isList(rendered)) return isList(live) && this.list(rendered, live, node, isWhole);
    const asksForDefault = !rendered && !(isBuiltIn(node) && keepsEmpty(node, parent, this));
    return (asksForDefault && isDefault(rendered, live, node, this)) || isRespelled(rendered, live, node, this);
  }

  private isDropped(rendered: Json, node: Node, parent: Node): boolean {
    if (typeof this.path.at(-1) === 'number') return false;
    // The server prunes what a CRD does not declare.
    if (node === undefined && parent?.isClosed && !isBuiltIn(parent)) return true;
    if (isList(rendered)) return rendered.length === 0;
    if (!isObject(rendered)) return !rendered && !keepsEmpty(node, parent, this);
    // An object that has only ignored fields may go with them.
    const mayGo = Object.values(rendered).some(Boolean) || !keepsEmpty(node, parent, this);
    return mayGo && this.isQuiet(() => this.map(rendered, {}, node, false));
  }

  private map(rendered: JsonObject, live: JsonObject, node: Node, isInWhole: boolean): true {
    const isWhole = isBuiltIn(node) && (isInWhole || isOneValue(node));
    this.parents.push(live);
    for (const key in rendered) {
      const [value, other] = [rendered[key], own(live, key)];
      if (value !== other) this.field(key, value, other, node, isWhole);
    }
    if (isWhole || (!isBuiltIn(node) && (node?.isAtomic || isSelector(this.path)))) {
      this.addedFields(rendered, live, node);
    }
    this.parents.pop();
    return true;
  }

  private addedFields(rendered: JsonObject, live: JsonObject, node: Node): void {
    const before = this.differences.length;
    for (const key in live) {
      const value = live[key] ?? null;
      if (value === null || (own(rendered, key) ?? null) !== null) continue;
      this.path.push(key);
      if (!this.isFilledIn(value, node) && !isOverwritten(value, this) && !this.isIgnored(this.path)) {
        this.differences.push({ path: [...this.path], live: value });
      }
      this.path.pop();
    }
    const wasEmpty = this.differences.length > before && Object.keys(rendered).length === 0;
    if (wasEmpty && isDefault(rendered, live, node, this)) this.differences.length = before;
  }

  /** Whether a field that only the live object has may be the work of a server or a platform. */
  private isFilledIn(live: Json, parent: Node): boolean {
    const key = String(this.path.at(-1));
    const node = childOf(parent, key);
    if (isAddedKey(this)) return true;
    if (!isBuiltIn(parent)) {
      // A webhook may fill in any field of a custom kind, but not what a selector selects.
      const isLabel = parent ? parent.isMap : typeof live === 'string' && OF_LABELS.test(String(this.path.at(-2)));
      const isTerm =
        /^match(Labels|Expressions)$/.test(key) && typeof live === 'object' && Object.keys(live ?? {}).length > 0;
      return !isLabel && !isTerm;
    }
    // A newer Kubernetes may have defaults for fields that we do not know.
    if (node === undefined || isDefault(undefined, live, node, this)) return true;
    if (keepsEmpty(node, parent, this)) return false;
    if (isList(live)) return this.list([], live, node, true);
    return isObject(live)
      ? this.isQuiet(() => this.map({}, live, node, true))
      : !live || (node.isQuantity && live === '0');
  }

  private list(rendered: JsonList, live: JsonList, node: Node, isWhole: boolean): boolean {
    if (rendered.length === 0 && (live.length === 0 || isDefault(rendered, live, node, this))) return true;
    const keys = keysOf(rendered, node, this.path.at(-1));
    if (keys === undefined) return this.plainList(rendered, live, node);
    if (isWhole && live.length > rendered.length) return false;
    this.keyedList(rendered, live, keys, node, isWhole);
    return true;
  }

  private plainList(rendered: JsonList, live: JsonList, node: Node): boolean {
    const before = this.differences.length;
    const isSameLength = rendered.length === live.length;
    if (isSameLength) {
      rendered.forEach((item, index) => this.field(index, item, live[index], node, true));
      if (this.differences.length === before) return true;
    }
    const isAdded = node?.isSet && !isBuiltIn(node) ? () => true : addedItemsAt(this);
    if (isAdded === undefined && !node?.isSet) return isSameLength;
    const fits = (index: number, other: Json): boolean =>
      this.isQuiet(() => this.field(index, rendered[index], other, node, true));
    const hasAll = rendered.every((_, index) => live.some((other) => fits(index, other)));
    if (!hasAll || !live.every((other) => isAdded?.(other) || rendered.some((_, index) => fits(index, other)))) {
      return isSameLength;
    }
    this.differences.length = before;
    return true;
  }

  private keyedList(rendered: JsonList, live: JsonList, keys: readonly ListKey[], node: Node, isWhole: boolean): void {
    const before = this.differences.length;
    const isEnv = this.path.at(-1) === 'env';
    let [previous, hasMoved] = [-1, false];
    rendered.forEach((item, index) => {
      const isPartner = (other: Json): boolean => hasSameKey(item, other, keys);
      // Kubernetes lets some keys repeat. Of variables with one name, the last counts.
      if (isEnv && rendered.findLastIndex(isPartner) > index) return;
      let place = live.findLastIndex(isPartner);
      if (!isEnv && live.findIndex(isPartner) < place) {
        const fits = (other: Json): boolean => this.isQuiet(() => this.field(index, item, other, node, isWhole));
        const fitting = live.findIndex((other) => isPartner(other) && fits(other));
        if (fitting >= 0) place = fitting;
      }
      this.field(index, item, live[place], node, isWhole);
      if (place < 0) return;
      hasMoved ||= place < previous;
      previous = place;
    });
    if (hasMoved && isOrdered(rendered, this)) {
      this.differences.splice(before, 0, { path: [...this.path], live, isOrder: true });
    }
  }

  /** Whether a trial finds no difference. It records none. */
  private isQuiet(trial: () => unknown): boolean {
    const before = this.differences.length;
    trial();
    return this.differences.splice(before).length === 0;
  }
}

function isBuiltIn(node: Node): node is SchemaNode & { readonly dialect: { readonly source: 'builtIn' } } {
  return node?.dialect.source === 'builtIn';
}

/** Istio keeps a selector's labels one step down. */
function isSelector(path: Path): boolean {
  return SELECTOR.test(String(path.at(path.at(-1) === 'labels' ? -2 : -1)));
}

/** A variable's value and its source exclude each other, so one that is added replaces the other. */
function isOneValue({ isAtomic, schema: { $ref } }: SchemaNode): boolean {
  return isAtomic || $ref === 'core.v1.EnvVar' || $ref === 'runtime.RawExtension';
}

const SCHEMA_IN_CRD = 'apiextensions.v1.JSONSchemaProps';
const schemasInCrds = new WeakMap<object, SchemaNode>();

function childOf(parent: Node, step: string | number): Node {
  if (parent === undefined) return undefined;
  const child = typeof step === 'number' ? parent.items : parent.field(step);
  if (child !== undefined || !isBuiltIn(parent) || parent.schema.properties !== undefined) return child;
  // What is left has no schema of its own: a CRD's `items` and the like, or JSON that the server stores as it comes.
  if (!parent.schema.$ref?.startsWith(SCHEMA_IN_CRD)) return parent;
  const { dialect } = parent;
  return childOf(
    getOrCreate(schemasInCrds, dialect, () => dialect.node({ $ref: SCHEMA_IN_CRD })),
    step,
  );
}
