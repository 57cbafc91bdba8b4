import type { Bundles, NamespaceClaim } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy, sortBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { mergeDeep, own } from '../../core/json.js';
import { protect } from '../../core/kube/marks.js';
import type { KubeObject } from '../../core/kube/object.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import type { Fleet } from '../../core/model/fleet.js';
import { fileAndLine } from '../../core/origin.js';
import { type Manifest, toManifest } from '../../output/manifest.js';
import { type Clash, reportClash } from './clashes.js';

/** Merges the workloads' copies of each Namespace, by cluster. Clusters with the same copies share one list. */
export function mergeNamespaces(
  bundles: Bundles,
  diagnostics: Diagnostics,
  fleet?: Fleet,
): Map<string, readonly Manifest[]> {
  const claimsByCluster = new Map<string, NamespaceClaim[]>();
  for (const byCluster of bundles.values()) {
    for (const [cluster, { namespaces }] of byCluster) {
      if (namespaces.length > 0) getOrCreate(claimsByCluster, cluster, () => []).push(...namespaces);
    }
  }

  const serialiser = new Serialiser();
  const ids = new Map<NamespaceClaim, number>();
  const known = new Map<string, { manifests: Manifest[]; problems: Diagnostics }>();
  return new Map(
    [...claimsByCluster].map(([cluster, claims]) => {
      const key = claims.map((claim) => getOrCreate(ids, claim, () => ids.size)).join();
      const { manifests, problems } = getOrCreate(known, key, () => {
        const problems = new Diagnostics();
        const byName = sortBy(
          groupBy(claims, ({ object }) => object.metadata.name),
          ([name]) => name,
        );
        const report = (clash: Clash): void => reportClash(clash, fleet, problems);
        return { manifests: byName.map(([, alike]) => merge(alike, serialiser, report)), problems };
      });
      diagnostics.include(problems, cluster);
      return [cluster, manifests];
    }),
  );
}

/** The Namespace is labelled with the first workload that has a manifest for it, or else the first that needs it. */
function merge(claims: readonly NamespaceClaim[], serialiser: Serialiser, report: (clash: Clash) => void): Manifest {
  const current = claims.filter(({ yields }) => !yields);
  for (const [index, claim] of current.entries())
    for (const other of current.slice(0, index)) checkAgreement(other, claim, report);
  const merged = [...claims.filter(({ yields }) => yields), ...current]
    .map(({ object }) => object)
    .reduce((a, b) => mergeDeep(a, b) as KubeObject);
  const owner = claims.find(({ created }) => !created) ?? claims[0];
  return toManifest(
    claims.some(({ created, isUnpruned }) => created || isUnpruned) ? protect(merged) : merged,
    owner?.workload ?? '',
    serialiser,
  );
}

function checkAgreement(first: NamespaceClaim, second: NamespaceClaim, report: (clash: Clash) => void): void {
  for (const field of ['labels', 'annotations'] as const) {
    for (const [key, value] of Object.entries(second.object.metadata[field] ?? {})) {
      if ((own(first.object.metadata[field], key) ?? value) === value) continue;
      report({
        workloads: [first.workload, second.workload],
        origin: second.origin,
        message: `workloads ${first.workload} (${fileAndLine(first.origin)}) and ${second.workload} (${fileAndLine(second.origin)}) disagree on the ${field.slice(0, -1)} ${key} of Namespace ${second.object.metadata.name}`,
        remedy:
          'They share the Namespace. Give it one value, or unset it there: a trait with the target {kind: Namespace} can.',
      });
    }
  }
}
