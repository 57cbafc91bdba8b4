import { withNamespace } from '../../compile/namespaces.js';
import { flagsFor, flagsOf, ObjectSelections } from '../../compile/place/object-selection.js';
import type { Bundle, Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { isNamespace, isSecret, keyOf } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { combineFlags, type Flags, noFlags } from '../../core/model/flags.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import { select } from '../../core/model/selectors.js';
import { compileQuery } from '../../core/model/status-query.js';
import { type Interest, type Interests, reportingFile } from '../../output/state/reporting.js';
import type { StateFile } from '../../output/state/state.js';

type Sighting = Pick<RenderedObject, 'object' | 'key' | 'source' | 'flags'>;

/** One source object, followed through the traits to all of its clusters. */
interface Trail {
  flags: Flags;
  file?: string;
  readonly clustersByKey: Map<string, string[]>;
}

/** Works out which objects' status the policies ask for, so that `collect` does not have to render. */
export function reportingFiles(fleet: Fleet, bundles: Bundles, diagnostics: Diagnostics): StateFile[] {
  for (const collector of fleet.statusCollectors) compileQuery(collector, diagnostics);
  const wishesOf = compileWishes(fleet);
  return fleet.workloads.flatMap((workload) => {
    const objects = interestsIn(bundles.get(workload.name) ?? new Map(), wishesOf(workload));
    return Object.keys(objects).length > 0 ? [reportingFile(workload.name, objects)] : [];
  });
}

function asks({ wantSingletonReportedState, wantMultiWECReportedState, statusCollectors }: Flags): boolean {
  return wantSingletonReportedState || wantMultiWECReportedState || statusCollectors.length > 0;
}

/**
 * The flags that policies give to a workload's plain and SOPS objects, placed or not. Bundles alone would miss a policy
 * that reaches no cluster, and they hold no flags for SOPS files.
 */
function compileWishes(fleet: Fleet): (workload: Workload) => Sighting[] {
  // Placement has reported these policies' errors already.
  const reported = new Diagnostics();
  const selections = new ObjectSelections(fleet);
  const asking = fleet.placementPolicies
    .filter(({ spec }) => [spec, ...(spec.rules ?? [])].map(flagsOf).some(asks))
    .map((policy) => ({
      selection: selections.compile(policy, reported),
      workloads: new Set(select(policy.spec.workloads, 'workload', fleet.workloads, policy.origin, reported)),
    }));
  return (workload) => {
    const askers = asking.filter(({ workloads }) => workloads.has(workload)).map(({ selection }) => selection);
    if (askers.length === 0) return [];
    const catalogue = Catalogue.builtIn();
    const sources = [...workload.content.objects, ...workload.content.sealed.flatMap(({ objects }) => objects)];
    const surroundings = { objects: sources.map(({ object }) => object), catalogue };
    return sources.map((source) => {
      const object = withNamespace(source.object, workload.spec.namespace, catalogue);
      return { object, key: keyOf(object), source, flags: flagsFor(askers, object, surroundings) ?? noFlags };
    });
  };
}

function interestsIn(byCluster: ReadonlyMap<string, Bundle>, wishes: readonly Sighting[]): Interests {
  const shared = new Map<Bundle, string[]>();
  for (const [cluster, bundle] of byCluster) getOrCreate(shared, bundle, () => []).push(cluster);
  const isAsked = (objects: readonly Sighting[]): boolean => objects.some(({ flags }) => asks(flags));
  if (!isAsked(wishes) && ![...shared.keys()].some(({ objects }) => isAsked(objects))) return {};
  const wanted = [...trailsOf(shared, wishes)].filter(([, { flags }]) => asks(flags));
  return Object.fromEntries(wanted.map(([key, trail]) => [key, interestOf(trail, byCluster.size)]));
}

/** Follows every object, because a cluster counts even if the policy that put the object there asks for no status. */
function trailsOf(shared: ReadonlyMap<Bundle, readonly string[]>, wishes: readonly Sighting[]): Map<string, Trail> {
  const sourceKeyOf = sourceKeys([...shared.keys()]);
  const trails = new Map<string, Trail>();
  const follow = (each: Sighting, clusters: readonly string[]): void => {
    if (isSecret(each.object) || isNamespace(each.object)) return;
    const trail = getOrCreate(trails, sourceKeyOf(each), () => ({ flags: noFlags, clustersByKey: new Map() }));
    trail.flags = combineFlags(trail.flags, each.flags);
    if (each.source?.ownDocument) trail.file ??= each.source.origin.source.file;
    if (clusters.length > 0) getOrCreate(trail.clustersByKey, each.key, () => []).push(...clusters);
  };
  for (const [{ objects, sealed }, clusters] of shared) {
    for (const each of objects) follow(each, clusters);
    for (const { object } of [...sealed.values()].flatMap((file) => file.objects)) {
      follow({ object, key: keyOf(object), flags: noFlags }, clusters);
    }
  }
  for (const wish of wishes) follow(wish, []);
  return trails;
}

/** A held object has no link to its source, so it uses that of the object with the same key on another cluster. */
function sourceKeys(bundles: readonly Bundle[]): (object: Sighting) => string {
  const known = new Map<string, string>();
  for (const { objects } of bundles) {
    for (const { key, source } of objects) if (source) getOrCreate(known, key, () => keyOf(source.object));
  }
  return ({ key, source }) => (source ? keyOf(source.object) : (known.get(key) ?? key));
}

function interestOf({ flags, file, clustersByKey }: Trail, total: number): Interest {
  // A single cluster is always named, because during a handover the workload is on a second one too.
  const renderedAs = [...clustersByKey].map(
    ([key, clusters]) => [key, total > 1 && clusters.length === total ? 'all' : unique(clusters).sort()] as const,
  );
  return {
    renderedAs: Object.fromEntries(renderedAs),
    ...(flags.wantSingletonReportedState && { singleton: true }),
    ...(flags.wantSingletonReportedState && file !== undefined && { file }),
    ...(flags.wantMultiWECReportedState && { summary: true }),
    ...(flags.statusCollectors.length > 0 && { collectors: flags.statusCollectors }),
  };
}
