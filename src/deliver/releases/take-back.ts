import type { Bundle, NamespaceClaim } from '../../compile/render/bundle.js';
import { chooseClusters } from '../../core/cluster-filter.js';
import { mapValues, sortBy } from '../../core/collections.js';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import { filterFields, own } from '../../core/json.js';
import type { Fleet } from '../../core/model/fleet.js';
import { listSome, suggest } from '../../core/words.js';
import { type Documents, kustomizationText, type PlannedFiles, plannedTree } from '../../output/files.js';
import { isToolUnit, KUSTOMIZATION, MANIFESTS, NAMESPACES_UNIT } from '../../output/layout.js';
import type { Manifest } from '../../output/manifest.js';
import type { Output } from '../../output/output.js';
import { haveSameNamespaces } from '../../output/revision.js';
import { type Release, ReleaseStore } from '../../output/state/releases.js';
import { readRemovals, removalsFile } from '../../output/state/removals.js';
import { type Rollout, type Rollouts, readRollouts, rolloutFile } from '../../output/state/rollouts.js';
import { inListOrder } from '../plan/assemble.js';
import { compare } from '../plan/changes.js';
import { mergeNamespaces } from '../plan/namespaces.js';
import { latestRemoved, removedBy } from '../plan/removals.js';
import { fillClusters } from '../rollouts/fill.js';
import { heldClusters } from '../rollouts/holds.js';
import { PreviousBundles } from '../rollouts/previous-bundles.js';
import { findRelease, releaseOn, tidyReleases, untracked } from './ledger.js';
import { ReleaseRenderer, type RenderStored } from './render.js';
import { type Rollback, rollBack } from './rollback.js';
import { askedOf } from './track.js';

// A rollback by hand. It works from the previous output alone, so the source need not build.

export interface RollbackChoice {
  readonly workload: string;
  /** The id of the faulty release, or the start of it. Default: the newest. */
  readonly release?: string;
  /** The release to go back to. Default: on each cluster, the last one that it ran and that is not rejected. */
  readonly to?: string;
  /** Globs that limit it to some clusters. */
  readonly clusters?: readonly string[];
}

export interface TakenBack {
  readonly rollback: Rollback;
  readonly rollouts: Rollouts;
  /** The files to write. `null` deletes. */
  readonly edits: ReadonlyMap<string, string | null>;
}

interface Surroundings {
  readonly previous: Output;
  readonly place: Pick<Fleet, 'root' | 'settings'>;
  readonly renderStored: RenderStored;
}

export async function takeBack(
  choice: RollbackChoice,
  around: Surroundings,
  diagnostics: Diagnostics,
): Promise<TakenBack> {
  const { previous } = around;
  const kept = readRollouts(previous, diagnostics);
  const removals = readRemovals(previous, diagnostics).get(choice.workload);
  diagnostics.stopOnErrors();
  const record = trackedIn(kept, choice.workload, previous);
  const { workload, published: has } = record;
  const to = choice.to === undefined ? undefined : findRelease(record, choice.to);
  const faulty = choice.release === undefined ? newestIn(record, to) : findRelease(record, choice.release);
  const decided = rollBack(record, { faulty, to, clusters: chosenIn(record, faulty, choice.clusters) });

  const renderer = new ReleaseRenderer(new ReleaseStore(previous), around.place, around.renderStored);
  const previousBundles = new PreviousBundles(previous);
  const moved = new Set(decided.rollback.moves.flatMap(({ clusters }) => clusters));
  const held = new Map([...heldClusters(record.holds)].filter(([cluster]) => !moved.has(cluster)));
  const inputs = { record, has, asked: askedOf(record), held, renderer, previousBundles };
  const filled = await fillClusters(decided.rollout, inputs, diagnostics);
  diagnostics.stopOnErrors();
  const rollout = tidyReleases(filled.rollout);
  const rollouts = new Map(kept).set(workload, rollout);

  const files = new Map<string, string | Documents>([rolloutFile(rollout)]);
  const gone = new Set<string>();
  const changed = [...has].filter(([cluster, version]) => rollout.published.get(cluster) !== version);
  const renamed = changed.filter(
    ([cluster, version]) => !haveSameNamespaces(version, rollout.published.get(cluster) ?? version),
  );
  const faults = await claimsOf(
    faulty,
    record,
    renamed.map(([cluster]) => cluster),
    renderer,
  );
  for (const [cluster] of changed) {
    const bundle = filled.bundles.get(cluster);
    for (const path of previous.units(cluster).get(workload) ?? []) gone.add(path);
    const own = new Map<string, string | Documents>([
      ...(bundle?.objects.length ? [[`${workload}/${MANIFESTS}`, bundle.objects] as const] : []),
      ...[...(bundle?.sealed ?? [])].map(([name, { text }]) => [`${workload}/${name}`, text] as const),
    ]);
    const claims = faults.get(cluster);
    if (claims && bundle?.namespaces.length)
      own.set(`${NAMESPACES_UNIT}/${MANIFESTS}`, namespacesFor(cluster, bundle, claims, previousBundles));
    const others = [...previous.units(cluster)].flatMap(([unit, paths]) =>
      isToolUnit(unit) || unit === workload ? [] : paths,
    );
    const listed = new Set([...others.map((path) => path.slice(cluster.length + 1)), ...own.keys()]);
    own.set(KUSTOMIZATION, kustomizationText(inListOrder([...listed])));
    for (const [path, content] of own) files.set(`${cluster}/${path}`, content);
  }
  const changes = compare(previous, plannedTree(files)).filter(({ path }) => files.has(path));
  const objects = latestRemoved(
    removedBy(changes, new Map([[workload, filled.bundles]]), previous).get(workload),
    removals,
  );
  if (objects.length > 0) files.set(...removalsFile(workload, { ...removals, objects }));
  return { rollback: decided.rollback, rollouts, edits: editsOf(files, gone) };
}

function editsOf(files: PlannedFiles, gone: ReadonlySet<string>): TakenBack['edits'] {
  const tree = plannedTree(files);
  return new Map([
    ...[...gone].map((path) => [path, null] as const),
    ...mapValues(files, (_, path) => tree.read(path) ?? ''),
  ]);
}

export function trackedIn(rollouts: Rollouts, workload: string, output: Output): Rollout {
  const rollout = rollouts.get(workload);
  if (rollout?.isTracked) return rollout;
  const known = new Set([...rollouts.keys(), ...output.places().map((place) => place.workload)]);
  if (known.has(workload)) throw untracked(workload);
  throw failure(
    `the output has no workload named "${workload}"`,
    suggest(workload, known, '`fanfold releases` lists them.'),
  );
}

/** A second rollback goes no further by itself, because a pipeline may run the first one twice. */
function newestIn(rollout: Rollout, to: Release | undefined): Release {
  const { workload, releases, runs } = rollout;
  const running = new Set([...runs.keys()].map((cluster) => releaseOn(rollout, cluster)));
  const [newest, current] = [releases[0], releases.find((release) => running.has(release))];
  if (newest === undefined) throw failure(`${workload} has no release yet`, 'Place it on a cluster, and build.');
  if (newest.rejected === undefined || running.has(newest) || current === undefined) return newest;
  if (to !== undefined && to !== current) return current;
  throw failure(
    `release ${newest.id} of ${workload} has been rejected already, and no cluster runs it`,
    `To go back further, name the release that is to go: --release ${current.id}.`,
  );
}

function chosenIn(rollout: Rollout, faulty: Release, globs: readonly string[] = []): readonly string[] | undefined {
  if (globs.length === 0) return undefined;
  const running = [...rollout.runs.keys()].filter((cluster) => releaseOn(rollout, cluster) === faulty).sort();
  return chooseClusters(running, globs, (glob) => {
    const remedy = running.length > 0 ? `It runs on ${listSome(running, 8)}.` : 'It runs on no cluster.';
    throw failure(`no cluster that runs release ${faulty.id} matches "${glob}"`, suggest(glob, running, remedy));
  });
}

/** What a release set on its Namespaces. Nothing is known of one that cannot be rendered any more. */
async function claimsOf(
  release: Release,
  rollout: Rollout,
  clusters: readonly string[],
  renderer: ReleaseRenderer,
): Promise<Map<string, readonly NamespaceClaim[]>> {
  const isKnown = clusters.length > 0 && release.source !== undefined;
  const { bundles } = isKnown ? await renderer.render(rollout, release, clusters, new Diagnostics()) : {};
  return new Map(clusters.map((cluster) => [cluster, bundles?.get(cluster)?.namespaces ?? []]));
}

/** A cluster's Namespaces without what the faulty release set on them, and with what the restored one does. */
function namespacesFor(
  cluster: string,
  restored: Bundle,
  faulty: readonly NamespaceClaim[],
  previousBundles: PreviousBundles,
): readonly Manifest[] {
  const onDisk = previousBundles.namespaces(cluster) ?? [];
  const named = (claims: readonly NamespaceClaim[], name: string): NamespaceClaim | undefined =>
    claims.find(({ object }) => object.metadata.name === name);
  const remains = onDisk.flatMap(({ object, workload: owner, origin }): NamespaceClaim | [] => {
    const { name, labels, annotations, ...rest } = object.metadata;
    const claims = [named(restored.namespaces, name), named(faulty, name)];
    if (claims[0] === undefined) return [];
    const maps = Object.entries({ labels, annotations }).flatMap(([key, map = {}]) => {
      const others = filterFields(map, (each) =>
        claims.every((claim) => own(claim?.object.metadata[key as 'labels'], each) === undefined),
      );
      return Object.keys(others).length > 0 ? [[key, others] as const] : [];
    });
    const metadata = { name, ...rest, ...Object.fromEntries(maps) };
    return { workload: owner, origin, created: false, object: { ...object, metadata } };
  });
  const both = { ...restored, namespaces: [...remains, ...restored.namespaces] };
  const merged =
    mergeNamespaces(new Map([[restored.workload, new Map([[cluster, both]])]]), new Diagnostics()).get(cluster) ?? [];
  const untouched = onDisk.filter(({ key }) => !merged.some((each) => each.key === key));
  return sortBy([...untouched, ...merged], ({ object }) => object.metadata.name);
}
