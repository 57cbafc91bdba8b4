import { groupBy, unique } from '../../../core/collections.js';
import { setIn } from '../../../core/json.js';
import { count } from '../../../core/words.js';
import { type Checkout, orSkip } from '../checkout.js';
import type { OldRepository, OldUnit, Skipped, SyncTool } from '../model.js';
import { Applier } from './applier.js';
import { type FluxCluster, type Reader, readCluster } from './cluster.js';
import { outputFor, specOf } from './draft.js';
import { handoverOf } from './handover.js';
import { FLUX_SYSTEM } from './kustomization.js';
import { workloadNames } from './names.js';
import { orderOf } from './order.js';
import { overlaysOf } from './overlays.js';
import { type Declared, findRoots } from './roots.js';
import { settingsOf, withoutUnits } from './settings.js';
import { Sources } from './sources.js';
import { Substitution } from './substitution.js';
import { syncedFrom } from './synced.js';
import { ancestorsOf } from './walk.js';

interface FluxRepository extends OldRepository {
  readonly trees: readonly FluxCluster[];
  readonly reader: Reader;
}

/** The two sides of a comparison share their builds, and what is known of each cluster. */
const repositories = new WeakMap<Checkout, FluxRepository>();

export const flux: SyncTool = {
  read,
  async synced(output, checkout) {
    const { trees, reader } = repositories.get(checkout) ?? (await read(checkout));
    return (await Promise.all(trees.map((cluster) => syncedFrom(output, cluster, reader)))).flat();
  },
  // Both sides' settings are in one spelling already.
  isHarmless: () => false,
  handover: (repository, moved) => handoverOf((repository as FluxRepository).trees, repository, moved),
};

async function read(checkout: Checkout): Promise<FluxRepository> {
  const sources = new Sources(checkout);
  const { roots, declared } = await findRoots(checkout, sources.offered());
  const home = roots[0]?.namespace ?? FLUX_SYSTEM;
  const reader = {
    checkout,
    sources,
    home,
    applier: new Applier(checkout),
    declared: groupBy(declared, ({ name }) => name),
  };
  const trees = await Promise.all(roots.map((root) => readCluster(root, reader)));

  const placed = trees.flatMap((tree) =>
    [...tree.converted.values()]
      .filter(({ objects }) => objects.length > 0)
      .map((unit) => ({ cluster: tree.name, tree, unit, order: orderOf(unit, tree) })),
  );
  const names = workloadNames(placed);
  const named = placed.map((each) => ({ ...each, name: names.get(each.unit) ?? '' }));
  const awaited = new Set(placed.flatMap(({ order }) => order.units.flatMap((unit) => names.get(unit) ?? [])));
  const output = outputFor(trees, home);
  const overlayOf = overlaysOf(named, { all: sources.all, remotes: checkout.remotes });
  const substitution = new Substitution(named, reader);

  const skipped = trees.flatMap(skippedOn);
  const convert = async ({ cluster, tree, unit, order, name }: (typeof named)[number]): Promise<OldUnit> => {
    const [overlay, variables] = [await overlayOf(unit), await substitution.of({ cluster, unit }, name)];
    const spec = specOf(unit, overlay, variables, { cluster: tree, home, output, names, awaited });
    const side = { known: tree.known, home, isUnit: (id: string) => tree.converted.has(id) };
    const ordered = {
      ...unit,
      spec: setIn(
        unit.spec,
        ['dependsOn'],
        [
          ...(unit.spec.dependsOn ?? []).filter((each) =>
            side.isUnit(`${each.namespace || unit.namespace}/${each.name}`),
          ),
          ...order.others,
        ],
      ),
    };
    return {
      cluster,
      id: unit.id,
      file: unit.file,
      objects: unit.objects.map((object) => withoutUnits(object, side)),
      settings: settingsOf(ordered, { ...unit.built, objects: unit.objects }, side),
      after: order.units.map(({ id }) => id),
      draft: { name, spec, files: overlay.files, written: overlay.written, isPlain: overlay.path === undefined },
    };
  };
  const units = await Promise.all(
    named.map((each) =>
      orSkip({ file: each.unit.file, what: `Kustomization ${each.unit.id}` }, skipped, () => convert(each)),
    ),
  );
  const clusters = trees.map(({ name }) => {
    const properties = substitution.propertiesOf(name);
    return { name, labels: {}, spec: Object.keys(properties).length > 0 ? { properties } : {} };
  });
  const left = [...trees.flatMap(leftOn), ...unreached(declared, trees)];
  const repository = {
    clusters,
    output,
    units: units.filter((unit) => unit !== undefined),
    skipped,
    left,
    trees,
    reader,
  };
  repositories.set(checkout, repository);
  return repository;
}

function skippedOn({ nodes, converted, root }: FluxCluster): Skipped[] {
  return nodes
    .filter((node) => node.problem || !converted.has(node.id))
    .map((node) => {
      const blocker = ancestorsOf(node).find(({ problem }) => problem);
      const cause = node.problem ?? `it is applied by ${blocker?.id}, which was skipped. Deal with that one first.`;
      const isCarried = node !== root && converted.has(node.parent?.id ?? '');
      const fate = isCarried
        ? `${cause.includes('\n') ? '\n' : ' '}Until then it stays an object, and syncs as it does now.`
        : '';
      return { file: node.file, reason: `Kustomization ${node.id}: ${cause}${fate}` };
    });
}

function leftOn({ root, own, converted }: FluxCluster): Skipped[] {
  const kinds = unique(own.map(({ kind }) => kind));
  const what =
    own.length === 0
      ? ''
      : `, and ${count(own.length, 'object')} of Flux's own${kinds.length < 3 ? ` (${kinds.join(', ')})` : ''}`;
  const empty = [...converted.values()].filter(({ objects, parent }) => parent && objects.length === 0);
  return [
    { file: root.file, reason: `The root Kustomization ${root.id}${what}.` },
    ...empty.map(({ file, id, children }) => ({
      file,
      reason: `Kustomization ${id} needs no workload: it applies ${children.length > 0 ? 'only other Kustomizations' : 'nothing'}.`,
    })),
  ];
}

function unreached(declared: readonly Declared[], trees: readonly FluxCluster[]): Skipped[] {
  const read = new Set<string | undefined>(trees.map(({ root }) => root.file));
  for (const { built } of trees.flatMap(({ nodes }) => nodes))
    for (const path of built?.inputs.files.keys() ?? []) read.add(built?.inputs.artifact.origins.get(path));
  return declared
    .filter(({ file }) => !read.has(file))
    .map(({ file, name }) => ({ file, reason: `Kustomization ${name} is applied by nothing that could be followed.` }));
}
