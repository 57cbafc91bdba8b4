import type { Bundles } from '../../compile/render/bundle.js';
import { compareText, getOrCreate } from '../../core/collections.js';
import type { Fleet } from '../../core/model/fleet.js';
import { type Documents, kustomizationText, type PlannedFiles } from '../../output/files.js';
import { isWorkloadUnit, KUSTOMIZATION, MANIFESTS, NAMESPACES_UNIT, topOf } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { resourcesFor } from '../../output/unit-kustomization.js';
import { toolFiles } from '../sync/files.js';

export interface Parts {
  readonly fleet: Fleet;
  readonly bundles: Bundles;
  /** Our own units, such as the Namespaces: by unit, then by cluster. */
  readonly units: ReadonlyMap<string, ReadonlyMap<string, Documents>>;
  /** The files of the state folder, by path. */
  readonly state: PlannedFiles;
  /** As `<cluster>/<unit>`: those that keep the Application or Kustomization that they have in `previous`. */
  readonly frozen?: ReadonlySet<string>;
  /** The workloads that stay as they were published, whatever their source says. */
  readonly kept?: ReadonlySet<string>;
  readonly previous: Output;
}

/** Gives each object and each piece of state its file in the output. */
export function assemble({
  fleet,
  bundles,
  units,
  state,
  frozen = new Set(),
  kept = new Set(),
  previous,
}: Parts): Map<string, string | Documents> {
  const files = new Map<string, string | Documents>(state);
  const toolFilesOf = toolFiles(fleet, bundles, { frozen, kept, previous });
  const kustomizations = new Map<string, string>();
  for (const { name: cluster } of fleet.clusters) {
    const resources: string[] = [];
    const add = (resource: string, content: string | Documents | undefined): void => {
      if (content === undefined || content.length === 0) return;
      resources.push(resource);
      files.set(`${cluster}/${resource}`, content);
    };
    for (const [unit, byCluster] of units) add(`${unit}/${MANIFESTS}`, byCluster.get(cluster));
    for (const [workload, byCluster] of bundles) {
      const bundle = byCluster.get(cluster);
      add(`${workload}/${MANIFESTS}`, bundle?.objects);
      for (const [name, { text }] of bundle?.sealed ?? []) add(`${workload}/${name}`, text);
    }
    files.set(
      `${cluster}/${KUSTOMIZATION}`,
      getOrCreate(kustomizations, resources.join(), () => kustomizationText(inListOrder(resources))),
    );
    for (const [path, content] of toolFilesOf(cluster, resources.map(topOf))) files.set(path, content);
  }
  return files;
}

/** Namespaces first, then our other units, then the workloads. */
export function inListOrder(resources: readonly string[]): string[] {
  const rank = (resource: string): number =>
    topOf(resource) === NAMESPACES_UNIT ? 0 : isWorkloadUnit(resource) ? 2 : 1;
  return resourcesFor(resources).sort((a, b) => rank(a) - rank(b) || compareText(a, b));
}
