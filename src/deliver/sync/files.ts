import type { Bundles } from '../../compile/render/bundle.js';
import { unique } from '../../core/collections.js';
import { isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Fleet } from '../../core/model/fleet.js';
import { type Documents, kustomizationText, type PlannedFiles } from '../../output/files.js';
import { ARGOCD_UNIT, FLUX_UNIT, KUSTOMIZATION, MANIFESTS } from '../../output/layout.js';
import { applications } from './argocd.js';
import { fluxObjects } from './flux.js';
import { syncUnits } from './units.js';

/**
 * Gives the files that tell Argo CD and Flux how to sync a cluster's units. They are written even when there is no
 * unit, because neither tool prunes anything if its path is gone.
 */
export function toolFiles(fleet: Fleet, bundles: Bundles): (cluster: string, units: readonly string[]) => PlannedFiles {
  const { settings } = fleet;
  const { argocd, flux } = settings.output;
  const [unitsOf, catalogue] = [syncUnits(fleet, bundles), lazyCatalogue(fleet, bundles)];
  const documents = (objects: readonly KubeObject[]): Documents => objects.map((object) => ({ text: toYaml(object) }));
  return (cluster, names) => {
    const units = (argocd ?? flux) ? unitsOf(cluster, names) : [];
    const files = new Map<string, string | Documents>();
    if (flux)
      files.set(`${cluster}/${FLUX_UNIT}/${MANIFESTS}`, documents(fluxObjects(cluster, units, settings, catalogue)));
    if (argocd) {
      files.set(`${cluster}/${ARGOCD_UNIT}/${MANIFESTS}`, documents(applications(cluster, units, settings)));
      files.set(`${cluster}/${ARGOCD_UNIT}/${KUSTOMIZATION}`, kustomizationText([MANIFESTS]));
    }
    return files;
  };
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
