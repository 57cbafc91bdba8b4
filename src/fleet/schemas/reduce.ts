import { isObject, own } from '../../core/json.js';
import type { OpenApiSchema } from '../../core/kube/schemas/open-api.js';

const KEPT = [
  'type',
  'format',
  'enum',
  'x-kubernetes-list-map-keys',
  'x-kubernetes-map-type',
  'x-kubernetes-patch-merge-key',
  'x-kubernetes-patch-strategy',
] as const;

/** Types with their own JSON encoding, which the served schemas describe loosely or not at all. */
const SPECIAL: Readonly<Record<string, OpenApiSchema>> = {
  'api.resource.Quantity': { format: 'quantity' },
  'util.intstr.IntOrString': { 'x-kubernetes-int-or-string': true },
};

const SCALAR = /\.(Quantity|IntOrString|Time|MicroTime)$/;

/** `#/components/schemas/io.k8s.api.apps.v1.Deployment` becomes `apps.v1.Deployment`. */
export function definitionName(reference: string): string {
  return reference.replace(/^.*\//, '').replace(/^io\.k8s\.(api\.|[\w-]+\.pkg\.(apis\.)?)/, '');
}

/** A definition with only what validation, merging and comparison use. `refer` hears of each one it needs. */
export function reduceDefinition(
  name: string,
  definition: OpenApiSchema,
  refer: (name: string) => void,
): OpenApiSchema {
  const reduce = (schema: OpenApiSchema, isField = false): object => {
    const reference = schema.$ref ?? schema.allOf?.[0]?.$ref;
    // A nested type with no default is a pointer in Go, so the server tells `{}` from no value.
    const isPointer = isField && reference !== undefined && schema.default === undefined && !SCALAR.test(reference);
    if (reference !== undefined) refer(definitionName(reference));
    const { properties, additionalProperties, items, 'x-kubernetes-list-type': listType } = schema;
    return {
      $ref: reference && definitionName(reference),
      ...Object.fromEntries(KEPT.map((keyword) => [keyword, schema[keyword]])),
      // Go's zero values are listed as defaults, though they only mean that the field is absent.
      default: schema.default && !isObject(schema.default) ? schema.default : undefined,
      'x-kubernetes-list-type': listType === 'atomic' && !schema['x-kubernetes-patch-strategy'] ? undefined : listType,
      properties:
        properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, reduce(each, true)])),
      additionalProperties: typeof additionalProperties === 'object' ? reduce(additionalProperties) : undefined,
      items: items && reduce(items),
      'x-keeps-empty': isPointer || undefined,
    };
  };
  return own(SPECIAL, name) ?? reduce(definition);
}
