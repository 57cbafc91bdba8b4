import { posix } from 'node:path';
import { sortBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Cluster } from '../../core/model/fleet.js';
import type { Change, ChangeSet, Tree } from '../../core/model/tree.js';
import { kustomizationText, sameText } from '../../output/files.js';
import { isToolUnit, KUSTOMIZATION, MANIFESTS, STATE_FOLDER, topOf } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { inListOrder } from './assemble.js';

/** What turns the previous output into the next. Files outside the folders that Fanfold owns are left alone. */
export function compare(previous: Output, next: Tree): ChangeSet {
  const owned = new Set([STATE_FOLDER, ...previous.clusters]);
  const stale = new Set(previous.tree.paths.filter((path) => owned.has(topOf(path))));
  const changes: Change[] = [];
  for (const path of next.paths) {
    const exists = stale.delete(path);
    if (exists && previous.holds(path, next.read(path) ?? '')) continue;
    const old = exists ? previous.read(path) : undefined;
    if (old === undefined) changes.push({ action: wasListed(path, previous, owned) ? 'restore' : 'create', path });
    else if (!sameText(old, next.read(path) ?? ''))
      changes.push({ action: wasEdited(path, old, previous) ? 'restore' : 'update', path });
  }
  for (const path of stale) changes.push({ action: 'delete', path });
  return sortBy(changes, ({ path }) => path);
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
  const [cluster = '', unit = ''] = path.split('/');
  if (path.endsWith(`/${MANIFESTS}`) && cluster !== STATE_FOLDER) return !previous.intactFile(cluster, unit, text);
  if (path !== `${cluster}/${KUSTOMIZATION}`) return false;
  const files = [...previous.units(cluster)].flatMap(([unit, paths]) => (isToolUnit(unit) ? [] : paths));
  return !sameText(text, kustomizationText(inListOrder(files.map((file) => file.slice(cluster.length + 1)))));
}
