import type { Bundles } from '../../compile/render/bundle.js';
import { unique } from '../../core/collections.js';
import { isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Fleet } from '../../core/model/fleet.js';
import { type Documents, kustomizationText, type PlannedFiles } from '../../output/files.js';
import { ARGOCD_UNIT, FLUX_UNIT, KUSTOMIZATION, MANIFESTS } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { applications } from './argocd.js';
import { fluxObjects } from './flux.js';
import { besideKept } from './kept.js';
import { syncUnits } from './units.js';

/**
 * Gives the files that tell Argo CD and Flux how to sync a cluster's units. They are written even when there is no
 * unit, because neither tool prunes anything if its path is gone.
 */
export function toolFiles(
  fleet: Fleet,
  bundles: Bundles,
  { frozen, kept, previous }: Readonly<Record<'frozen' | 'kept', ReadonlySet<string>>> & { readonly previous: Output },
): (cluster: string, units: readonly string[]) => PlannedFiles {
  const { settings } = fleet;
  const { argocd, flux } = settings.output;
  const [unitsOf, catalogue] = [syncUnits(fleet, bundles, previous), lazyCatalogue(fleet, bundles)];
  return (cluster, names) => {
    const asked = (argocd ?? flux) ? unitsOf(cluster, names) : [];
    const units = asked.some(({ name }) => kept.has(name)) ? besideKept(asked, kept, cluster, previous) : asked;
    const files = new Map<string, string | Documents>();
    const isFrozen = units.map(({ name }) => frozen.has(`${cluster}/${name}`));
    const documents = (tool: string, objects: readonly KubeObject[]): Documents => {
      const earlier = isFrozen.includes(true) ? (previous.intactFile(cluster, tool)?.objects() ?? []) : [];
      return objects.map((object, index) => ({
        text: (isFrozen[index] && earlier.find((each) => isNamesake(each.object, object))?.text) || toYaml(object),
      }));
    };
    if (flux)
      files.set(
        `${cluster}/${FLUX_UNIT}/${MANIFESTS}`,
        documents(FLUX_UNIT, fluxObjects(cluster, units, settings, catalogue)),
      );
    if (argocd) {
      files.set(
        `${cluster}/${ARGOCD_UNIT}/${MANIFESTS}`,
        documents(ARGOCD_UNIT, applications(cluster, units, settings)),
      );
      files.set(`${cluster}/${ARGOCD_UNIT}/${KUSTOMIZATION}`, kustomizationText([MANIFESTS]));
    }
    return files;
  };
}

/** A Hold also keeps a Kustomization from moving to another namespace. */
function isNamesake(a: KubeObject, b: KubeObject): boolean {
  return a.kind === b.kind && a.metadata.name === b.metadata.name;
}

/** Every kind that the fleet knows, on any cluster. */
export function lazyCatalogue({ pulledSchemas }: Fleet, bundles: Bundles): () => Catalogue {
  let catalogue: Catalogue | undefined;
  const definitions = (): KubeObject[] =>
    [...bundles.values()]
      .flatMap((byCluster) => unique(byCluster.values()))
      .flatMap(({ objects }) => objects.map(({ object }) => object).filter(isCrd));
  return () => (catalogue ??= Catalogue.builtIn().withDefinitions(unique([...pulledSchemas, ...definitions()])));
}
