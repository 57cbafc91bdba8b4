import { type Shape, shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

const inheritable = {
  properties: shape.open('Free-form values that expressions read as cluster.properties.'),
  capabilities: shape.strings('What the cluster offers, such as gpu; workloads ask for these in requires.'),
  apis: shape.strings(
    'APIs served beyond the built-in ones, such as cert-manager.io/v1 or, with a kind, cert-manager.io/v1/Issuer.',
  ),
};

const taint = shape.object(
  'Keeps away the policies that do not tolerate it.',
  {
    key: shape.string('The name that tolerations match.'),
    value: shape.string('The value that tolerations match.'),
    effect: shape.enum('NoSchedule takes nothing new; NoExecute also sends away what runs.', [
      'NoSchedule',
      'NoExecute',
    ]),
  },
  ['key', 'effect'],
);

const quantity = (description: string, units: string): Shape<string | number> => ({
  type: ['string', 'number'],
  description,
  minimum: 0,
  pattern: `^(\\d{1,18}(\\.\\d{0,18})?|\\.\\d{1,18})(${units}|[eE]\\d{1,2})?$`,
});

export const capacityFields = {
  cpu: quantity('A number of cores, such as 48 or 7500m.', '[mk]'),
  memory: quantity('An amount of memory, such as 192Gi or 200G.', '[KMGTPE]i|[mkMGTPE]'),
  nodes: shape.integer("How many nodes a DaemonSet's requests are counted for. Default: 1.", { minimum: 1 }),
};

const capacity = shape.object(
  'What its nodes can give to pods. A build warns when requests pass it; placement never looks at it.',
  capacityFields,
);

const clusterSpec = shape.object('What Fanfold knows of the cluster.', {
  ...inheritable,
  kubernetesVersion: shape.string(
    'A version such as "1.34"; it chooses the schemas that objects are checked against. Default: 1.34.',
    {
      pattern: '^v?\\d+\\.\\d+(\\.\\d+)?([-+].*)?$',
    },
  ),
  capacity,
  taints: shape.list('Reasons to keep workloads away.', taint),
  unschedulable: shape.boolean('Cordons the cluster: nothing new arrives, and nothing leaves.'),
  clusterSet: shape.string('Exported services are shared within one set. Default: default.'),
  context: shape.string("The kubeconfig context that reaches the cluster. Default: the cluster's name."),
});

const defaultsSpec = shape.object('The values, and the clusters that get them.', {
  clusters: selectorShape('The clusters that get these values. Default: all.'),
  priority: shape.integer('A higher priority wins. Default: 0.'),
  ...inheritable,
});

export type Taint = TypeOf<typeof taint>;
export type Capacity = TypeOf<typeof capacity>;
export type ClusterSpec = TypeOf<typeof clusterSpec>;
export type ClusterDefaultsSpec = TypeOf<typeof defaultsSpec>;

export const clusterKind: Kind = {
  kind: 'Cluster',
  description: 'One cluster of the inventory. It gets a folder in the output.',
  folder: 'clusters',
  spec: clusterSpec,
  example: `apiVersion: fanfold.dev/v1
kind: Cluster
metadata:
  name: eu-2
  labels: {env: prod, region: eu, cloud: aws}
spec:
  kubernetesVersion: "1.34"
  properties: {domain: eu.example.com}
`,
};

export const clusterDefaultsKind: Kind = {
  kind: 'ClusterDefaults',
  description: "Values shared by many clusters, merged by rising priority. A Cluster's own values win.",
  folder: 'clusters',
  spec: defaultsSpec,
  example: `apiVersion: fanfold.dev/v1
kind: ClusterDefaults
metadata: {name: prod}
spec:
  clusters: {matchLabels: {env: prod}}
  properties: {logLevel: warn}
`,
};
