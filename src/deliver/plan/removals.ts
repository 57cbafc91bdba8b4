import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { prunes, syncSettings } from '../../compile/sync/settings.js';
import { getOrCreate, splitBy } from '../../core/collections.js';
import { isHook, isObserved, mayOutliveOutput } from '../../core/kube/marks.js';
import { keyOf } from '../../core/kube/object.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { MANIFESTS } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { asObject, asRemoved, type Removals, type RemovedObject, removalsFile } from '../../output/state/removals.js';
import type { StateFile } from '../../output/state/state.js';

/** One object on each cluster is enough to show that a removal was not applied, so the list can be short. */
const MOST_OBJECTS = 20;

/** The state that tells `collect` which objects must be gone: what `changes` remove, and what earlier builds did. */
export function removalsFiles(
  { fleet, bundles, previous }: { readonly fleet: Fleet; readonly bundles: Bundles; readonly previous: Output },
  earlier: ReadonlyMap<string, Removals>,
  changes: ChangeSet,
): StateFile[] {
  const [removed, syncOf] = [removedBy(changes, bundles, previous), syncSettings(fleet)];
  return fleet.workloads.flatMap(({ name }) => {
    const objects = latestRemoved(removed.get(name), earlier.get(name));
    if (objects.length === 0) return [];
    const unpruned = [...(bundles.get(name)?.keys() ?? [])].filter((cluster) => !prunes(syncOf(name, cluster).sync));
    return [removalsFile(name, { objects, unpruned })];
  });
}

/** By workload, a list for each cluster. */
export function removedBy(changes: ChangeSet, bundles: Bundles, previous: Output): Map<string, RemovedObject[][]> {
  const removed = new Map<string, RemovedObject[][]>();
  const known = new Map<Bundle, Map<string | undefined, RemovedObject[]>>();
  for (const { action, path } of changes) {
    const [cluster = '', workload = '', file] = path.split('/');
    const bundle = action === 'update' && file === MANIFESTS ? bundles.get(workload)?.get(cluster) : undefined;
    if (bundle === undefined) continue;
    const old = previous.manifestsFile(cluster, workload);
    const byHash = getOrCreate(known, bundle, () => new Map<string | undefined, RemovedObject[]>());
    const gone = getOrCreate(byHash, old.hash(), () => goneFrom(old.documents(), bundle, previous));
    if (gone.length > 0) getOrCreate(removed, workload, () => []).push(gone);
  }
  return removed;
}

function goneFrom(documents: readonly string[], { objects }: Bundle, previous: Output): RemovedObject[] {
  const keys = new Set(objects.map(({ key }) => key));
  return documents
    .flatMap((text) => (keys.has(previous.identify(text)?.key ?? '') ? [] : (previous.parse(text) ?? [])))
    .filter(({ key }) => !keys.has(key))
    .map(({ object }) => object)
    .filter((object) => isObserved(object) && !isHook(object) && !mayOutliveOutput(object))
    .map(asRemoved);
}

export function latestRemoved(lists: readonly RemovedObject[][] = [], earlier?: Removals): RemovedObject[] {
  const old = earlier?.objects ?? [];
  const oneForEach = distinct(lists.flatMap((list) => list.slice(0, 1)));
  const most = Math.max(MOST_OBJECTS, oneForEach.length, old.length);
  return distinct([...oneForEach, ...lists.flat(), ...old]).slice(0, most);
}

function distinct(objects: readonly RemovedObject[]): RemovedObject[] {
  return splitBy(objects, (each) => keyOf(asObject(each))).map(([first]) => first);
}
