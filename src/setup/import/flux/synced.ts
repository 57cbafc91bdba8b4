import { FLUX_UNIT } from '../../../output/layout.js';
import type { Output } from '../../../output/output.js';
import type { SyncedUnit } from '../model.js';
import { Artifact } from './artifact.js';
import type { FluxCluster, Reader } from './cluster.js';
import { manifestsIn } from './inputs.js';
import { idOf, isKustomization, kustomizationOf } from './kustomization.js';
import { settingsOf, withoutUnits } from './settings.js';
import { walk } from './walk.js';

/** What Flux would apply to a cluster from the fleet's output. */
export async function syncedFrom(output: Output, cluster: FluxCluster, reader: Reader): Promise<SyncedUnit[]> {
  const units = output.units(cluster.name);
  const read = (path: string): Buffer => Buffer.from(output.tree.read(path) ?? '');
  const declared = (units.get(FLUX_UNIT) ?? []).flatMap((path) =>
    manifestsIn(read(path))
      .filter(isKustomization)
      .map((object) => ({ ...kustomizationOf(object), file: `${output.folder}/${path}` })),
  );
  // Where the output is in its repository makes no difference here.
  const start = declared.map((each) => ({ ...each, path: each.path.split('/').slice(-2).join('/') }));
  const artifact = new Artifact(new Map([...units.values()].flat().map((path) => [path, path])), read);
  const { home } = reader;
  const route = { home, start: () => start, artifactOf: () => artifact, childrenOf: () => [] };
  // What the old repository goes on applying is still there to be read.
  const { nodes, known } = await walk(route, reader, cluster.known);
  const ids = new Set(start.map(({ id }) => id));
  const side = { known, home, isUnit: (id: string) => ids.has(id) };
  return nodes.map((node) => {
    const { id, built, spec, problem } = node;
    if (!built) {
      const message = `Flux could not apply ${id} on cluster ${cluster.name}: ${problem}`;
      reader.checkout.diagnostics.warning(undefined, message, 'Its objects count as missing from the fleet.');
    }
    return {
      cluster: cluster.name,
      id,
      objects: built?.objects.map((object) => withoutUnits(object, side)) ?? [],
      settings: built ? settingsOf(node, built, side) : {},
      after: (spec.dependsOn ?? []).map((each) => idOf(each, node)).filter(side.isUnit),
    };
  });
}
