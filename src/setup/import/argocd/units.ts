import { createdNamespace, isBuiltInNamespace, isNamespaceName, withNamespace } from '../../../compile/namespaces.js';
import { groupBy, mapValues, splitBy } from '../../../core/collections.js';
import { filterFields, keysOf, mergeDeep, objectAt, stringAt } from '../../../core/json.js';
import { isCrd, type KubeObject, keyOf } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { Skipped } from '../model.js';
import type { Context } from './context.js';
import type { Share } from './drafts/draft.js';
import { draftsOf } from './drafts/drafts.js';
import { type ArgoUnit, idOf, isOwner } from './model.js';
import { withOrder } from './order.js';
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
  const complete = splitBy(shares, ({ application }) => application).filter((all) =>
    all.every((share) => drafts.has(share)),
  );
  const catalogues = mapValues(
    groupBy(shares, ({ application }) => application.cluster.name),
    (all) => Catalogue.builtIn().withDefinitions(all.flatMap(objectsOf).filter(isCrd)),
  );
  const unitOf = (share: Share, index: number): ArgoUnit[] => {
    const { application } = share;
    const [cluster, draft] = [application.cluster.name, drafts.get(share)];
    if (!draft) return [];
    const id = idOf(application) + (index > 0 ? ` (part ${index + 1})` : '');
    const objects = applied(share, catalogues.get(cluster) ?? Catalogue.builtIn());
    const settings = settingsOf(application.object);
    return [{ application, cluster, id, file: describe(application).file, objects, settings, after: [], draft }];
  };
  return withOrder(complete.flatMap((all) => all.flatMap(unitOf)));
}

function sharesOf({ application, sources }: Share): Share[] {
  const useful = sources.filter(({ objects }) => objects.some(({ object }) => !isOwner(object)));
  const [first, ...others] = useful.filter(({ type }) => type !== 'directory');
  const plain = useful.filter(({ type }) => type === 'directory');
  const groups = [[...(first ? [first] : []), ...plain], ...others.map((each) => [each])];
  return groups.filter((group) => group.length > 0).map((group) => ({ application, sources: group }));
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
