import type { Bundles, Manifest } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Output } from '../../output/output.js';
import { readServices, serviceFile, servicePath } from '../../output/state/services.js';
import { decide, type HeldType, type Service } from './decide.js';
import { findExports } from './exports.js';
import { type Holdings, holdingsByCluster } from './holdings.js';
import { Importer } from './imports.js';
import { checkNothingLost } from './lost-state.js';
import { warnOfConflict, warnOfImport } from './warnings.js';

export type { HeldType } from './decide.js';

export interface ServicesInput {
  readonly fleet: Fleet;
  /** As they will be on disk. */
  readonly bundles: Bundles;
  /** Each cluster's Namespace objects. */
  readonly namespaces: ReadonlyMap<string, readonly Manifest[]>;
  readonly previous: Output;
  readonly approvals: readonly string[];
}

export interface ServicesPlan {
  /** By namespace, name and cluster set. */
  readonly services: readonly Service[];
  /** The clusters that get each service's import. */
  readonly importers: ReadonlyMap<Service, readonly string[]>;
  /** By cluster. Clusters that import the same share one list. */
  readonly imports: ReadonlyMap<string, readonly Manifest[]>;
  readonly heldTypes: readonly HeldType[];
  /** State files, by path. */
  readonly files: ReadonlyMap<string, string>;
}

/** Merges each service's exports once, and gives every cluster its imports. */
export function planServices(input: ServicesInput, diagnostics: Diagnostics): ServicesPlan {
  const { fleet, previous, approvals } = input;
  const states = readServices(previous, diagnostics);
  const holdings = holdingsByCluster(input.bundles);
  const exported = findExports(fleet.clusters, holdings, diagnostics);
  checkNothingLost(exported, fleet.clusters, { previous, states }, diagnostics);

  const rendersImports = fleet.settings.services.imports === 'render';
  // Where the mesh makes the imports, there is none of ours to hold.
  const isApproved = (token: string): boolean => !rendersImports || approvals.includes(token);
  const services = exported.map(({ id, exports }) => {
    const before = states.get(servicePath(id));
    const service = decide(id, [...exports.values()], { previous: before, isApproved });
    warnOfConflict(service, diagnostics);
    if (rendersImports) warnOfImport(service, before, diagnostics);
    return service;
  });
  return {
    services,
    ...distribute(rendersImports ? services.filter(({ merged }) => merged) : [], holdings, input, diagnostics),
    heldTypes: services.flatMap(({ held }) => held ?? []),
    files: new Map(services.map(({ state }) => serviceFile(state))),
  };
}

/** A service goes to every cluster of its set that has its namespace. */
function distribute(
  services: readonly Service[],
  holdings: ReadonlyMap<string, readonly Holdings[]>,
  { fleet, namespaces }: ServicesInput,
  diagnostics: Diagnostics,
): Pick<ServicesPlan, 'importers' | 'imports'> {
  const bySet = groupBy(services, ({ state }) => state.service.clusterSet);
  const importer = new Importer(fleet, diagnostics);
  const importers = new Map<Service, string[]>();
  const imports = new Map<string, readonly Manifest[]>();
  for (const cluster of fleet.clusters) {
    const offered = bySet.get(cluster.clusterSet);
    if (offered === undefined) continue;
    const here = holdings.get(cluster.name) ?? [];
    const present = new Set(namespaces.get(cluster.name)?.map(({ object }) => object.metadata.name));
    for (const each of here) for (const namespace of each.namespaces) present.add(namespace);
    const taken = offered.filter(({ state }) => present.has(state.service.namespace));
    if (taken.length === 0) continue;
    for (const service of taken) getOrCreate(importers, service, () => []).push(cluster.name);
    imports.set(cluster.name, importer.manifestsFor(cluster, taken, here));
  }
  return { importers, imports };
}
