import { groupBy, splitBy, unique } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import { canonicalJson, keysOf, listAt, objectAt } from '../../../core/json.js';
import { matchesLabels } from '../../../core/kube/labels.js';
import { isCrd } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { fileOrigin } from '../../../core/origin.js';
import { listSome } from '../../../core/words.js';
import { withSubcharts } from '../../../fleet/sources/helm/chart.js';
import type { Checkout } from '../checkout.js';
import type { OldRepository, SyncTool } from '../model.js';
import { Clusters, GIVE_CLUSTERS } from './clusters.js';
import { Context } from './context.js';
import { findOwners } from './find.js';
import { handover } from './handover.js';
import type { ArgoUnit } from './model.js';
import { type Forest, growAll } from './roots.js';
import { isHarmless } from './settings.js';
import { synced } from './synced.js';
import { describe, type Node } from './tree.js';
import { objectsOf, unitsOf } from './units.js';

export const argocd: SyncTool = { read, synced, isHarmless, handover };

/** Annotations of an Application that mean nothing once the fleet makes it. */
const OBSOLETE = /^(argocd\.argoproj\.io\/(sync-wave|manifest-generate-paths|refresh|tracking-id)|kubectl\.)/;

async function read(checkout: Checkout, options: { readonly clusters?: string }): Promise<OldRepository> {
  const findings = findOwners(checkout, checkout.paths);
  if (findings.owners.length + findings.makers.length + findings.unreadable.length === 0) {
    const remedy = 'Name a checkout of the repository that holds them. For a Flux repository, use `import flux`.';
    throw failure(`${checkout.folder.root} holds no Argo CD Application or ApplicationSet`, remedy);
  }
  const clusters = await Clusters.read(options.clusters, findings.others, checkout.diagnostics);
  const context = new Context(checkout, clusters);
  // One Application can name a cluster that a set then sees, or bring an API that a chart then sees.
  let forest: Forest;
  let before: string;
  do {
    before = canonicalJson(clusters.all.map(({ name, spec }) => [name, spec]));
    forest = await growAll(findings, context);
    addApis(forest.nodes, clusters);
  } while (before !== canonicalJson(clusters.all.map(({ name, spec }) => [name, spec])));

  const skipped = [...forest.skipped];
  const units = leavingOutOwnCluster(await unitsOf(forest.nodes, context, skipped), clusters);
  const converted = new Set(units.map(({ application }) => application));
  const idle = forest.nodes.filter(({ made }) => made && objectsOf(made).length === 0);
  const parents = forest.nodes.filter(
    ({ made, children }) => made && children.length > 0 && !converted.has(made.application),
  );
  const note = (text: string) => (node: Node) => ({
    file: describe(node.owner).file,
    reason: `${describe(node.owner).what} ${text}`,
  });
  warn(forest, units, context);
  const isUsed = (name: string): boolean => units.some(({ cluster }) => cluster === name);
  return {
    clusters: clusters.all.filter(({ name, secretLabels }) => secretLabels ?? isUsed(name)),
    output: { argocd: {} },
    units,
    skipped,
    left: [
      ...forest.left,
      ...idle.map(note('syncs nothing.')),
      ...parents.map(note('only makes Applications, as the fleet now does.')),
    ],
  };
}

/** Argo CD tells a chart of every API that its cluster serves. A Cluster must list those that a chart asks about. */
function addApis(nodes: readonly Node[], clusters: Clusters): void {
  const shares = groupBy(
    nodes.flatMap(({ made }) => made ?? []),
    ({ application }) => application.cluster.name,
  );
  for (const { name, spec } of clusters.all) {
    const all = shares.get(name) ?? [];
    const definitions = all.flatMap(objectsOf).filter(isCrd);
    const charts =
      definitions.length > 0 ? unique(all.flatMap(({ sources }) => sources.flatMap(({ chart }) => chart ?? []))) : [];
    const files = charts.flatMap(withSubcharts).flatMap((chart) => [...chart.files.values()]);
    const questions = files
      .flatMap((bytes) => (bytes.includes('APIVersions') ? (`${bytes}`.match(/APIVersions.*/g) ?? []) : []))
      .join();
    const builtIn = Catalogue.builtIn();
    const asked = [...builtIn.withDefinitions(definitions).apis].filter(
      (api) => !builtIn.apis.has(api) && questions.includes(`"${api}"`),
    );
    if (asked.length > 0) clusters.addApis(name, unique([...(listAt(spec, 'apis') as string[]), ...asked]).sort());
  }
}

/** Any selector of Argo CD's leaves out its own cluster, if that has no Secret. A policy's selector must say so. */
function leavingOutOwnCluster(units: readonly ArgoUnit[], clusters: Clusters): ArgoUnit[] {
  const own = clusters.all.find(({ secretLabels }) => secretLabels === undefined)?.name;
  if (!units.some(({ cluster }) => cluster === own)) return [...units];
  return splitBy(units, ({ draft }) => draft.name).flatMap((alike) =>
    alike.map((unit) => {
      const { clusters: selector } = unit.draft;
      const isTooWide = selector && matchesLabels(selector, {}) && !alike.some(({ cluster }) => cluster === own);
      return isTooWide
        ? { ...unit, draft: { ...unit.draft, clusters: { ...selector, where: `cluster.name != '${own}'` } } }
        : unit;
    }),
  );
}

function warn({ guessed }: Forest, units: readonly ArgoUnit[], { checkout: { diagnostics }, clusters }: Context): void {
  for (const file of guessed) {
    const remedy = 'If it is installed with other values, add an Application that gives them.';
    diagnostics.warning(fileOrigin(file), 'no Application names this chart, so it is read with its own values', remedy);
  }
  for (const { application } of units) {
    const { object, origin, selector } = application;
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
