import { createdNamespace, isBuiltInNamespace, isNamespaceName, withNamespace } from '../../../compile/namespaces.js';
import { groupBy, mapValues, splitBy, unique } from '../../../core/collections.js';
import { filterFields, type JsonObject, keysOf, mergeDeep, objectAt, stringAt } from '../../../core/json.js';
import { matchesLabels } from '../../../core/kube/labels.js';
import { isCrd, type KubeObject, keyOf } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { orSkip } from '../checkout.js';
import type { Draft, Skipped } from '../model.js';
import { validName } from '../workloads.js';
import type { Context } from './context.js';
import { draftOf, type Share } from './drafts/draft.js';
import { namesOf } from './drafts/names.js';
import { type Application, type ArgoUnit, idOf, isOwner, lineageOf, type Owner } from './model.js';
import { CLUSTER_NAME } from './placeholders.js';
import { createsNamespace, settingsOf } from './settings.js';
import { describe, type Node } from './tree.js';

/** Argo CD ignores Helm's tests and rollback hooks, and runs delete hooks only when an Application goes. */
export function isSynced(object: KubeObject): boolean {
  const hook = stringAt(object.metadata.annotations, 'helm.sh/hook');
  const isArgoHook = stringAt(object.metadata.annotations, 'argocd.argoproj.io/hook') !== undefined;
  return hook === undefined || isArgoHook || /\b((pre|post)-(install|upgrade)|crd-install)\b/.test(hook);
}

export function objectsOf({ sources }: Share): KubeObject[] {
  return sources.flatMap(({ objects }) => objects.map(({ object }) => object));
}

/** The units of these Applications. One that has several charts or kustomizations has a unit for each. */
export async function unitsOf(nodes: readonly Node[], context: Context, skipped: Skipped[]): Promise<ArgoUnit[]> {
  const shares = nodes.flatMap(({ made }) => (made ? sharesOf(made) : []));
  const drafts = await draftsOf(shares, context, skipped);
  const failed = new Set(shares.filter((share) => !drafts.has(share)).map(({ application }) => application));
  const kept = shares.filter(({ application }) => !failed.has(application));
  const ids = new Map(
    splitBy(kept, ({ application }) => application).flatMap((all) =>
      all.map((share, index) => [share, idOf(share.application) + (index > 0 ? ` (part ${index + 1})` : '')] as const),
    ),
  );
  const byCluster = groupBy(kept, ({ application }) => application.cluster.name);
  const catalogues = mapValues(byCluster, (all) =>
    Catalogue.builtIn().withDefinitions(all.flatMap(objectsOf).filter(isCrd)),
  );
  // Any selector of Argo CD's leaves out its own cluster, if that has no Secret. A policy's selector must say so.
  const own = context.clusters.all.find(({ secretLabels }) => secretLabels === undefined)?.name ?? '';
  const onOwn = byCluster.get(own)?.map(({ application }) => application.parent);
  const selectorOf = ({ application: { selector, parent } }: Share): JsonObject | undefined =>
    selector && onOwn && !onOwn.includes(parent) && matchesLabels(selector, {})
      ? { ...selector, where: `cluster.name != '${own}'` }
      : selector;
  return [...drafts].flatMap(([share, draft]) => {
    const { application } = share;
    const { name: cluster } = application.cluster;
    if (failed.has(application)) return [];
    const earlier = (byCluster.get(cluster) ?? []).filter((other) => precedes(other.application, application));
    const nearest = earlier.filter((a) => !earlier.some((b) => precedes(a.application, b.application)));
    return {
      application,
      cluster,
      id: ids.get(share) ?? '',
      file: describe(application).file,
      objects: applied(share, catalogues.get(cluster) ?? Catalogue.builtIn()),
      settings: settingsOf(application.object),
      after: nearest.flatMap((other) => ids.get(other) ?? []),
      draft: { ...draft, clusters: selectorOf(share) },
    };
  });
}

function sharesOf({ application, sources }: Share): Share[] {
  const useful = sources.filter(({ objects }) => objects.some(({ object }) => !isOwner(object)));
  const [first, ...others] = useful.filter(({ type }) => type !== 'directory');
  const plain = useful.filter(({ type }) => type === 'directory');
  const groups = [[...(first ? [first] : []), ...plain], ...others.map((each) => [each])];
  return groups.filter((group) => group.length > 0).map((group) => ({ application, sources: group }));
}

/** Clusters share the files that are written for a workload, unless those would differ. */
async function draftsOf(shares: readonly Share[], context: Context, skipped: Skipped[]): Promise<Map<Share, Draft>> {
  const names = namesOf(shares);
  const drafts = new Map<Share, Draft>();
  for (const [name = '', alike] of groupBy(shares, (share) => names.get(share))) {
    const draftAll = async (home: string): Promise<void> => {
      for (const share of alike) {
        const draft = await orSkip(describe(share.application), skipped, () => draftOf(share, name, home, context));
        if (draft) drafts.set(share, draft);
      }
    };
    const home = freeFolder(validName(name), alike, context);
    await draftAll(home);
    const versions = unique(alike.map((share) => JSON.stringify([...(drafts.get(share)?.written ?? [])])));
    if (versions.length > 1) await draftAll(`${home}/${CLUSTER_NAME}`);
  }
  return drafts;
}

/** A new folder beside the workload's source, so that the two can move together. */
function freeFolder(name: string, [share]: readonly Share[], { checkout }: Context): string {
  const beside = (share?.sources[0]?.path ?? '').replace(/[^/]*$/, '');
  let folder = beside + name;
  while (checkout.typeOf(folder)) folder += '-settings';
  return folder;
}

/** The objects as they reach the cluster. Of two with one identity, Argo CD takes the later. */
function applied(share: Share, catalogue: Catalogue): KubeObject[] {
  const { object: application } = share.application;
  const written = stringAt(application, 'spec', 'destination', 'namespace') ?? '';
  const namespace = isNamespaceName(written) ? written : undefined;
  const objects = objectsOf(share).filter((object) => !isOwner(object) && isSynced(object));
  const managed = objectAt(application, 'spec', 'syncPolicy', 'managedNamespaceMetadata') ?? {};
  const metadata = filterFields(managed, (_key, map) => keysOf(map).length > 0);
  const isCreated = namespace !== undefined && createsNamespace(application) && !isBuiltInNamespace(namespace);
  const created = isCreated ? [mergeDeep(createdNamespace(namespace), { metadata }) as KubeObject] : [];
  const all = [...created, ...objects.map((object) => withNamespace(object, namespace, catalogue))];
  return [...new Map(all.map((object) => [keyOf(object), object])).values()];
}

/** Whether a parent that both come from syncs the first in an earlier wave. */
function precedes(a: Application, b: Application): boolean {
  const [first, second] = [lineageOf(a), lineageOf(b)];
  const depth = first.findIndex((owner, index) => owner !== second[index]);
  const [x, y]: (Owner | undefined)[] = [first[depth], second[depth]];
  return x?.parent !== undefined && x.parent === y?.parent && x.wave < y.wave;
}
