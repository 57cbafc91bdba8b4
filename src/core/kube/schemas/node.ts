import { type Json, own } from '../../json.js';
import type { OpenApiSchema } from './open-api.js';

/** One of the fields that tell a list's items apart. */
export interface ListKey {
  readonly name: string;
  readonly default?: Json;
}

/** Where a schema comes from, which decides how its nested schemas are read and how the API server applies it. */
export interface Dialect {
  /** Go types, a CRD's structure, or an alternative within one, which only adds conditions and lists no fields. */
  readonly source: 'builtIn' | 'custom' | 'alternative';
  node(schema: OpenApiSchema): SchemaNode;
}

/** Every node's schema starts from this, since code that reads objects of one shape runs several times faster. */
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
  'x-kubernetes-patch-merge-key': undefined,
  'x-kubernetes-patch-strategy': undefined,
};

/** What is known of the value at one place in an object. Nested nodes are made when first asked for. */
export class SchemaNode {
  readonly schema: OpenApiSchema;
  private readonly fields = new Map<string, SchemaNode>();
  private nested?: { readonly items?: SchemaNode; readonly values?: SchemaNode };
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

  /** Whether this object, or each item of this list, holds just one of several members, as a volume does. */
  get isUnion(): boolean {
    return this.patches('retainKeys');
  }

  /** Whether the API server reads this as a quantity, and may so store `0.5` as `500m`. */
  get isQuantity(): boolean {
    const { format, pattern, 'x-kubernetes-int-or-string': intOrString } = this.schema;
    // A CRD has no format for it; the generators all write the same pattern, with the binary suffixes in it.
    return format === 'quantity' || (intOrString === true && pattern?.includes('[KMGTPE]i') === true);
  }

  get default(): Json | undefined {
    return this.schema.default;
  }

  private patches(strategy: string): boolean {
    return this.schema['x-kubernetes-patch-strategy']?.includes(strategy) === true;
  }

  private children(): { readonly items?: SchemaNode; readonly values?: SchemaNode } {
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
