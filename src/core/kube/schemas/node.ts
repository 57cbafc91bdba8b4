import { type Json, own } from '../../json.js';
import type { OpenApiSchema } from './open-api.js';

/** One of the fields that tell a list's items apart. */
export interface ListKey {
  readonly name: string;
  readonly default?: Json;
}

/** Where a schema comes from, which decides how its nested schemas are read and how the API server applies it. */
export interface Dialect {
  /** `alternative` is a schema under a CRD's `allOf`, `anyOf`, `oneOf` or `not`. It only adds conditions. */
  readonly source: 'builtIn' | 'custom' | 'alternative';
  node(schema: OpenApiSchema): SchemaNode;
}

type Children = { readonly items?: SchemaNode; readonly values?: SchemaNode };

/** Gives every schema the same keys in the same order, which V8 reads several times faster. */
const BLANK: Readonly<Record<keyof OpenApiSchema, undefined>> = {
  $ref: undefined,
  type: undefined,
  format: undefined,
  default: undefined,
  nullable: undefined,
  enum: undefined,
  properties: undefined,
  additionalProperties: undefined,
  required: undefined,
  items: undefined,
  pattern: undefined,
  minLength: undefined,
  maxLength: undefined,
  minimum: undefined,
  maximum: undefined,
  exclusiveMinimum: undefined,
  exclusiveMaximum: undefined,
  multipleOf: undefined,
  minItems: undefined,
  maxItems: undefined,
  minProperties: undefined,
  maxProperties: undefined,
  allOf: undefined,
  anyOf: undefined,
  oneOf: undefined,
  not: undefined,
  'x-kubernetes-int-or-string': undefined,
  'x-kubernetes-preserve-unknown-fields': undefined,
  'x-kubernetes-embedded-resource': undefined,
  'x-kubernetes-list-type': undefined,
  'x-kubernetes-list-map-keys': undefined,
  'x-kubernetes-map-type': undefined,
  'x-kubernetes-validations': undefined,
  'x-kubernetes-patch-merge-key': undefined,
  'x-kubernetes-patch-strategy': undefined,
  'x-keeps-empty': undefined,
};

/** The schema of one field of an object. Nested nodes are created on first use. */
export class SchemaNode {
  readonly schema: OpenApiSchema;
  private readonly fields = new Map<string, SchemaNode>();
  private nested?: Children;
  private keys?: readonly ListKey[];

  constructor(
    schema: OpenApiSchema,
    readonly dialect: Dialect,
    /** Fields whose nodes come from elsewhere, such as a custom resource's `metadata`. */
    given: Iterable<readonly [string, SchemaNode]> = [],
  ) {
    this.schema = { ...BLANK, ...schema };
    for (const [name, node] of given) this.fields.set(name, node);
  }

  /** The node of a named field, or of any value in a map. */
  field(name: string): SchemaNode | undefined {
    const made = this.fields.get(name);
    if (made !== undefined) return made;
    const schema = own(this.schema.properties, name);
    if (schema === undefined) return this.children().values;
    const node = this.dialect.node(schema);
    this.fields.set(name, node);
    return node;
  }

  get fieldNames(): readonly string[] {
    return Object.keys(this.schema.properties ?? {});
  }

  /** Whether an object here may hold only the fields that `field` knows. */
  get isClosed(): boolean {
    const { properties, additionalProperties, 'x-kubernetes-preserve-unknown-fields': preserves } = this.schema;
    return properties !== undefined && !additionalProperties && !preserves && this.dialect.source !== 'alternative';
  }

  get items(): SchemaNode | undefined {
    return this.children().items;
  }

  /** The list-map keys, else the patch merge key. Empty for a list whose items have no identity. */
  get listKeys(): readonly ListKey[] {
    if (this.keys === undefined) {
      const mergeKey = this.schema['x-kubernetes-patch-merge-key'];
      const names = this.schema['x-kubernetes-list-map-keys'] ?? (mergeKey === undefined ? [] : [mergeKey]);
      this.keys = names.map((name) => ({ name, default: this.items?.field(name)?.default }));
    }
    return this.keys;
  }

  /** Whether this is a list of distinct values that merges as a set does, such as `finalizers`. */
  get isSet(): boolean {
    return this.schema['x-kubernetes-list-type'] === 'set' || (this.patches('merge') && this.listKeys.length === 0);
  }

  /** Whether this object is one value, which an apply replaces whole, as a selector is. */
  get isAtomic(): boolean {
    return this.schema['x-kubernetes-map-type'] === 'atomic';
  }

  /** Whether this object's keys are the user's to choose, as those of labels are. */
  get isMap(): boolean {
    return this.children().values !== undefined;
  }

  /** Whether this object, or each item of this list, holds just one of several members, as a volume does. */
  get isUnion(): boolean {
    return this.patches('retainKeys');
  }

  /** Whether the API server reads this as a quantity, and may so store `0.5` as `500m`. */
  get isQuantity(): boolean {
    const { format, pattern, 'x-kubernetes-int-or-string': intOrString } = this.schema;
    // CRDs have no quantity format, but all CRD generators write a pattern with these suffixes.
    return format === 'quantity' || (intOrString === true && pattern?.includes('[KMGTPE]i') === true);
  }

  get default(): Json | undefined {
    return this.schema.default;
  }

  private patches(strategy: string): boolean {
    return this.schema['x-kubernetes-patch-strategy']?.includes(strategy) === true;
  }

  private children(): Children {
    if (this.nested === undefined) {
      const { items, additionalProperties: values } = this.schema;
      this.nested = {
        items: items && this.dialect.node(items),
        values: typeof values === 'object' ? this.dialect.node(values) : undefined,
      };
    }
    return this.nested;
  }
}
