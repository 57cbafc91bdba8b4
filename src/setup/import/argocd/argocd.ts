import { sortBy } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import { canonicalJson, keysOf, objectAt } from '../../../core/json.js';
import { listSome } from '../../../core/words.js';
import type { Checkout } from '../checkout.js';
import type { OldRepository, ReadOptions, Skipped, SyncTool } from '../model.js';
import { addApis } from './apis.js';
import { Clusters, GIVE_CLUSTERS } from './clusters.js';
import { Context } from './context.js';
import { findOwners } from './find.js';
import { handover } from './handover.js';
import { type ArgoUnit, isOwner } from './model.js';
import { type Forest, growAll } from './roots.js';
import { isHarmless } from './settings.js';
import { syncedIn } from './synced.js';
import { topOf } from './top.js';
import { noteOn } from './tree.js';
import { objectsOf, unitsOf } from './units.js';

export const argocd: SyncTool = {
  topOf,
  read,
  synced: (output) => Promise.resolve(syncedIn(output)),
  isHarmless,
  handover,
};

/** Annotations of an Application that mean nothing once the fleet makes it. */
const OBSOLETE =
  /^(argocd\.argoproj\.io\/(sync-wave|sync-options|manifest-generate-paths|refresh|tracking-id)|kubectl\.)/;

async function read(checkout: Checkout, { clusters: file, within = '' }: ReadOptions): Promise<OldRepository> {
  const findings = findOwners(
    checkout,
    checkout.paths.filter((path) => path.startsWith(within)),
  );
  if (findings.owners.length + findings.makers.length + findings.unreadable.length === 0) {
    const remedy = 'Name a checkout of the repository that holds them. For a Flux repository, use `import flux`.';
    throw failure(`${checkout.folder.root} holds no Argo CD Application or ApplicationSet`, remedy);
  }
  const clusters = await Clusters.read(file, findings.others, checkout.diagnostics);
  const context = new Context(checkout, clusters);
  // One Application can name a cluster that a set then sees, or bring an API that a chart then sees.
  const known = (): string =>
    canonicalJson([[...context.hostFolders], clusters.all.map(({ name, spec }) => [name, spec])]);
  let [forest, before]: [Forest | undefined, string] = [undefined, ''];
  while (!forest || before !== known()) {
    before = known();
    forest = await growAll(findings, context);
    addApis(forest.nodes, clusters);
  }

  const skipped = [...forest.skipped];
  const units = await unitsOf(forest.nodes, context, skipped);
  warn(forest, units, context);
  const isUsed = (name: string): boolean => clusters.all.length === 1 || units.some(({ cluster }) => cluster === name);
  return {
    clusters: sortBy(clusters.all, ({ name }) => name).filter(({ name, secretLabels }) => secretLabels ?? isUsed(name)),
    output: { argocd: {} },
    units,
    skipped,
    left: [...forest.left, ...needless(forest)],
  };
}

function needless({ nodes, makers }: Forest): Skipped[] {
  const parents = nodes.flatMap(({ owner, made, children }) => {
    if (!made || !objectsOf(made).every(isOwner)) return [];
    return noteOn(owner, children.length > 0 ? 'only makes Applications, so it needs no workload.' : 'syncs nothing.');
  });
  const mixed = makers.filter(({ made }) => made && !objectsOf(made).every(isOwner));
  const reason = 'No Application syncs this, so its Applications are read, and not its other objects.';
  return [...parents, ...mixed.map(({ owner }) => ({ file: owner.origin.source.file, reason }))];
}

function warn({ makers }: Forest, units: readonly ArgoUnit[], { checkout: { diagnostics }, clusters }: Context): void {
  for (const { owner } of makers.filter(({ made }) => made?.sources[0]?.chart)) {
    const remedy = 'If it is installed with other values, add an Application that gives them.';
    diagnostics.warning(owner.origin, 'no Application names this chart, so it is read with its own values', remedy);
  }
  for (const { object, origin, selector } of units.map(({ application }) => application)) {
    const lost = keysOf(objectAt(object, 'metadata', 'annotations'))
      .map(String)
      .filter((key) => !OBSOLETE.test(key));
    if (lost.length > 0) {
      const remedy = 'Set up what reads them, such as notifications or Image Updater, for the new Applications.';
      diagnostics.warning(origin, `the fleet's Applications will not have the annotations ${listSome(lost)}`, remedy);
    }
    if (selector && !clusters.areListed)
      diagnostics.warning(
        undefined,
        'a cluster generator sees only the clusters that this repository names',
        GIVE_CLUSTERS,
      );
  }
}
