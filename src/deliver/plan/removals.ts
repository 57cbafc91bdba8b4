import type { Bundles } from '../../compile/render/bundle.js';
import { syncSettings } from '../../compile/sync/settings.js';
import { getOrCreate, splitBy } from '../../core/collections.js';
import { getIn } from '../../core/json.js';
import { isObserved, mayOutliveOutput } from '../../core/kube/marks.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { SyncSpec } from '../../core/model/sync.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { MANIFESTS } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { keyOfRemoved, type Removals, type RemovedObject, removalsFile } from '../../output/state/removals.js';
import type { StateFile } from '../../output/state/state.js';

/** One object that is still there is enough to show that a removal was not applied, so the list can be short. */
const MOST_OBJECTS = 20;

/** The state that tells `collect` which objects must be gone: what `changes` remove, and what earlier builds did. */
export function removalsFiles(
  { fleet, bundles, previous }: { readonly fleet: Fleet; readonly bundles: Bundles; readonly previous: Output },
  earlier: ReadonlyMap<string, Removals>,
  changes: ChangeSet,
): StateFile[] {
  const removed = new Map<string, RemovedObject[]>();
  for (const { action, path } of changes) {
    const [cluster = '', workload = '', file] = path.split('/');
    const bundle = action === 'update' && file === MANIFESTS ? bundles.get(workload)?.get(cluster) : undefined;
    if (bundle === undefined) continue;
    const texts = new Set(bundle.objects.map(({ text }) => text));
    for (const text of previous.documents(cluster, workload).filter((each) => !texts.has(each))) {
      const { key, object } = previous.parse(text) ?? {};
      if (!object || bundle.objects.some((each) => each.key === key) || !isObserved(object) || mayOutliveOutput(object))
        continue;
      const {
        apiVersion,
        kind,
        metadata: { namespace, name },
      } = object;
      getOrCreate(removed, workload, () => []).push({ apiVersion, kind, ...(namespace && { namespace }), name });
    }
  }
  const syncOf = syncSettings(fleet);
  return fleet.workloads.flatMap(({ name }) => {
    const all = [...(removed.get(name) ?? []), ...(earlier.get(name)?.objects ?? [])];
    if (all.length === 0) return [];
    const objects = splitBy(all, keyOfRemoved)
      .map(([first]) => first)
      .slice(0, MOST_OBJECTS);
    const unpruned = [...(bundles.get(name)?.keys() ?? [])].filter((cluster) => !prunes(syncOf(name, cluster).sync));
    return [removalsFile(name, { objects, unpruned })];
  });
}

function prunes({ prune, argocd, flux }: SyncSpec): boolean {
  return ![prune, getIn(argocd, ['syncPolicy', 'automated', 'prune']), flux?.prune].includes(false);
}
