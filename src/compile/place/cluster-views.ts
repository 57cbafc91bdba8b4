import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Cluster, Declared, Fleet } from '../../core/model/fleet.js';
import type { LocationSpec } from '../../core/model/kinds/location.js';
import { type Candidate, select } from '../../core/model/selectors.js';
import { at } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import type { Destination } from '../../output/state/bindings.js';
import { seedOf } from './pick/stable-hash.js';

/** A cluster as a policy sees it: `labels` and `facts` hold nothing that its locations hide. */
export interface ClusterView extends Candidate {
  /** When it is reached via a Location, no value from this may appear in a message or a file. */
  readonly cluster: Cluster;
  /** The Locations through which it is reached; empty when it is reached directly. */
  readonly locations: readonly Location[];
  readonly destination: Destination;
  readonly seed: number;
}

export interface Location extends Candidate {
  readonly spec: LocationSpec;
  readonly clusters: readonly Cluster[];
}

/** The clusters that a policy can select from, in name order. */
export interface VisibleClusters {
  readonly views: readonly ClusterView[];
  readonly byName: ReadonlyMap<string, ClusterView>;
  /** Missing when the policy selects clusters directly. */
  readonly locations?: readonly Location[];
}

/** The fleet's clusters, seen directly or through Locations. Policies with the same Locations share one result. */
export class Inventory {
  readonly locations: readonly Location[];
  readonly direct: VisibleClusters;
  private readonly byLocations = new Map<string, VisibleClusters>();

  constructor(fleet: Fleet, diagnostics: Diagnostics) {
    this.locations = fleet.locations.map((each) => resolveLocation(each, fleet.clusters, diagnostics));
    this.direct = indexByName(fleet.clusters.map(directView));
  }

  through(locations: readonly Location[]): VisibleClusters {
    return getOrCreate(this.byLocations, locations.map(({ name }) => name).join('\n'), () => {
      const byCluster = new Map<Cluster, Location[]>();
      for (const location of locations)
        for (const each of location.clusters) getOrCreate(byCluster, each, () => []).push(location);
      const views = [...byCluster].map(([cluster, within]) => viewThrough(cluster, within));
      return { ...indexByName(sortBy(views, ({ name }) => name)), locations };
    });
  }
}

/** What these Locations together show of a cluster that is in all of them. */
export function viewThrough(cluster: Cluster, locations: readonly Location[]): ClusterView {
  const { name } = cluster;
  const exposed = new Set(locations.flatMap(({ spec }) => spec.expose ?? []));
  const labels = Object.fromEntries(
    sortBy(Object.entries(cluster.labels), ([key]) => key).filter(([key]) => exposed.has(key)),
  );
  const advertised = new Set(locations.flatMap(({ spec }) => spec.capabilities ?? []));
  const capabilities = unique(cluster.capabilities.filter((each) => advertised.has(each))).sort();
  return {
    name,
    labels,
    facts: { name, labels, capabilities, properties: {} },
    cluster,
    locations,
    destination: {
      name,
      ...(Object.keys(labels).length > 0 && { labels }),
      ...(capabilities.length > 0 && { capabilities }),
    },
    seed: seedOf(name),
  };
}

export function isReachedViaLocation(view: ClusterView): boolean {
  return view.locations.length > 0;
}

export function nameLocations(locations: readonly { readonly name: string }[]): string {
  return `${locations.length === 1 ? 'Location' : 'Locations'} ${listSome(locations.map(({ name }) => name))}`;
}

function directView(cluster: Cluster): ClusterView {
  const { name, labels, facts } = cluster;
  return { name, labels, facts, cluster, locations: [], destination: { name }, seed: seedOf(name) };
}

function indexByName(views: readonly ClusterView[]): VisibleClusters {
  return { views, byName: new Map(views.map((view) => [view.name, view])) };
}

function resolveLocation(
  declared: Declared<LocationSpec>,
  all: readonly Cluster[],
  diagnostics: Diagnostics,
): Location {
  const { name, labels, spec, origin } = declared;
  const clusters = select(spec.clusters, 'cluster', all, at(origin, 'spec', 'clusters'), diagnostics);
  const warnOfUnused = (field: 'expose' | 'capabilities', what: string, inUse: ReadonlySet<string>): void => {
    for (const [index, entry] of (spec[field] ?? []).entries()) {
      if (inUse.has(entry)) continue;
      diagnostics.warning(
        at(origin, 'spec', field, index),
        `Location ${name} ${what} "${entry}", which none of its clusters has`,
        suggest(entry, inUse, 'Give it to a cluster, or remove it here.'),
        { absentFrom: 'clusters' },
      );
    }
  };
  warnOfUnused('expose', 'exposes the label', new Set(clusters.flatMap((each) => Object.keys(each.labels))));
  warnOfUnused('capabilities', 'advertises the capability', new Set(clusters.flatMap((each) => each.capabilities)));
  return { name, labels, facts: { name, labels }, spec, clusters };
}
