import type { Diagnostics } from '../../core/diagnostics.js';
import type { KubeObject } from '../../core/kube/object.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/removals/<workload>.yaml` lists the objects that lately left a workload. While a cluster still has one of
// them, it has not applied the change that removed it, even if every other object matches.

const text = shape.string('');
const removed = shape.stored({ apiVersion: text, kind: text, namespace: text, name: text }, [
  'apiVersion',
  'kind',
  'name',
]);
const stored = shape.stored(
  {
    objects: shape.list('The newest first.', removed),
    unpruned: shape.strings('The clusters on which sync.prune is false, so that the objects may stay.'),
  },
  ['objects'],
);
export const REMOVALS = stateKind('Removals', 'removals', stored);

export type RemovedObject = TypeOf<typeof removed>;
export type Removals = TypeOf<typeof stored>;

/** By workload. */
export function readRemovals(output: Output, diagnostics: Diagnostics): Map<string, Removals> {
  return output.state(REMOVALS, diagnostics);
}

export function removalsFile(workload: string, { objects, unpruned = [] }: Removals): StateFile {
  return stateFile(REMOVALS, workload, {
    metadata: { name: workload },
    objects,
    ...(unpruned.length > 0 && { unpruned }),
  });
}

export function asRemoved({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): RemovedObject {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

export function asObject({ apiVersion, kind, ...metadata }: RemovedObject): KubeObject {
  return { apiVersion, kind, metadata };
}
