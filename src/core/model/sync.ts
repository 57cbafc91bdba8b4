import { type Shape, shape, type TypeOf } from '../shape.js';
import { applicationOverlay, goDuration, kustomizationOverlay, objectName } from './sync-overlays.js';
import { targetShape } from './targets.js';

const ignoreRule = shape.object(
  'Fields that something in the cluster may change.',
  {
    target: targetShape('The objects. Default: all.'),
    fieldPaths: shape.strings('Such as spec.replicas. [*] stands for every item of a list.', { minItems: 1 }),
  },
  ['fieldPaths'],
);

const fields = {
  prune: shape.boolean('Set to false to leave objects on the cluster when they leave the output. Default: true.'),
  force: shape.boolean('Replaces an object whose immutable field changed, unless it holds data. Default: false.'),
  timeout: goDuration("How long a sync may take under Flux, and a hook's Job under Argo CD."),
  awaited: shape.boolean(
    "Makes its dependants wait until it is healthy. Default: true if it has one. For a team's workload, other teams' do not count.",
  ),
  serviceAccountName: objectName("The account in the Kustomization's namespace that Flux applies the objects as."),
  fluxNamespace: objectName("Where the Kustomization lives, to use Secrets or an account there. Default: Flux's own."),
  ignoreDifferences: shape.list('Fields that are not put back, and are no drift, when they change.', ignoreRule),
  argocd: applicationOverlay,
  flux: kustomizationOverlay,
};

export const syncShape = (description: string): Shape<SyncSpec> => shape.object(description, fields);

/** How Argo CD or Flux syncs a workload. */
export type SyncSpec = { readonly [K in keyof typeof fields]?: TypeOf<(typeof fields)[K]> };
