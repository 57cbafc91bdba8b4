import type { Bundle } from '../../compile/render/bundle.js';
import { groupBy, mapValues, sortBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { haveSameNamespaces, type Version, withRevisionOf } from '../../output/revision.js';
import type { Release } from '../../output/state/releases.js';
import type { Handover, Rollout } from '../../output/state/rollouts.js';
import { isWaiting, releaseOn } from '../releases/ledger.js';
import type { ReleaseRenderer, Rendering } from '../releases/render.js';
import { heldClusters } from './holds.js';
import { keptBundle } from './kept-files.js';
import type { PreviousBundles } from './previous-bundles.js';
import { type ShareInputs, withShares } from './shares.js';
import { versionOfBundle } from './versions.js';

export interface FillInputs {
  /** The record that the previous output's files go with. */
  readonly record: Rollout;
  /** The version in each cluster's files. */
  readonly has: ReadonlyMap<string, Version>;
  /** The version that the source asks for on each cluster. */
  readonly asked: ReadonlyMap<string, Version>;
  /** The source's own rendering. A rollback has none. */
  readonly wanted?: Rendering;
  /** The clusters whose share of replicas may not change. */
  readonly held: ReadonlyMap<string, unknown>;
  /** Clusters have come or gone in this build. */
  readonly hasMoved?: boolean;
  readonly renderer: ReleaseRenderer;
  readonly previousBundles: PreviousBundles;
}

export interface Filled {
  /** With the versions that these Bundles have. */
  readonly rollout: Rollout;
  readonly bundles: ReadonlyMap<string, Bundle>;
  /** The clusters whose Bundle was read from their files, and so says nothing of its Namespaces. */
  readonly kept: ReadonlySet<string>;
}

/** Gives each cluster the files of the release that it is to run. Only one that changes release is rendered again. */
export async function fillClusters(rollout: Rollout, inputs: FillInputs, diagnostics: Diagnostics): Promise<Filled> {
  const { record, has, asked, wanted, held, renderer, previousBundles } = inputs;
  const departing = new Set(rollout.handovers.flatMap(({ from }) => from));
  const clusters = [...(rollout.isTracked ? rollout.runs.keys() : new Set([...asked.keys(), ...departing]))].sort();
  const [newest] = rollout.releases;
  const changesRelease = (cluster: string): boolean =>
    !has.has(cluster) || rollout.runs.get(cluster)?.history[0] !== record.runs.get(cluster)?.history[0];
  const originOf = (cluster: string): Release | 'source' | 'files' => {
    const release = releaseOn(rollout, cluster);
    if (departing.has(cluster) || !asked.has(cluster)) return 'files';
    if (release && changesRelease(cluster)) return release === newest && wanted ? 'source' : release;
    const isAsked = has.get(cluster) === asked.get(cluster) || (release === newest && !held.has(cluster));
    return wanted && isAsked ? 'source' : 'files';
  };

  const byOrigin = groupBy(clusters, originOf);
  const kept = new Set(byOrigin.get('files'));
  const found = new Map<string, Bundle>();
  for (const [origin, names] of byOrigin) {
    const all = typeof origin === 'object' && origin.divided ? [...asked.keys()] : names;
    const made = typeof origin === 'object' ? await renderer.render(rollout, origin, all, diagnostics) : wanted;
    for (const name of names) {
      const bundle =
        origin === 'files'
          ? keptBundle(rollout.workload, name, has.get(name), previousBundles, diagnostics)
          : made?.bundles.get(name);
      if (bundle) found.set(name, bundle);
    }
  }
  for (const [name, bundle] of await withOwnNamespaces(rollout, found, kept, inputs)) {
    found.set(name, bundle);
    kept.delete(name);
  }
  const terms = await shareInputs(rollout, inputs, diagnostics);
  const shared = withLastingShares(new Map(sortBy(found, ([name]) => name)), terms, rollout);
  const { bundles } = shared;

  const published = mapValues(bundles, (bundle, cluster) => {
    const version = kept.has(cluster) ? has.get(cluster) : undefined;
    return version ? withRevisionOf(version, bundle.revision) : versionOfBundle(bundle);
  });
  // An older release may have nothing for a cluster, which then waits like any that lacks the workload.
  const runs = new Map([...rollout.runs].filter(([cluster]) => published.has(cluster)));
  for (const [cluster, { history }] of runs)
    if (changesRelease(cluster)) runs.set(cluster, { history, unchanged: published.get(cluster) === has.get(cluster) });
  const waiting = new Map([...asked].filter(([name, version]) => rollout.isTracked && published.get(name) !== version));
  const next = { ...rollout, published, waiting, runs };
  const handovers = rollout.handovers.map((each) => withShort(each, bundles, { ...shared, wanted }));
  return { rollout: { ...next, handovers, newNamespaces: changedNamespaces(next, has) }, bundles, kept };
}

/**
 * Kept files do not say what their release sets on a Namespace that workloads share. Where the source has changed that,
 * the release is rendered to find out.
 */
async function withOwnNamespaces(
  rollout: Rollout,
  bundles: ReadonlyMap<string, Bundle>,
  kept: ReadonlySet<string>,
  { has, asked, wanted, renderer }: FillInputs,
): Promise<Map<string, Bundle>> {
  const differs = (cluster: string, version: Version | undefined): boolean =>
    version !== undefined && !haveSameNamespaces(version, has.get(cluster) ?? version);
  const changed = wanted ? [...kept].filter((cluster) => differs(cluster, asked.get(cluster))) : [];
  const completed = new Map<string, Bundle>();
  for (const [release, clusters] of groupBy(changed, (cluster) => releaseOn(rollout, cluster))) {
    const made = release?.source ? await renderer.render(rollout, release, clusters, new Diagnostics()) : undefined;
    for (const [cluster, rendered] of made?.bundles ?? []) {
      const files = bundles.get(cluster);
      if (files === undefined || differs(cluster, versionOfBundle(rendered))) continue;
      completed.set(
        cluster,
        files.revision === rendered.revision ? rendered : { ...files, namespaces: rendered.namespaces },
      );
    }
  }
  return completed;
}

/**
 * When this command may change the share of a held cluster, the next build will take the new share as fixed, and divide
 * the rest. That is done here too, so that the build finds nothing to change.
 */
function withLastingShares(
  bundles: ReadonlyMap<string, Bundle>,
  terms: ShareInputs,
  { holds, waves }: Rollout,
): ReturnType<typeof withShares> {
  const shared = withShares(bundles, terms);
  const held = heldClusters(holds);
  const letGo = new Set(
    waves.flatMap(({ clusters }) => clusters).filter((cluster) => held.has(cluster) && !terms.fixed.has(cluster)),
  );
  if (letGo.size === 0) return shared;
  return withShares(shared.bundles, {
    ...terms,
    fixed: new Set([...terms.fixed, ...letGo]),
    filesOn: (cluster) => (letGo.has(cluster) ? shared.bundles.get(cluster) : terms.filesOn(cluster)),
  });
}

async function shareInputs(rollout: Rollout, inputs: FillInputs, diagnostics: Diagnostics): Promise<ShareInputs> {
  const { asked, wanted, held, hasMoved, renderer, previousBundles } = inputs;
  const { workload, runs, handovers, removals } = rollout;
  const departing = new Set(handovers.flatMap(({ from }) => from));
  const members = [...asked.keys()].filter((cluster) => !departing.has(cluster));
  // During a first install, the early waves do not make up for those that have yet to come.
  const isInstalled = rollout.releases.some(({ complete }) => complete);
  const isFixed = (cluster: string): boolean =>
    rollout.isTracked && (held.has(cluster) || (!runs.has(cluster) && isInstalled));
  const leaving = removals.flatMap(({ clusters }) => clusters).filter((cluster) => runs.has(cluster));

  const [newest] = rollout.releases;
  const running = members.filter((cluster) => !rollout.isTracked || runs.has(cluster));
  // A release with no stored source can only take the newest one's shares, and does so when clusters come or go.
  const byRelease = groupBy(running, (cluster) => {
    const release = releaseOn(rollout, cluster);
    return release?.source === undefined && hasMoved ? newest : release;
  });
  const releases = [];
  for (const [release, clusters] of [...byRelease].sort(([a], [b]) => (a?.number ?? 0) - (b?.number ?? 0))) {
    if (release === newest && wanted) releases.push({ rendering: wanted, clusters });
    else if (release?.divided)
      releases.push({ rendering: await renderer.render(rollout, release, [...asked.keys()], diagnostics), clusters });
  }
  return {
    releases,
    fixed: new Set([...members.filter(isFixed), ...leaving]),
    takingOver: new Set(handovers.flatMap(({ to }) => to)),
    filesOn: (cluster) => (inputs.has.has(cluster) ? previousBundles.bundle(workload, cluster) : undefined),
  };
}

/** Names the destinations that lack objects which the departing clusters have and that they are to get, or replicas. */
function withShort(
  { short: _earlier, ...handover }: Handover,
  bundles: ReadonlyMap<string, Bundle>,
  { isShort: lacksReplicas, wanted }: { readonly isShort: boolean; readonly wanted?: Rendering },
): Handover {
  const keysIn = (bundle: Bundle | undefined): string[] => bundle?.objects.map(({ key }) => key) ?? [];
  const handed = new Set(handover.from.flatMap((cluster) => keysIn(bundles.get(cluster))));
  const lacksObjects = (cluster: string): boolean =>
    keysIn(wanted?.bundles.get(cluster)).some((key) => handed.has(key) && !keysIn(bundles.get(cluster)).includes(key));
  const short = handover.to.filter((cluster) => lacksReplicas || !bundles.has(cluster) || lacksObjects(cluster));
  return { ...handover, ...(short.length > 0 && { short }) };
}

/** They matter only to gates, so only while some cluster waits. */
function changedNamespaces(rollout: Rollout, has: FillInputs['has']): Set<string> {
  const { published, newNamespaces, waiting } = rollout;
  if (![...waiting.keys()].some((cluster) => isWaiting(rollout, cluster))) return new Set();
  const isChanged = ([name, version]: readonly [string, Version]): boolean =>
    newNamespaces.has(name) || !haveSameNamespaces(version, has.get(name) ?? version);
  return new Set([...published].filter(isChanged).map(([name]) => name));
}
