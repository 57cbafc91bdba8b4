import type { Bundles } from '../../compile/render/bundle.js';
import { sortBy, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Change, ChangeSet } from '../../core/model/tree.js';
import { type Documents, hashOfDocuments, type PlannedFiles } from '../../output/files.js';
import { IMPORTS_UNIT, NAMESPACES_UNIT } from '../../output/layout.js';
import { indexFile, type Output } from '../../output/output.js';
import { planServices } from '../services/services.js';
import { assemble } from './assemble.js';
import { mergeNamespaces } from './namespaces.js';

/** The files that a source asks for, with no wave, Hold or rejection in the way. They are for comparing, never for writing. */
export function endState(fleet: Fleet, bundles: Bundles, previous: Output): PlannedFiles {
  const ignored = new Diagnostics();
  const namespaces = mergeNamespaces(bundles, ignored);
  const contents = { fleet, bundles, namespaces, previous, approvals: fleet.settings.approvals };
  const services = planServices(contents, ignored);
  const units = new Map([
    [NAMESPACES_UNIT, namespaces],
    [IMPORTS_UNIT, services.imports],
  ]);
  const clusters = fleet.clusters.map(({ name }) => name);
  return assemble({ ...contents, units, state: new Map([indexFile(clusters, [], [], false), ...services.files]) });
}

/** Compares documents, and joins none into a file. */
export function changesBetween(before: PlannedFiles, after: PlannedFiles): ChangeSet {
  const changes = unique([...before.keys(), ...after.keys()]).flatMap((path): Change | [] => {
    const [old, now] = [before.get(path), after.get(path)];
    if (old === undefined || now === undefined) return { action: old === undefined ? 'create' : 'delete', path };
    return isSame(old, now) ? [] : { action: 'update', path };
  });
  return sortBy(changes, ({ path }) => path);
}

function isSame(a: string | Documents, b: string | Documents): boolean {
  if (a === b || typeof a === 'string' || typeof b === 'string') return a === b;
  return hashOfDocuments(a) === hashOfDocuments(b);
}
