import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Cluster, Declared, Fleet } from '../../core/model/fleet.js';
import type { LocationSpec } from '../../core/model/kinds/location.js';
import { type Candidate, select } from '../../core/model/selectors.js';
import { at } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import type { Destination } from '../../output/state/bindings.js';
import { seedOf } from './pick/lottery.js';

/** A cluster as a policy sees it: `labels` and `facts` hold nothing that its locations hide. */
export interface Site extends Candidate {
  /** Through a location, no value of this may reach a message or a file. */
  readonly cluster: Cluster;
  /** The locations that lead to it; none when it is seen directly. */
  readonly locations: readonly Location[];
  readonly destination: Destination;
  readonly seed: number;
}

export interface Location extends Candidate {
  readonly spec: LocationSpec;
  readonly clusters: readonly Cluster[];
}

/** The clusters that a policy can select from, in name order. */
export interface Reach {
  readonly sites: readonly Site[];
  readonly byName: ReadonlyMap<string, Site>;
  /** Missing when the policy sees the inventory itself. */
  readonly locations?: readonly Location[];
}

/** The fleet's clusters, seen directly or through locations. Policies that look the same way share one Reach. */
export class Inventory {
  readonly locations: readonly Location[];
  readonly direct: Reach;
  private readonly reaches = new Map<string, Reach>();

  constructor(fleet: Fleet, diagnostics: Diagnostics) {
    this.locations = fleet.locations.map((each) => resolveLocation(each, fleet.clusters, diagnostics));
    this.direct = reachOf(fleet.clusters.map(directSite));
  }

  through(locations: readonly Location[]): Reach {
    return getOrCreate(this.reaches, locations.map(({ name }) => name).join('\n'), () => {
      const byCluster = new Map<Cluster, Location[]>();
      for (const location of locations)
        for (const each of location.clusters) getOrCreate(byCluster, each, () => []).push(location);
      const sites = [...byCluster].map(([cluster, within]) => siteThrough(cluster, within));
      return { ...reachOf(sortBy(sites, ({ name }) => name)), locations };
    });
  }
}

/** What some locations together show of a cluster that is in all of them. */
export function siteThrough(cluster: Cluster, locations: readonly Location[]): Site {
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

export function isVeiled(site: Site): boolean {
  return site.locations.length > 0;
}

export function nameLocations(locations: readonly { readonly name: string }[]): string {
  return `${locations.length === 1 ? 'Location' : 'Locations'} ${listSome(locations.map(({ name }) => name))}`;
}

function directSite(cluster: Cluster): Site {
  const { name, labels, facts } = cluster;
  return { name, labels, facts, cluster, locations: [], destination: { name }, seed: seedOf(name) };
}

function reachOf(sites: readonly Site[]): Reach {
  return { sites, byName: new Map(sites.map((site) => [site.name, site])) };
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
