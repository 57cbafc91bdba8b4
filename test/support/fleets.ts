import { stringify } from 'yaml';

// Builders for the documents of small fleets. Pass their results to `yaml`.

export const yaml = (...documents) =>
  documents
    .map((each) => stringify(each, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 }))
    .join('---\n');

export const ours = (kind, name, spec, labels) => ({
  apiVersion: 'fanfold.dev/v1',
  kind,
  metadata: { name, labels },
  spec,
});
export const cluster = (name, labels = {}, spec = undefined) => ours('Cluster', name, spec, labels);
export const workload = (name, spec, labels) => ours('Workload', name, spec, labels);
export const placement = (name, spec = {}) =>
  ours('PlacementPolicy', name, { workloads: {}, ...(spec.locations ? {} : { clusters: {} }), ...spec });
export const traitPolicy = (name, spec) => ours('TraitPolicy', name, spec);

export function deployment(name, { namespace, replicas = 1, image = `example.com/${name}:1.0`, env } = {}) {
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name, image, env, ports: [{ name: 'http', containerPort: 8080 }] }] },
      },
    },
  };
}

export const service = (name, { namespace, ...spec } = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace },
  spec: { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: 8080 }], ...spec },
});

export const configMap = (name, data = { key: 'value' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

export const secret = (name, value) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData: { value },
});

export const job = (name, image, annotations = undefined) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name, image }] } } },
});

/** The files of a fleet that puts the workload `shop` on three clusters; `more` adds, replaces or (null) removes. */
export function smallFleet(more = {}) {
  return {
    'clusters/all.yaml': yaml(
      cluster('dev-1', { env: 'dev', region: 'eu' }),
      cluster('eu-1', { env: 'prod', region: 'eu' }),
      cluster('us-1', { env: 'prod', region: 'us' }),
    ),
    'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop' })),
    'templates/shop/web.yaml': yaml(deployment('web'), service('web')),
    'policies/everywhere.yaml': yaml(placement('everywhere')),
    ...more,
  };
}

export const serviceExport = (name, { namespace, addresses, spec, version = 'v1alpha1' } = {}) => ({
  apiVersion: `multicluster.x-k8s.io/${version}`,
  kind: 'ServiceExport',
  metadata: {
    name,
    namespace,
    annotations: addresses === undefined ? undefined : { 'fanfold.dev/addresses': addresses },
  },
  spec,
});
