import { getOrCreate } from '../../collections.js';
import { own } from '../../json.js';
import { groupOf } from '../object.js';
import { CustomDialect, type CustomVersion } from './custom.js';
import { type Dialect, SchemaNode } from './node.js';
import type { OpenApiSchema, ShippedKind, ShippedSchemas } from './open-api.js';
import { REQUIRED_FIELDS } from './required.js';
import { readShippedSchemas } from './shipped.js';

export interface BuiltInKind extends ShippedKind {
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
}

/** The schemas of one minor version. Catalogues share them, with their nodes. */
export class ReleaseSchemas implements Dialect {
  private static readonly loaded = new Map<string, ReleaseSchemas>();

  static of(minor: string): ReleaseSchemas {
    return getOrCreate(ReleaseSchemas.loaded, minor, () => new ReleaseSchemas(minor, readShippedSchemas(minor)));
  }

  /** These schemas, with a cluster's own in place of those that both have. */
  under(minor: string, pulled: ShippedSchemas): ReleaseSchemas {
    const { kinds, definitions } = this.given;
    return new ReleaseSchemas(minor, {
      kinds: { ...kinds, ...pulled.kinds },
      definitions: { ...definitions, ...withEmptyMarks(pulled.definitions, definitions) },
    });
  }

  readonly source = 'builtIn';
  readonly kinds: readonly BuiltInKind[];
  private readonly roots = new Map<string, SchemaNode>();
  private readonly customRoots = new WeakMap<OpenApiSchema, SchemaNode>();

  private constructor(
    readonly minor: string,
    private readonly given: ShippedSchemas,
  ) {
    this.kinds = Object.entries(given.kinds).map(([api, shipped]) => {
      const slash = api.lastIndexOf('/');
      const apiVersion = api.slice(0, slash);
      return { ...shipped, apiVersion, group: groupOf(apiVersion), kind: api.slice(slash + 1) };
    });
  }

  node(schema: OpenApiSchema): SchemaNode {
    const name = schema.$ref;
    if (name === undefined) return new SchemaNode(schema, this);
    return new SchemaNode(
      { ...own(this.given.definitions, name), required: own(REQUIRED_FIELDS, name), ...schema },
      this,
    );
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

/** A server's OpenAPI does not say which fields keep an empty value, so that is taken from the shipped schemas. */
function withEmptyMarks(pulled: ShippedSchemas['definitions'], shipped: ShippedSchemas['definitions']): typeof pulled {
  const marked = Object.entries(pulled).map(([name, definition]): [string, OpenApiSchema] => {
    const fields = Object.entries(definition.properties ?? {}).map(([key, field]): [string, OpenApiSchema] => [
      key,
      { 'x-keeps-empty': own(own(shipped, name)?.properties, key)?.['x-keeps-empty'], ...field },
    ]);
    return [name, fields.length > 0 ? { ...definition, properties: Object.fromEntries(fields) } : definition];
  });
  return Object.fromEntries(marked);
}
