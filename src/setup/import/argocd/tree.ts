import { posix } from 'node:path';
import { FanfoldError } from '../../../core/diagnostics.js';
import {
  canonicalJson,
  compact,
  filterFields,
  getIn,
  type JsonObject,
  keysOf,
  listAt,
  objectAt,
  stringAt,
} from '../../../core/json.js';
import { ARGO_SYNC_WAVE } from '../../../core/kube/marks.js';
import { fileOrigin } from '../../../core/origin.js';
import { orSkip } from '../checkout.js';
import type { Skipped } from '../model.js';
import { GIVE_CLUSTERS, OWN_SERVER, UNKNOWN_SERVER } from './clusters.js';
import type { Context } from './context.js';
import { hostOf } from './hosts.js';
import { type Application, type ArgoCluster, idOf, isOwner, lineageOf, type Owner } from './model.js';
import { expand } from './sets/expand.js';
import { type Rendered, render } from './sources/render.js';
import { sourcesOf } from './sources/sources.js';

/** An Application or an ApplicationSet, and all that it makes. */
export interface Node {
  readonly owner: Owner;
  readonly object: JsonObject;
  /** Missing for a set, and for an Application that could not be read. */
  readonly made?: { readonly application: Application; readonly sources: readonly Rendered[] };
  readonly children: readonly Node[];
  readonly skipped: readonly Skipped[];
  readonly left?: Skipped;
}

type Place = Pick<Owner, 'origin' | 'parent' | 'host'> & { readonly namespace?: string };
type Extras = Pick<Application, 'general' | 'selector'>;

/** Deeper than any real app-of-apps. A chart could make ever new Applications of itself. */
const DEEPEST = 12;

export function grow(object: JsonObject, place: Place, context: Context, extras?: Extras): Promise<Node> {
  const owner: Owner = {
    ...place,
    kind: object.kind === 'ApplicationSet' ? 'ApplicationSet' : 'Application',
    name: stringAt(object, 'metadata', 'name') ?? '',
    // A set's Applications live in its own namespace, and it takes no notice of their waves.
    namespace: (!extras && stringAt(object, 'metadata', 'namespace')) || place.namespace || 'argocd',
    wave: extras ? 0 : Number(stringAt(object, 'metadata', 'annotations', ARGO_SYNC_WAVE)) || 0,
  };
  return owner.kind === 'ApplicationSet'
    ? growSet(owner, object, context)
    : growApplication(owner, object, context, extras);
}

/** A chart or a kustomization that is installed by hand, as if an Application named it. Its children have no parent. */
export async function growMaker(file: string, context: Context): Promise<Node> {
  const destination = { server: OWN_SERVER, namespace: 'argocd' };
  const [origin, host] = [fileOrigin(file), hostOf(file, context)];
  const [path, skipped] = [posix.dirname(file), [] as Skipped[]];
  const owner = {
    kind: 'Application',
    namespace: 'argocd',
    name: posix.basename(path).replace(/^\.$/, 'root'),
    wave: 0,
    origin,
  } as const;
  const object = { spec: { destination } };
  const grown = await orSkip({ file, what: 'the Applications that this makes' }, skipped, async () => {
    const application = {
      ...owner,
      object,
      general: object,
      cluster: context.clusters.of(destination, host, origin),
    };
    const type = file.endsWith('Chart.yaml') ? 'helm' : 'kustomize';
    const sources = [await render({ application, type, path, spec: {}, general: {} }, context)];
    return {
      made: { application, sources },
      children: await childrenOf(sources, { namespace: 'argocd', host }, context),
    };
  });
  return { owner, object, children: [], ...grown, skipped };
}

async function growApplication(owner: Owner, object: JsonObject, context: Context, extras?: Extras): Promise<Node> {
  const skipped: Skipped[] = [];
  const grown = await orSkip(describe(owner), skipped, async () => {
    const destination = getIn(object, ['spec', 'destination']);
    const cluster = context.clusters.of(destination, owner.host, owner.origin);
    const application = { ...owner, object, general: object, ...extras, cluster };
    const sources = await Promise.all((await sourcesOf(application, context)).map((each) => render(each, context)));
    // Applications that are sent to another cluster belong to that cluster's own Argo CD.
    const isSame = cluster.server === OWN_SERVER || cluster.server.endsWith(UNKNOWN_SERVER);
    const place = { parent: owner, host: isSame ? owner.host : cluster, namespace: stringAt(destination, 'namespace') };
    return { made: { application, sources }, children: await childrenOf(sources, place, context) };
  });
  return { owner, object, children: [], ...grown, skipped };
}

function childrenOf(sources: readonly Rendered[], place: Omit<Place, 'origin'>, context: Context): Promise<Node[]> {
  const above = place.parent ? lineageOf(place.parent) : [];
  const isAbove = (object: JsonObject): boolean =>
    above.some(({ kind, name }) => kind === object.kind && name === stringAt(object, 'metadata', 'name'));
  const owners = sources.flatMap(({ objects }) => objects.filter(({ object }) => isOwner(object) && !isAbove(object)));
  const growing = above.length < DEEPEST ? owners : [];
  return Promise.all(growing.map(({ object, file }) => grow(object, { ...place, origin: fileOrigin(file) }, context)));
}

async function growSet(owner: Owner, object: JsonObject, context: Context): Promise<Node> {
  const { origin, host, namespace } = owner;
  const spec = objectAt(object, 'spec') ?? {};
  // A set that was sent to just one other cluster may be on a hub, which knows all the rest.
  const lineage = lineageOf(owner);
  const isOneOfMany = lineage[0]?.host !== undefined || lineage.some(({ parent }) => parent?.kind === 'ApplicationSet');
  const set = { context, origin, host: isOneOfMany ? host : undefined, usesGo: spec.goTemplate === true };
  const clusterOf = (application: JsonObject, hint?: string): ArgoCluster | undefined => {
    try {
      return context.clusters.of(getIn(application, ['spec', 'destination']), host, origin, hint);
    } catch (error) {
      // The Application reports it for itself.
      if (error instanceof FanfoldError) return undefined;
      throw error;
    }
  };
  const skipped: Skipped[] = [];
  const batches = await Promise.all(
    listAt(spec, 'generators').map((each) =>
      orSkip(describe(owner), skipped, () => expand(spec, each, set, clusterOf)),
    ),
  );
  const children = await Promise.all(
    batches.flatMap((batch = []) =>
      batch.map(({ object: made, general, selector }) =>
        grow(made, { origin, host, namespace, parent: owner }, context, {
          general,
          selector: selector && forFleet(selector),
        }),
      ),
    ),
  );
  if (stringAt(spec, 'strategy', 'type') === 'RollingSync') {
    const remedy =
      'Before you hand over, write its steps as the waves of a RolloutPolicy, and turn on automatic syncing.';
    skipped.push(noteOn(owner, `has a RollingSync, which is not converted. ${remedy}`));
  }
  if (children.length > 0 || skipped.length > 0) return { owner, object, children, skipped };
  const idle = 'makes no Application for the clusters that are known.';
  const needsClusters = !context.clusters.areListed && canonicalJson(spec.generators).includes('"clusters":');
  if (needsClusters) return { owner, object, children, skipped: [noteOn(owner, `${idle} ${GIVE_CLUSTERS}`)] };
  return { owner, object, children, skipped, left: noteOn(owner, idle) };
}

/** A Cluster has none of Argo CD's own labels. */
function forFleet(selector: JsonObject): JsonObject {
  const isOurs = (key: string | undefined): boolean => key !== 'argocd.argoproj.io/secret-type';
  const labels = filterFields(objectAt(selector, 'matchLabels') ?? {}, isOurs);
  const expressions = listAt(selector, 'matchExpressions').filter((each) => isOurs(stringAt(each, 'key')));
  return compact({
    matchLabels: keysOf(labels).length > 0 ? labels : undefined,
    matchExpressions: expressions.length > 0 ? expressions : undefined,
  });
}

export function describe(owner: Owner): { file: string; what: string } {
  return { file: owner.origin.source.file, what: `${owner.kind} ${idOf(owner)}` };
}

export function noteOn(owner: Owner, text: string): Skipped {
  const { file, what } = describe(owner);
  return { file, reason: `${what} ${text}` };
}
