import type { JsonObject } from '../../src/core/json.js';

export const SERVICES = [
  'ads',
  'basket',
  'billing',
  'catalogue',
  'checkout',
  'currency',
  'front',
  'mail',
  'search',
  'sessions',
  'shipping',
  'stock',
];

/** A shop of 35 objects: 12 Deployments, 12 Services and 11 ServiceAccounts. */
export function shopObjects(shop: string, tag = '1.0.0'): JsonObject[] {
  return SERVICES.flatMap((name, index) => {
    const metadata = { name, labels: { app: name } };
    const account = index > 0 ? [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } }] : [];
    const ports = [{ name: 'grpc', port: 7000 + index, targetPort: 7000 + index }];
    return [
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: deploymentSpec(name, index, `example.com/${shop}/${name}:${tag}`),
      },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { type: 'ClusterIP', selector: { app: name }, ports } },
      ...account,
    ];
  });
}

function deploymentSpec(name: string, index: number, image: string): JsonObject {
  const port = 7000 + index;
  const container = {
    name: 'server',
    image,
    ports: [{ containerPort: port }],
    env: [{ name: 'PORT', value: String(port) }],
    readinessProbe: { grpc: { port } },
    livenessProbe: { grpc: { port } },
    resources: { requests: { cpu: '100m', memory: '64Mi' }, limits: { cpu: '200m', memory: '128Mi' } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] }, readOnlyRootFilesystem: true },
  };
  return {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: {
        serviceAccountName: index > 0 ? name : 'default',
        terminationGracePeriodSeconds: 5,
        securityContext: { fsGroup: 1000, runAsGroup: 1000, runAsNonRoot: true, runAsUser: 1000 },
        containers: [container],
      },
    },
  };
}
