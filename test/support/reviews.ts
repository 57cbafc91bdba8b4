import { Diagnostics } from '../../src/core/diagnostics.js';
import { Catalogue } from '../../src/core/kube/schemas/catalogue.js';
import { builtInKinds } from '../../src/core/kube/workload-kinds.js';
import { Serialiser } from '../../src/core/kube/yaml/write.js';
import { GENERATED } from '../../src/output/files.js';
import { textOf, toManifest } from '../../src/output/manifest.js';
import { indexFile, Output } from '../../src/output/output.js';
import { makeReview } from '../../src/views/diff/make-review.js';
import { compareOutputs } from '../../src/views/diff/outputs.js';
import { treeOf } from './trees.js';

/** `c0000` onwards: a fifth are staging, and the regions take turns. */
export const fleetOf = (size) =>
  Array.from({ length: size }, (_, index) => ({
    name: `c${String(index).padStart(4, '0')}`,
    labels: { env: index % 5 === 0 ? 'staging' : 'prod', region: ['eu', 'us', 'ap'][index % 3] },
  }));

/** `contentOf(cluster, index)` gives each unit's objects, where a string is a SOPS file; or nothing for no cluster. */
function outputOf(clusters, contentOf) {
  const serialiser = new Serialiser();
  const files = new Map();
  const names = [];
  for (const [index, cluster] of clusters.entries()) {
    const units = contentOf(cluster, index);
    if (units) names.push(cluster.name);
    for (const [unit, objects] of Object.entries(units ?? {})) {
      if (!objects) continue;
      const plain = JSON.parse(JSON.stringify(objects.filter((each) => typeof each === 'object')));
      const texts = plain.map((object) => textOf(toManifest(object, unit, serialiser)));
      files.set(`${cluster.name}/${unit}/manifests.yaml`, `${GENERATED}\n${texts.join('---\n')}`);
      const sealed = objects.find((each) => typeof each === 'string');
      if (sealed) files.set(`${cluster.name}/${unit}/sealed.yaml`, sealed);
    }
  }
  files.set(...indexFile(names, [], []));
  return Output.read(treeOf(files), 'rendered', new Diagnostics());
}

export function reviewOf(clusters, contentBefore, contentAfter, more = {}) {
  const [before, after] = [outputOf(clusters, contentBefore), outputOf(clusters, contentAfter)];
  const { guard = { removals: [], approved: true }, includes = () => true } = more;
  const findings = compareOutputs({
    before,
    after,
    includes,

    guarded: guard.removals,
    reasonFor: (workload, cluster) => (after.units(cluster).has(workload) ? 'it is picked' : 'it is tainted'),
    known: { catalogue: Catalogue.builtIn(), kinds: builtInKinds },
  });
  const inventory = clusters.filter(({ name }) => after.clusters.includes(name));
  return makeReview({ against: 'rendered/', findings, after, inventory, guard, includes, ...more });
}

/** The review of one workload's objects on one cluster. */
export const reviewOfObjects = (before, after) =>
  reviewOf(
    fleetOf(1),
    () => ({ shop: before }),
    () => ({ shop: after }),
  );
