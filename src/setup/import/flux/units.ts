import { mapValues } from '../../../core/collections.js';
import { orSkip } from '../checkout.js';
import type { OldRepository, OldUnit, Skipped } from '../model.js';
import { groupUnits } from '../workloads.js';
import type { Converted, FluxCluster, Reader } from './cluster.js';
import { outputFor, specOf } from './draft.js';
import { workloadNames } from './names.js';
import { ordersOn } from './order.js';
import { overlaysOf } from './overlays.js';
import { namesUnit, settingsOf, withoutUnits } from './settings.js';
import { Substitution } from './substitution.js';

/** Makes a unit and a draft of each converted Kustomization that has objects of its own. */
export async function unitsOf(
  trees: readonly FluxCluster[],
  reader: Reader,
  skipped: Skipped[],
): Promise<Pick<OldRepository, 'clusters' | 'output' | 'units'>> {
  const { home, sources, checkout } = reader;
  const placed = trees.flatMap((tree) =>
    [...ordersOn(tree)].map(([unit, order]) => ({ cluster: tree.name, tree, unit, order })),
  );
  const wanted = workloadNames(placed);
  const named = placed.map((each) => ({ ...each, name: wanted.get(each.unit) ?? '' }));
  const overlayOf = overlaysOf(named, { all: sources.all, remotes: checkout.remotes });
  const substitution = new Substitution(named, reader);
  const attempts = named.map((each) =>
    orSkip({ file: each.unit.file, what: `Kustomization ${each.unit.id}` }, skipped, async () => ({
      ...each,
      overlay: await overlayOf(each.unit),
      variables: await substitution.of(each, each.name),
    })),
  );
  const parts = (await Promise.all(attempts)).filter((each) => each !== undefined);
  const output = outputFor(trees, home);

  const withNames = (names: ReadonlyMap<Converted, string>): Map<Converted, OldUnit> => {
    const awaited = new Set(parts.flatMap(({ order }) => order.units.flatMap((unit) => names.get(unit) ?? [])));
    const entries = parts.map(({ cluster, tree, unit, order, overlay, variables }): [Converted, OldUnit] => {
      const { id, file, objects, built } = unit;
      const side = { known: tree.known, home, isUnit: (other: string) => tree.converted.has(other) };
      const dependsOn = [...(unit.spec.dependsOn ?? []).filter((each) => namesUnit(each, unit, side)), ...order.others];
      const spec = specOf(unit, overlay, variables, { cluster: tree, home, output, names, awaited });
      const { files, written, path } = overlay;
      const old = {
        objects: objects.map((object) => withoutUnits(object, side)),
        settings: settingsOf({ ...unit, spec: { ...unit.spec, dependsOn } }, { ...built, objects }, side),
        after: order.units.map((each) => each.id),
        draft: { name: names.get(unit) ?? '', spec, files, written, isPlain: path === undefined },
      };
      return [unit, { cluster, id, file, ...old }];
    });
    return new Map(entries);
  };
  // Drafts name the new Kustomizations, so they are made again once it is known which share a workload.
  const first = withNames(wanted);
  const final = new Map(
    groupUnits([...first.values()]).flatMap(({ name, units }) => units.map((unit) => [unit, name])),
  );
  const units = [...withNames(mapValues(first, (unit) => final.get(unit) ?? '')).values()];

  const clusters = trees.map(({ name }) => {
    const properties = substitution.propertiesOf(name);
    return { name, labels: {}, spec: Object.keys(properties).length > 0 ? { properties } : {} };
  });
  return { clusters, output, units };
}
