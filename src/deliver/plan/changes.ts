import { posix } from 'node:path';
import type { Bundles } from '../../compile/render/bundle.js';
import { sortBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Cluster } from '../../core/model/fleet.js';
import type { Change, ChangeSet } from '../../core/model/tree.js';
import { hashOfIntact, kustomizationText, type PlannedTree, sameText } from '../../output/files.js';
import { isToolUnit, KUSTOMIZATION, MANIFESTS, STATE_FOLDER, topOf } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { inListOrder } from './assemble.js';

/** Finds the files that are as the source wants them, before anything reads them to learn what the clusters have. */
export function recognise(wanted: Bundles, previous: Output): void {
  for (const [workload, byCluster] of wanted) {
    for (const [cluster, { objects }] of byCluster)
      if (previous.units(cluster).has(workload)) previous.holds(`${cluster}/${workload}/${MANIFESTS}`, objects);
  }
}

/** What turns the previous output into the next. Files outside the folders that Fanfold owns are left alone. */
export function compare(previous: Output, next: PlannedTree): ChangeSet {
  const owned = new Set([STATE_FOLDER, ...previous.clusters]);
  const stale = new Set(previous.tree.paths.filter((path) => owned.has(topOf(path))));
  const changes: Change[] = [];
  for (const path of next.files.keys()) {
    const action = stale.delete(path) ? changeOf(path, previous, next) : 'create';
    if (action === 'create') changes.push({ action: wasListed(path, previous, owned) ? 'restore' : action, path });
    else if (action) changes.push({ action, path });
  }
  for (const path of stale) changes.push({ action: 'delete', path });
  return sortBy(changes, ({ path }) => path);
}

/** For a file that the previous output lists. A link counts as no file. */
function changeOf(path: string, previous: Output, next: PlannedTree): Change['action'] | undefined {
  const file = next.files.get(path);
  if (typeof file === 'object' && previous.holds(path, file)) return undefined;
  const content = next.content(path);
  if (typeof file === 'string' && content && previous.tree.holds?.(path, content)) return undefined;
  const [cluster = '', unit = ''] = path.split('/');
  const hash = typeof file === 'object' ? previous.manifestsFile(cluster, unit).hash() : undefined;
  if (hash) return hash === content?.hash ? undefined : 'update';
  const old = previous.tree.read(path);
  if (old === undefined) return 'create';
  if (sameText(old, next.read(path) ?? '')) return undefined;
  return wasEdited(path, old, previous) ? 'restore' : 'update';
}

/** Reports each folder that a new cluster needs and that holds someone else's files. */
export function checkOwnership(previous: Output, clusters: readonly Cluster[], diagnostics: Diagnostics): void {
  if (previous.isDamaged) return;
  const owned = new Set(previous.clusters);
  const wanted = new Set(clusters.map(({ name }) => name));
  for (const top of new Set(previous.tree.paths.map(topOf))) {
    // Two names that differ only in case are one folder on macOS and Windows.
    if (owned.has(top) || !wanted.has(top.toLowerCase())) continue;
    const message = `cluster ${top.toLowerCase()} needs this folder, but Fanfold did not write it`;
    diagnostics.error(previous.originOf(top), message, 'Move it away or delete it, or give the cluster another name.');
  }
}

/** Whether the cluster's kustomization lists the file. If so, and it is missing, it was deleted by hand. */
function wasListed(path: string, previous: Output, owned: ReadonlySet<string>): boolean {
  const cluster = topOf(path);
  if (cluster === STATE_FOLDER || !owned.has(cluster)) return false;
  const beside = previous.kustomizationBeside(path);
  const list = beside ?? previous.tree.read(`${cluster}/${KUSTOMIZATION}`);
  const entry = beside ? posix.basename(path) : path.slice(cluster.length + 1);
  return list === undefined || list.split(/\r?\n/).some((line) => line.replace(/^- "?|"$/g, '') === entry);
}

function wasEdited(path: string, text: string, previous: Output): boolean {
  const cluster = topOf(path);
  if (path.endsWith(`/${MANIFESTS}`) && cluster !== STATE_FOLDER) return !hashOfIntact(text);
  if (path !== `${cluster}/${KUSTOMIZATION}`) return false;
  const files = [...previous.units(cluster)].flatMap(([unit, paths]) => (isToolUnit(unit) ? [] : paths));
  return !sameText(text, kustomizationText(inListOrder(files.map((file) => file.slice(cluster.length + 1)))));
}
