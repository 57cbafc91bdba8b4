import { groupBy, unique } from '../../../core/collections.js';
import { fileOrigin } from '../../../core/origin.js';
import { count } from '../../../core/words.js';
import type { Checkout } from '../checkout.js';
import type { OldRepository, Skipped, SyncTool } from '../model.js';
import { Applier } from './applier.js';
import { type FluxCluster, type Reader, readCluster } from './cluster.js';
import type { Declared } from './declarations.js';
import { handoverOf } from './handover.js';
import { FLUX_SYSTEM, idOf } from './kustomization.js';
import { findRoots } from './roots.js';
import { revisionOf, Sources } from './sources.js';
import { syncedFrom } from './synced.js';
import { unitsOf } from './units.js';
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
  const sources = await Sources.open(checkout);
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
  const skipped = [...trees.flatMap(skippedOn), ...(await otherRevisions(trees, checkout))];
  const left = [...trees.flatMap(leftOn), ...unreached(declared, trees)];
  const repository = { ...(await unitsOf(trees, reader, skipped)), skipped, left, trees, reader };
  repositories.set(checkout, repository);
  return repository;
}

/** The handover would move a cluster that is pinned to an older revision to the one that is checked out. */
async function otherRevisions(trees: readonly FluxCluster[], checkout: Checkout): Promise<Skipped[]> {
  const read = trees.flatMap(({ name, root, known }) => {
    const source = known.get('GitRepository', idOf(root.spec.sourceRef ?? { name: FLUX_SYSTEM }, root));
    return source ? { name, file: root.file, revision: revisionOf(source) } : [];
  });
  const isMixed = unique(read.map(({ revision }) => revision)).length > 1;
  const skipped: Skipped[] = [];
  for (const { name, file, revision } of read) {
    const isUsual = ['main', 'master'].includes(revision);
    if (isUsual && !isMixed) continue;
    const isSame = await checkout.hasFilesOf(revision);
    if (isSame ?? isUsual) continue;
    const message = `cluster ${name} syncs the revision ${revision}, and is imported from the files that are checked out`;
    const remedy = `Before you hand it over, run --check on a checkout of ${revision}.`;
    if (isSame === false || isMixed) skipped.push({ file, reason: `${message}. ${remedy}` });
    else checkout.diagnostics.warning(fileOrigin(file), message, remedy);
  }
  return skipped;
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
