import { posix } from 'node:path';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { FluxSettings } from '../../core/model/settings.js';
import type { Planner } from '../../deliver/plan/plan.js';
import { checkOutputPath } from '../../deliver/publish/output-path.js';
import { lazyCatalogue } from '../../deliver/sync/files.js';
import { fluxNamespace, fluxObjects, fluxRoot } from '../../deliver/sync/flux.js';
import { syncUnits } from '../../deliver/sync/units.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import {
  type BootstrapOptions,
  type BootstrapResult,
  type Connection,
  checkName,
  loadConnection,
} from './connection.js';

export interface FluxOptions extends BootstrapOptions {
  readonly cluster: string;
  /** The Secret that holds the repository's credentials. Default: none, or for SSH the GitRepository's name. */
  readonly secret?: string;
}

/** The GitRepository that `flux bootstrap` makes. Flux syncs it from git, and would undo any change of ours. */
const FLUX_OWN_SOURCE = 'flux-system';

export async function fluxConnection(options: FluxOptions, planner: Planner): Promise<BootstrapResult> {
  const { fleet, connection } = await loadConnection(options);
  const { settings } = fleet;
  const { flux } = settings.output;
  if (flux === undefined) return withoutRoot(connection, options, planner);
  checkOutputPath(settings, connection.folder);
  const root = fluxRoot(options.cluster, settings, flux);
  if (flux.source !== FLUX_OWN_SOURCE)
    return { objects: [gitRepository(connection, flux, options), root], diagnostics: [] };
  const message = `the GitRepository ${FLUX_OWN_SOURCE} is Flux's own, so it is not printed`;
  const remedy = `Check that it reads the branch ${connection.branch} of ${connection.url}. If not, give output.flux.source another name.`;
  return { objects: [root], diagnostics: [{ severity: 'warning', message, remedy }] };
}

/**
 * Without `output.flux` there is no root Kustomization, so this gives one for each current unit. They have the names
 * that `output.flux` would give them, so a root can adopt them later.
 */
async function withoutRoot(connection: Connection, options: FluxOptions, planner: Planner): Promise<BootstrapResult> {
  const { root, cluster } = options;
  const { fleet, files, bundles } = await planner({ root });
  const flux = { source: 'fleet', path: connection.folder };
  const output = Output.read(plannedTree(files), fleet.settings.paths.rendered, new Diagnostics());
  const units = syncUnits(fleet, bundles)(cluster, output.units(cluster).keys());
  const settings = { ...fleet.settings, output: { ...fleet.settings.output, flux } };
  const message = 'without output.flux, a workload that is added or removed later needs another bootstrap';
  return {
    objects: [
      gitRepository(connection, flux, options),
      ...fluxObjects(cluster, units, settings, lazyCatalogue(fleet, bundles)),
    ],
    diagnostics: [
      { severity: 'warning', message, remedy: 'Set output.flux.source to fleet in fanfold.yaml, and publish.' },
    ],
  };
}

function gitRepository(connection: Connection, flux: FluxSettings, { cluster, ...options }: FluxOptions): KubeObject {
  const url = fluxUrl(connection.url);
  const secret = options.secret ?? (url.startsWith('ssh:') ? flux.source : undefined);
  return {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'GitRepository',
    metadata: { name: flux.source, namespace: fluxNamespace(flux) },
    spec: {
      url,
      ref: { branch: connection.branch },
      interval: '1m',
      ...(secret !== undefined && { secretRef: { name: checkName(secret, '--secret') } }),
      ignore: ignoreAllBut(posix.join(connection.folder, cluster)),
    },
  };
}

/** Flux does not read the short form `git@host:path`. */
function fluxUrl(url: string): string {
  const full = url.replace(/^([\w.-]+@[\w.-]+):\/?/, 'ssh://$1/');
  if (/^(https?|ssh):\/\//.test(full)) return full;
  throw failure(`Flux cannot read a repository at ${url}`, 'Give an https:// or ssh:// URL with --repo.');
}

/** Ignore rules that keep one folder, so that a cluster neither stores nor reacts to the rest of the fleet. */
function ignoreAllBut(folder: string): string {
  const parts = folder.split('/').map((part) => part.replace(/[*?[\\]/g, '\\$&'));
  const above = (depth: number): string => ['', ...parts.slice(0, depth), ''].join('/');
  return parts.map((_, depth) => `${above(depth)}*\n!${above(depth + 1)}\n`).join('');
}
