import type { Bundles } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Manifest } from '../../output/manifest.js';
import type { Output } from '../../output/output.js';
import { readServices, serviceFile, servicePath } from '../../output/state/services.js';
import { type BundleIndex, indexBundles } from './bundle-index.js';
import { decideService, type HeldType, type Service } from './decide.js';
import { findExports } from './exports.js';
import { ImportRenderer } from './imports.js';
import { checkNothingLost } from './lost-state.js';
import { warnOfConflict, warnOfImport } from './warnings.js';

export interface ServicesInput {
  readonly fleet: Fleet;
  /** As they will be in the output, after rollouts have held some back. */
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
  const indexes = indexBundles(input.bundles);
  const exported = findExports(fleet.clusters, indexes, diagnostics);
  checkNothingLost(exported, fleet.clusters, previous, states, diagnostics);

  const rendersImports = fleet.settings.services.imports === 'render';
  // When a mesh creates the imports, Fanfold has no import to hold, so no approval is needed.
  const isApproved = (token: string): boolean => !rendersImports || approvals.includes(token);
  const services = exported.map(({ id, exports }) => {
    const before = states.get(servicePath(id));
    const service = decideService(id, [...exports.values()], { previous: before, isApproved });
    warnOfConflict(service, diagnostics);
    if (rendersImports) warnOfImport(service, before, diagnostics);
    return service;
  });
  return {
    services,
    ...distribute(rendersImports ? services.filter(({ merged }) => merged) : [], indexes, input, diagnostics),
    heldTypes: services.flatMap(({ held }) => held ?? []),
    files: new Map(services.map(({ state }) => serviceFile(state))),
  };
}

/** A service goes to every cluster of its set that has its namespace. */
function distribute(
  services: readonly Service[],
  indexes: ReadonlyMap<string, readonly BundleIndex[]>,
  { fleet, namespaces }: ServicesInput,
  diagnostics: Diagnostics,
): Pick<ServicesPlan, 'importers' | 'imports'> {
  const bySet = groupBy(services, ({ state }) => state.service.clusterSet);
  const renderer = new ImportRenderer(fleet, diagnostics);
  const importers = new Map<Service, string[]>();
  const imports = new Map<string, readonly Manifest[]>();
  for (const cluster of fleet.clusters) {
    const offered = bySet.get(cluster.clusterSet);
    if (offered === undefined) continue;
    const bundles = indexes.get(cluster.name) ?? [];
    const present = new Set(namespaces.get(cluster.name)?.map(({ object }) => object.metadata.name));
    for (const each of bundles) for (const namespace of each.namespaces) present.add(namespace);
    const taken = offered.filter(({ state }) => present.has(state.service.namespace));
    if (taken.length === 0) continue;
    for (const service of taken) getOrCreate(importers, service, () => []).push(cluster.name);
    imports.set(cluster.name, renderer.manifestsFor(cluster, taken, bundles));
  }
  return { importers, imports };
}
