import { unique } from '../../collections.js';
import { filterFields, getIn, isList, isObject, type Json, listAt, objectAt, own, stringAt } from '../../json.js';
import { isCrd, type KubeObject } from '../object.js';
import { type Dialect, SchemaNode } from './node.js';
import type { OpenApiSchema } from './open-api.js';

export interface CustomVersion {
  readonly served: boolean;
  readonly schema: OpenApiSchema | undefined;
}

/** What a CustomResourceDefinition says. */
export interface CustomKind {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** By apiVersion. */
  readonly versions: ReadonlyMap<string, CustomVersion>;
}

/** The kind that an object defines, if it is a CRD that names one. */
export function readDefinition(crd: KubeObject): CustomKind | undefined {
  const group = stringAt(crd, 'spec', 'group');
  const kind = stringAt(crd, 'spec', 'names', 'kind');
  const plural = stringAt(crd, 'spec', 'names', 'plural');
  if (!isCrd(crd) || !group || !kind || !plural) return undefined;
  const versions = listAt(crd, 'spec', 'versions').map((version): [string, CustomVersion] => [
    `${group}/${stringAt(version, 'name') ?? ''}`,
    { served: getIn(version, ['served']) === true, schema: objectAt(version, 'schema', 'openAPIV3Schema') },
  ]);
  const namespaced = stringAt(crd, 'spec', 'scope') !== 'Cluster';
  return { group, kind, plural, namespaced, versions: new Map(versions) };
}

const isText = (value: Json): boolean => typeof value === 'string';
const isFlag = (value: Json): boolean => typeof value === 'boolean';
const isNumber = (value: Json): boolean => typeof value === 'number' || typeof value === 'bigint';
const isTexts = (value: Json): boolean => isList(value) && value.every(isText);
const isSchemas = (value: Json): boolean => isList(value) && value.length > 0 && value.every(isObject);

const KEYWORDS: Readonly<Record<string, (value: Json) => boolean>> = {
  type: (value) => typeof value === 'string' && /^(string|integer|number|boolean|object|array)$/.test(value),
  format: isText,
  default: (value) => value !== null,
  nullable: isFlag,
  enum: (value) => isList(value) && value.length > 0,
  properties: (value) => isObject(value) && Object.keys(value).length > 0,
  additionalProperties: (value) => isFlag(value) || isObject(value),
  required: isTexts,
  items: isObject,
  pattern: isText,
  minLength: isNumber,
  maxLength: isNumber,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isFlag,
  exclusiveMaximum: isFlag,
  multipleOf: (value) => typeof value === 'number' && value > 0,
  minItems: isNumber,
  maxItems: isNumber,
  minProperties: isNumber,
  maxProperties: isNumber,
  allOf: isSchemas,
  anyOf: isSchemas,
  oneOf: isSchemas,
  not: isObject,
  'x-kubernetes-int-or-string': isFlag,
  'x-kubernetes-preserve-unknown-fields': isFlag,
  'x-kubernetes-embedded-resource': isFlag,
  'x-kubernetes-list-type': isText,
  'x-kubernetes-list-map-keys': isTexts,
  'x-kubernetes-map-type': isText,
  'x-kubernetes-validations': isSchemas,
};

/** Drops each keyword whose value has the wrong type, since a CRD is a user's file. */
function validKeywords(schema: unknown): OpenApiSchema {
  return filterFields(isObject(schema) ? schema : {}, (keyword, value) => own(KEYWORDS, keyword)?.(value ?? null));
}

/** Reads the schemas under `allOf`, `anyOf`, `oneOf` and `not`. */
export const alternatives: Dialect = {
  source: 'alternative',
  node: (schema) => new SchemaNode(validKeywords(schema), alternatives),
};

export class CustomDialect implements Dialect {
  readonly source = 'custom';

  constructor(private readonly metadata: SchemaNode) {}

  node(given: OpenApiSchema): SchemaNode {
    const schema = validKeywords(given);
    return schema['x-kubernetes-embedded-resource'] ? this.resource(schema) : new SchemaNode(schema, this);
  }

  /** A whole object, which has `apiVersion`, `kind` and `metadata` whatever its schema lists. */
  resource(given: OpenApiSchema): SchemaNode {
    const schema = validKeywords(given);
    const properties = { apiVersion: { type: 'string' }, kind: { type: 'string' }, ...schema.properties, metadata: {} };
    const required = unique(['apiVersion', 'kind', ...(schema.required ?? [])]);
    return new SchemaNode({ ...schema, type: 'object', properties, required }, this, [['metadata', this.metadata]]);
  }
}
