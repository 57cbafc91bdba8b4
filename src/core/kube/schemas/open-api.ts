import type { Json, JsonObject } from '../../json.js';

/** The part of OpenAPI that Kubernetes uses, for its own kinds and in CustomResourceDefinitions. */
export interface OpenApiSchema {
  /** The name of a shipped definition. Keywords beside it override the definition's. Never in a CRD. */
  readonly $ref?: string;
  readonly type?: string;
  readonly format?: string;
  readonly default?: Json;
  readonly nullable?: boolean;
  readonly enum?: readonly Json[];
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly additionalProperties?: OpenApiSchema | boolean;
  readonly required?: readonly string[];
  readonly items?: OpenApiSchema;
  readonly pattern?: string;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minimum?: number | bigint;
  readonly maximum?: number | bigint;
  readonly exclusiveMinimum?: boolean;
  readonly exclusiveMaximum?: boolean;
  readonly multipleOf?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly allOf?: readonly OpenApiSchema[];
  readonly anyOf?: readonly OpenApiSchema[];
  readonly oneOf?: readonly OpenApiSchema[];
  readonly not?: OpenApiSchema;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  /** A CRD's CEL rules, as a user wrote them. */
  readonly 'x-kubernetes-validations'?: readonly JsonObject[];
  readonly 'x-kubernetes-patch-merge-key'?: string;
  readonly 'x-kubernetes-patch-strategy'?: string;
  /** Our own: the API server tells `false`, `0`, `""` or `{}` in this field from no value. Never in a CRD. */
  readonly 'x-keeps-empty'?: boolean;
}

export interface ShippedKind {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly definition: string;
  /** Served only where the cluster's administrator has switched it on. */
  readonly optIn?: true;
}

/** The content of `schemas/kubernetes/<minor>.json`. */
export interface ShippedSchemas {
  /** By `apps/v1/Deployment`. */
  readonly kinds: Readonly<Record<string, ShippedKind>>;
  readonly definitions: Readonly<Record<string, OpenApiSchema>>;
}
