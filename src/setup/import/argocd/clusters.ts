import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics, failure } from '../../../core/diagnostics.js';
import { type Json, keysOf, objectAt, type StringMap, setIn, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { fileAndLine, type Origin } from '../../../core/origin.js';
import { declareEntry, validName } from '../../../fleet/inventory/declare.js';
import { readInput } from '../../../fleet/inventory/import.js';
import { argoCdSecret } from '../../../fleet/inventory/importers/argocd.js';
import type { InventoryEntry } from '../../../fleet/inventory/importers/importer.js';
import { readEntries } from '../../../fleet/inventory/importers/read.js';
import { publicAddress } from '../../../fleet/sources/remotes.js';
import type { ArgoCluster } from './model.js';

export const OWN_SERVER = 'https://kubernetes.default.svc';
/** The end of the address that a cluster gets if nothing gives its real one. */
export const UNKNOWN_SERVER = '.address-unknown.invalid';
const SECRET_LABEL = { 'argocd.argoproj.io/secret-type': 'cluster' };
export const GIVE_CLUSTERS =
  "Export Argo CD's cluster Secrets with `kubectl -n argocd get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml`, and give that file with --clusters.";

/** The clusters that Argo CD knows. Without a file that lists them, each destination adds one. */
export class Clusters {
  static async read(
    file: string | undefined,
    documents: readonly Document[],
    warnings: Diagnostics,
  ): Promise<Clusters> {
    const problems = new Diagnostics();
    const entries =
      file === undefined
        ? documents.filter(({ value }) => isReadableSecret(value)).flatMap((each) => argoCdSecret.read(each, problems))
        : readEntries(await readInput(file), file === '-' ? '<stdin>' : file, problems);
    const clusters = new Clusters(file !== undefined);
    const places = new Map<string, Origin>();
    for (const entry of entries.filter(({ kind }) => kind === 'Cluster')) {
      const cluster = clusterOf(entry, problems);
      if (!cluster) continue;
      const first = getOrCreate(places, cluster.name, () => entry.origin);
      if (first === entry.origin) clusters.byName.set(cluster.name, cluster);
      else {
        const message = `this cluster and the one at ${fileAndLine(first)} would both be Cluster ${cluster.name}`;
        problems.error(entry.origin, message, 'Rename or remove one, or give a list of your own with --clusters.');
      }
    }
    problems.stopOnErrors();
    warnings.include(problems);
    if (!clusters.all.some(({ server, name }) => server === OWN_SERVER || name === 'in-cluster'))
      clusters.byName.set('in-cluster', { ...named('in-cluster', OWN_SERVER), secretLabels: undefined });
    return clusters;
  }

  private readonly byName = new Map<string, ArgoCluster>();

  private constructor(
    /** The user listed them, so there are no others. */
    readonly areListed: boolean,
  ) {}

  get all(): ArgoCluster[] {
    return [...this.byName.values()];
  }

  /** The cluster of an Application's destination. `host` is where its Argo CD runs. `hint` may name a new one. */
  of(destination: Json | undefined, host: ArgoCluster | undefined, origin: Origin, hint = ''): ArgoCluster {
    const name = stringAt(destination, 'name') ?? '';
    const server = bare(stringAt(destination, 'server') ?? '');
    if ((name === '') === (server === ''))
      throw failure('its destination must have a name or a server, and not both', 'Give it one of them.', origin);
    const isOwn = name === 'in-cluster' || server === OWN_SERVER;
    const found =
      (isOwn ? host : undefined) ??
      this.all.find((each) => (name === '' ? each.server === server : each.alias === name)) ??
      (isOwn ? this.all.find((each) => each.server === OWN_SERVER) : this.byName.get(validName(name)));
    if (found) return found;
    const shown = name || publicAddress(server);
    if (this.areListed || shown.includes('{{'))
      throw failure(`its destination, ${shown}, is none of the known clusters`, GIVE_CLUSTERS, origin);
    const guesses = [name, hint, URL.canParse(server) ? new URL(server).host : ''].filter((guess) => guess !== '');
    const added = named(guesses.find((guess) => !this.byName.has(validName(guess))) ?? shown, server);
    return getOrCreate(this.byName, added.name, () => added);
  }

  /** Records APIs that a cluster serves. */
  addApis(name: string, apis: readonly string[]): void {
    const cluster = this.byName.get(name);
    if (cluster) this.byName.set(name, { ...cluster, spec: setIn(cluster.spec, ['apis'], apis) });
  }
}

function isReadableSecret(value: Json): boolean {
  const fields = [objectAt(value, 'data'), objectAt(value, 'stringData')].flatMap(keysOf);
  return argoCdSecret.claims(value) && fields.includes('server') && objectAt(value, 'sops') === undefined;
}

function clusterOf(entry: InventoryEntry, problems: Diagnostics): ArgoCluster | undefined {
  const declared = declareEntry(entry, problems);
  if (!declared) return undefined;
  const { labels, spec } = declared;
  const server = entry.access?.server || stringAt(spec, 'properties', 'server');
  const secretLabels = { ...(entry.access?.labels as StringMap | undefined), ...labels, ...SECRET_LABEL };
  return { ...named(entry.name, server), labels, spec, secretLabels, project: entry.access?.project ?? '' };
}

function named(alias: string, address = ''): ArgoCluster {
  const name = validName(alias);
  const server = bare(address) || (name === 'in-cluster' ? OWN_SERVER : `https://${name}${UNKNOWN_SERVER}`);
  return { name, alias, server, project: '', labels: {}, spec: {}, secretLabels: SECRET_LABEL };
}

function bare(server: string): string {
  return publicAddress(server).replace(/\/+$/, '');
}
