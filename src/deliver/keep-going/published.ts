import { namespaceOf } from '../../compile/namespaces.js';
import type { Bundle, Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, isCrd, type KubeObject } from '../../core/kube/object.js';
import type { Fleet } from '../../core/model/fleet.js';
import { hasNamespace, teamOfWorkload } from '../../core/model/teams.js';
import { FLUX_UNIT, NAMESPACES_UNIT } from '../../output/layout.js';
import type { Manifest } from '../../output/manifest.js';
import type { Output } from '../../output/output.js';
import { readBindings } from '../../output/state/bindings.js';
import type { HeldNamespaces } from '../rollouts/kept-files.js';
import { PreviousBundles } from '../rollouts/previous-bundles.js';
import { nameFor } from '../sync/flux.js';

// What the previous output holds of the workloads that are kept.

interface Keeping {
  readonly fleet: Fleet;
  readonly previous: Output;
  readonly kept: ReadonlySet<string>;
}

/** Puts the kept workloads' published files in place of what their source gives. A new one gets none. */
export function withPublished(wanted: Bundles, { fleet, previous, kept }: Keeping, diagnostics: Diagnostics): Bundles {
  const files = new PreviousBundles(previous);
  const publishedOf = (workload: string): Map<string, Bundle> =>
    new Map(
      fleet.clusters
        .filter(({ name }) => previous.units(name).has(workload))
        .flatMap(({ name }) => {
          const bundle = files.bundle(workload, name);
          if (!bundle) reportEdit(`${name}/${workload}`, previous, diagnostics);
          return bundle ? [[name, bundle] as const] : [];
        }),
    );
  const replaced = [...kept].map((workload) => [workload, publishedOf(workload)] as const);
  return new Map(sortBy(new Map([...wanted, ...replaced]), ([name]) => name));
}

/** The kept workloads' CRDs, without which others' objects of those kinds might be rendered differently. */
export function publishedDefinitions(previous: Output, kept: Iterable<string>): KubeObject[] {
  const files = new PreviousBundles(previous);
  const definitions = [...kept].flatMap((workload) =>
    unique(
      previous.clusters
        .filter((cluster) => previous.kinds(cluster, workload).includes('CustomResourceDefinition'))
        .map((cluster) => files.bundle(workload, cluster)),
    ).flatMap((bundle) => bundle?.objects.filter(({ object }) => isCrd(object)) ?? []),
  );
  return [...new Map(definitions.map(({ digest, object }) => [digest, object])).values()];
}

/**
 * Adds to `held` the Namespaces that kept workloads made or use. The output does not say who set which label on a
 * Namespace, so those that others still claim are held too, if a kept workload may have set one.
 */
export function withKeptNamespaces(
  held: HeldNamespaces,
  { bundles, claimed }: { readonly bundles: Bundles; readonly claimed: ReadonlyMap<string, readonly Manifest[]> },
  { fleet, previous, kept }: Keeping,
  diagnostics: Diagnostics,
): HeldNamespaces {
  if (kept.size === 0) return held;
  const files = new PreviousBundles(previous);
  const bindings = [...readBindings(previous, diagnostics).values()];
  const all = new Map([...held].map(([cluster, pins]) => [cluster, new Map(pins)]));
  const teams = new Map([...kept].map((workload) => [workload, teamOfWorkload(fleet, workload)]));
  for (const { name: cluster } of fleet.clusters) {
    const here = [...kept].filter(
      (workload) =>
        previous.units(cluster).has(workload) ||
        bindings.some(({ clusters }) => clusters.get(cluster)?.includes(workload)),
    );
    const onDisk = here.length > 0 ? files.namespaces(cluster) : [];
    if (!onDisk) reportEdit(`${cluster}/${NAMESPACES_UNIT}`, previous, diagnostics);
    const used = new Set(here.flatMap((workload) => namespacesIn(bundles.get(workload)?.get(cluster))));
    const stays = new Set(claimed.get(cluster)?.map(({ key }) => key));
    for (const namespace of onDisk ?? []) {
      const { name } = namespace.object.metadata;
      const mayHaveSet = (workload: string, team = teams.get(workload)): boolean => !team || hasNamespace(team, name);
      if (
        kept.has(namespace.workload) ||
        used.has(name) ||
        (stays.has(namespace.key) && here.some((each) => mayHaveSet(each)))
      )
        getOrCreate(all, cluster, () => new Map<string, RenderedObject>()).set(namespace.key, namespace);
    }
  }
  return all;
}

/** Finds the workload that a cluster's Namespace or Kustomization is for, from the words that the guard has for it. */
export function ownersIn(previous: Output): (cluster: string, described: string | undefined) => string | undefined {
  const files = new PreviousBundles(previous);
  return (cluster, described) => {
    const isMeant = ({ object }: { readonly object: KubeObject }): boolean => describeObject(object) === described;
    const name = previous.intactFile(cluster, FLUX_UNIT)?.objects().find(isMeant)?.object.metadata.name;
    return (
      files.namespaces(cluster)?.find(isMeant)?.workload ??
      previous.workloadsOn(cluster).find((each) => nameFor(each) === name)
    );
  };
}

function namespacesIn(bundle: Bundle | undefined): string[] {
  const sealed = [...(bundle?.sealed.values() ?? [])].flatMap(({ objects }) => objects);
  return [...(bundle?.objects ?? []), ...sealed].map(({ object }) => namespaceOf(object));
}

function reportEdit(unit: string, output: Output, diagnostics: Diagnostics): void {
  diagnostics.error(
    output.originOf(unit),
    'these files are to stay as they were published, but they were edited',
    `Take them from the last commit that a build wrote (git checkout <commit> -- ${output.folder}/${unit}), or correct the other errors.`,
  );
}
