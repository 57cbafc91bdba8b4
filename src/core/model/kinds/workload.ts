import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import { syncShape } from '../sync.js';
import { targetShape } from '../targets.js';
import type { Kind } from './kind.js';
import { traitUseShape } from './trait-policy.js';

const valuesFile = shape.object(
  'A path, or a path with optional: true.',
  {
    path: shape.string("A path from the workload's folder."),
    optional: shape.boolean('Allows the file to be missing.'),
  },
  ['path'],
);

const helm = shape.object('Renders a Helm chart.', {
  chart: shape.string("A path from the workload's folder; with repo, the chart's name. Default: the folder itself."),
  repo: shape.string('The https:// or oci:// repository of a remote chart, which `fanfold vendor` fetches.'),
  version: shape.string("The remote chart's version, or a range that `fanfold vendor` pins."),
  releaseName: shape.string("Default: the workload's name."),
  values: shape.open('Laid over the chart and valuesFiles.'),
  valuesFiles: shape.list("Paths from the workload's folder; later files win.", shape.orString(valuesFile)),
});

const file = shape.object(
  'A further file of manifests.',
  {
    path: shape.string("A path from the workload's folder."),
    clusters: selectorShape('The clusters that get it. Default: all.'),
    optional: shape.boolean('Allows the file to be missing.'),
  },
  ['path'],
);

const parameter = shape.object(
  'A value that policies may set, and that expressions read as parameters.<name>.',
  {
    name: shape.string('The name that policies use.', { minLength: 1 }),
    description: shape.string('What it is for.'),
    required: shape.boolean('Makes it an error to reach a cluster with no value.'),
    default: shape.json('The value when no policy sets one.'),
    target: targetShape('The objects that fieldPaths are set in. Default: all.'),
    fieldPaths: shape.strings('Fields that take the value, such as spec.replicas.'),
  },
  ['name'],
);

const requires = shape.object('What a cluster must have. One that lacks it is left out.', {
  apis: shape.strings('APIs, such as cert-manager.io/v1.'),
  capabilities: shape.strings('Capabilities, such as gpu.'),
  kubernetesVersion: shape.string('A range, such as ">=1.31".'),
});

const spec = shape.object('How the workload is made.', {
  namespace: shape.string('For namespaced objects that name none. It is created unless it is built in.'),
  createNamespace: shape.boolean('Set to false when something else creates the namespace.'),
  helm,
  kustomize: shape.object("Renders a Kustomize base or overlay. Beside helm, it is applied to the chart's output.", {
    path: shape.string("A path from the workload's folder. Default: the folder itself."),
  }),
  files: shape.list('Further manifests. Folders that start with _ are read only when listed here.', file),
  substitute: shape.orString(
    shape.stringMap("Fills Flux's ${VAR} in the manifests, before traits. A map of variables, or one expression."),
  ),
  parameters: shape.list('The values that policies may set.', parameter),
  traits: shape.list("Applied before any policy's.", traitUseShape),
  requires,
  dependsOn: shape.strings('Workloads that must be on the same cluster, and that sync first.'),
  sync: syncShape('How Argo CD or Flux syncs it.'),
});

export type ParameterSpec = TypeOf<typeof parameter>;
export type WorkloadSpec = Omit<TypeOf<typeof spec>, 'files'> & { readonly files?: readonly ListedFile[] };

export type ListedFile = TypeOf<typeof file> & {
  /** Set when loading: the files that this path may name. They are not read as plain manifests. */
  readonly withheld?: readonly string[];
};

/** An entry of `helm.valuesFiles`, in its long form. */
export function asValuesFile(entry: string | TypeOf<typeof valuesFile>): TypeOf<typeof valuesFile> {
  return typeof entry === 'string' ? { path: entry } : entry;
}

export const workloadKind: Kind = {
  kind: 'Workload',
  description: "Says more about a workload. It is optional, and lives in the workload's folder as workload.yaml.",
  folder: 'templates',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Workload
metadata:
  name: shop
  labels: {team: retail}
spec:
  namespace: shop
  parameters:
    - {name: size, default: 2, target: {kind: Deployment}, fieldPaths: [spec.replicas]}
`,
};
