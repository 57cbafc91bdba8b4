import { place } from '../../src/compile/place/place.js';
import { reasonFor } from '../../src/compile/place/reasons.js';
import { schedulerOf } from '../../src/compile/place/scheduler.js';
import { sortBy } from '../../src/core/collections.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { at } from '../../src/core/origin.js';
import { resolveClusters } from '../../src/fleet/clusters.js';
import { indexFile, Output } from '../../src/output/output.js';
import { bindingFiles, readBindings } from '../../src/output/state/bindings.js';
import { cluster } from './fleets.js';
import { pathOrigin } from './origins.js';
import { treeOf } from './trees.js';

/** A fleet in memory, from the documents of test/support/fleets.ts. Without a Workload, it has one called `shop`. */
export function fleetOf(documents) {
  const all = (kind) =>
    sortBy(
      documents
        .filter((each) => each.kind === kind)
        .map(({ metadata: { name, labels = {} }, spec = {} }) => ({
          kind,
          name,
          labels,
          annotations: {},
          spec,
          origin: at(pathOrigin, name),
        })),
      ({ name }) => name,
    );
  const workloads = all('Workload');
  return {
    workloads: (workloads.length > 0 ? workloads : [{ name: 'shop', labels: {}, spec: {}, origin: pathOrigin }]).map(
      (each) => ({
        ...each,
        facts: { name: each.name, labels: each.labels },
        content: { objects: [], sealed: [], traits: [] },
      }),
    ),
    clusters: resolveClusters(all('Cluster'), [], new Diagnostics()),
    locations: all('Location'),
    placementPolicies: all('PlacementPolicy'),
    approvals: [],
    statusCollectors: all('StatusCollector'),
    pulledSchemas: [],
  };
}

export function outputOf(files, policies, diagnostics) {
  return Output.read(treeOf(new Map([...files, indexFile([], policies, [])])), 'rendered', diagnostics);
}

/** Places a fleet. With `after`, an earlier result, its Bindings come in through the files that a build keeps. */
export function placed(documents, { after, ...options } = {}) {
  const diagnostics = new Diagnostics();
  const kept = after ? readBindings(outputOf(after.files, [], diagnostics), diagnostics) : new Map();
  const fleet = fleetOf(documents);
  const placement = place(fleet, { kept, ...options }, diagnostics);
  const problems = (severity) =>
    diagnostics
      .list()
      .filter((each) => each.severity === severity)
      .map(({ file, message, remedy }) => `${file} | ${message} | ${remedy}`);
  return {
    placement,
    reasonFor: (workload, name) => reasonFor(schedulerOf(fleet, placement), workload, name),
    files: new Map(bindingFiles(placement.bindings)),
    errors: problems('error'),
    warnings: problems('warning'),
    on: (workload = 'shop') => [...placement.assignments.get(workload).keys()],
  };
}

/** Clusters called `aws-1`, `aws-2`, `gcp-1`… with that `cloud` label, from `{aws: 2, gcp: 1}`. */
export function clouds(counts, specs = {}) {
  return Object.entries(counts).flatMap(([cloud, count]) =>
    Array.from({ length: count }, (_, index) =>
      cluster(`${cloud}-${index + 1}`, { cloud }, specs[`${cloud}-${index + 1}`]),
    ),
  );
}

export const without = (documents, ...names) => documents.filter(({ metadata }) => !names.includes(metadata.name));

export const respec = (documents, name, spec) =>
  documents.map((each) => (each.metadata.name === name ? { ...each, spec: { ...each.spec, ...spec } } : each));
