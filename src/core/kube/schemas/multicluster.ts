// The Multi-Cluster Services kinds, which Fanfold writes itself and so must know without the user's CRDs.
import type { CustomKind } from './custom.js';
import type { OpenApiSchema } from './open-api.js';

export const MULTICLUSTER_GROUP = 'multicluster.x-k8s.io';

const text = { type: 'string' };
const whole = { type: 'integer', format: 'int32' };
const texts = { type: 'object', additionalProperties: text };
const list = (items: OpenApiSchema): OpenApiSchema => ({ type: 'array', items });
const object = (properties: Record<string, OpenApiSchema>, ...required: string[]): OpenApiSchema => ({
  type: 'object',
  properties,
  required,
});

function define(kind: string, spec: OpenApiSchema): CustomKind {
  const schema = object({ spec, status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } });
  const versions = new Map(
    ['v1alpha1', 'v1beta1'].map((name) => [`${MULTICLUSTER_GROUP}/${name}`, { served: true, schema }]),
  );
  return { group: MULTICLUSTER_GROUP, kind, plural: `${kind.toLowerCase()}s`, namespaced: true, versions };
}

export const MULTICLUSTER_KINDS: readonly CustomKind[] = [
  define('ServiceExport', object({ exportedLabels: texts, exportedAnnotations: texts })),
  define(
    'ServiceImport',
    object(
      {
        type: { ...text, enum: ['ClusterSetIP', 'Headless'] },
        ports: list(object({ name: text, protocol: text, appProtocol: text, port: whole }, 'port')),
        ips: { ...list(text), maxItems: 2 },
        ipFamilies: { ...list(text), maxItems: 2 },
        sessionAffinity: text,
        sessionAffinityConfig: object({ clientIP: object({ timeoutSeconds: whole }) }),
        internalTrafficPolicy: text,
        trafficDistribution: text,
      },
      'ports',
      'type',
    ),
  ),
];

/** The version to write for a cluster that serves `apis`. Every release of the CRDs so far has v1alpha1. */
export function multiclusterApiVersion(apis: ReadonlySet<string>): string {
  const [alpha, beta] = [`${MULTICLUSTER_GROUP}/v1alpha1`, `${MULTICLUSTER_GROUP}/v1beta1`];
  return apis.has(beta) && !apis.has(alpha) ? beta : alpha;
}
