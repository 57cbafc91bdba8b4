import type { Origin } from '../origin.js';
import { type Shape, shape, type TypeOf } from '../shape.js';
import { syncShape } from './sync.js';
import { goDuration, objectName } from './sync-overlays.js';

export const SETTINGS_FILE = 'fanfold.yaml';

const outputPath = shape.string(
  "The output's folder from the top of the repository. Default: paths.rendered, or . with output.branch.",
  { minLength: 1 },
);

const fluxShape = shape.object(
  "Also writes each cluster's Flux Kustomizations.",
  {
    source: objectName('The name of the GitRepository that they read.'),
    namespace: objectName('Where they and the GitRepository live. Default: flux-system.'),
    path: outputPath,
    interval: goDuration('How often Flux corrects drift. Default: 10m.'),
    sopsSecret: objectName("The Secret that holds the SOPS keys. Default: none, so Flux uses its controller's own."),
  },
  ['source'],
);

export type FluxSettings = TypeOf<typeof fluxShape>;

const pin = (example: string): Shape<string> =>
  shape.string(`An exact version, such as ${example}.`, { pattern: '^v?\\d+\\.\\d+\\.\\d+$' });

export type ToolName = 'helm' | 'kustomize';

export const settingsShape = shape.object("A fleet's settings. Every key is optional.", {
  paths: shape.object("Folders, relative to the fleet's root.", {
    templates: shape.string('The workloads. Default: templates.'),
    clusters: shape.string('The inventory. Default: clusters.'),
    policies: shape.string('Policies and definitions. Default: policies.'),
    rendered: shape.string('Written by build. Default: rendered.'),
    status: shape.string('Written by collect. Default: status.'),
  }),
  output: shape.object('Where the output goes, and for whom.', {
    branch: shape.string('The output lives on this branch, and the rendered folder is only a preview.', {
      minLength: 1,
    }),
    flux: fluxShape,
    argocd: shape.object("Also writes each cluster's Argo CD Applications.", { path: outputPath }),
    sync: syncShape('How every workload syncs, unless it or a TraitPolicy says otherwise. A team cannot.'),
  }),
  tools: shape.object('Pins the programs that the fleet builds with. A build refuses any other version.', {
    helm: pin('3.19.0'),
    kustomize: pin('5.7.1'),
  }),
  validation: shape.enum('What an object that breaks its schema does. Default: strict.', ['strict', 'warn', 'off']),
  approvals: shape.strings('Tokens that a build printed; each lets exactly its own change through.'),
  services: shape.object('Multi-cluster services.', {
    imports: shape.enum('render writes ServiceImports; check only reports conflicts. Default: render.', [
      'render',
      'check',
    ]),
  }),
  collect: shape.object('The collector.', {
    branch: shape.string('The branch that status is committed to. Default: main.', { minLength: 1 }),
    heartbeat: shape.string('How often an unchanged report is rewritten. Default: 6h.'),
  }),
});

export type FolderName = 'templates' | 'clusters' | 'policies' | 'rendered' | 'status';

/** `fanfold.yaml`, with its defaults filled in. */
export interface Settings {
  /** Relative to the fleet's root, with `/`, and inside it. */
  readonly paths: Readonly<Record<FolderName, string>>;
  readonly output: NonNullable<TypeOf<typeof settingsShape>['output']>;
  /** The pinned versions, without a `v`. */
  readonly tools: { readonly [Name in ToolName]?: string };
  readonly validation: 'strict' | 'warn' | 'off';
  readonly approvals: readonly string[];
  readonly services: { readonly imports: 'render' | 'check' };
  /** The heartbeat is in milliseconds. */
  readonly collect: { readonly branch: string; readonly heartbeat: number };
  readonly origin: Origin;
}

/** Where `collect` commits, unless `collect.branch` names another branch. */
export const DEFAULT_BRANCH = 'main';
