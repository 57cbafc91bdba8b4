import { getOrCreate } from '../../collections.js';
import { own } from '../../json.js';
import { groupOf } from '../object.js';
import { CustomDialect, type CustomVersion } from './custom.js';
import { type Dialect, SchemaNode } from './node.js';
import type { OpenApiSchema, ShippedKind, ShippedSchemas } from './open-api.js';
import { REQUIRED_FIELDS } from './required.js';
import { readShippedSchemas } from './shipped.js';
import { Validator } from './validator.js';

export interface BuiltInKind extends ShippedKind {
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
}

/** The schemas of one shipped minor version. Catalogues share them, with their nodes and validator. */
export class ReleaseSchemas implements Dialect {
  private static readonly loaded = new Map<string, ReleaseSchemas>();

  static of(minor: string): ReleaseSchemas {
    return getOrCreate(ReleaseSchemas.loaded, minor, () => new ReleaseSchemas(minor));
  }

  readonly source = 'builtIn';
  readonly validator = new Validator();
  readonly kinds: readonly BuiltInKind[];
  private readonly definitions: ShippedSchemas['definitions'];
  private readonly roots = new Map<string, SchemaNode>();
  private readonly customRoots = new WeakMap<OpenApiSchema, SchemaNode>();

  private constructor(readonly minor: string) {
    const { kinds, definitions } = readShippedSchemas(minor);
    this.definitions = definitions;
    this.kinds = Object.entries(kinds).map(([api, shipped]) => {
      const slash = api.lastIndexOf('/');
      const apiVersion = api.slice(0, slash);
      return { ...shipped, apiVersion, group: groupOf(apiVersion), kind: api.slice(slash + 1) };
    });
  }

  node(schema: OpenApiSchema): SchemaNode {
    const name = schema.$ref;
    if (name === undefined) return new SchemaNode(schema, this);
    return new SchemaNode({ ...own(this.definitions, name), required: own(REQUIRED_FIELDS, name), ...schema }, this);
  }

  definition(name: string): SchemaNode {
    return getOrCreate(this.roots, name, () => this.node({ $ref: name }));
  }

  custom({ schema }: CustomVersion): SchemaNode | undefined {
    if (schema === undefined) return undefined;
    return getOrCreate(this.customRoots, schema, () =>
      new CustomDialect(this.definition('meta.v1.ObjectMeta')).resource(schema),
    );
  }
}
