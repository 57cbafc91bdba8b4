import type { Bundle } from '../../compile/render/bundle.js';
import { mapValues, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { equal, filterFields, own, stringAt } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Workload } from '../../core/model/fleet.js';
import { typeOf } from '../../output/manifest.js';
import type { Version } from '../../output/revision.js';
import { identityOf, type Release } from '../../output/state/releases.js';
import type { Rollout } from '../../output/state/rollouts.js';
import { versionOfBundle } from '../rollouts/versions.js';
import { lastComplete } from './ledger.js';
import type { ReleaseRenderer } from './render.js';
import { type ClusterTable, clusterTable, type Inputs, storeInputs, type Today } from './source.js';

/** What a build's source means for a workload's releases. `revert` is a return to the last complete one. */
export type News = 'release' | 'revert' | undefined;

export interface TrackInputs extends Today {
  readonly kinds: WorkloadKinds;
  readonly renderer: ReleaseRenderer;
}

type Wanted = ReadonlyMap<string, Bundle>;

/** Puts the release that the source asks for at the head of a workload's releases. Only other bytes make a new one. */
export async function trackSource(
  before: Rollout,
  workload: Workload,
  wanted: Wanted,
  inputs: TrackInputs,
): Promise<{ rollout: Rollout; news: News }> {
  const { renderer, placement } = inputs;
  const [newest] = before.releases;
  const asked = askedOf(before);
  const known = [...wanted.keys()].filter((cluster) => asked.has(cluster));
  const changed = known.filter((cluster) => !isVersion(wanted.get(cluster), asked.get(cluster)));
  const hasSameClusters = known.length === wanted.size && known.length === asked.size;
  if (wanted.size === 0 || (newest?.source && hasSameClusters && changed.length === 0))
    return { rollout: before, news: undefined };

  const stored = storeInputs(workload, wanted.values(), inputs, renderer.store);
  const assignments = [...(placement.assignments.get(workload.name)?.values() ?? [])];
  const today = {
    source: renderer.store.addValue(stored),
    images: imagesIn(wanted, inputs.kinds),
    divided: assignments.some(({ shares }) => shares),
    clusters: undefined,
    versions: undefined,
  };
  const rollout = onTodaysClusters(before, clusterTable(workload.name, inputs), asked, renderer);
  const identity = identityOf(mapValues(wanted, (bundle) => versionOfBundle(bundle.unmarked ?? bundle)));
  const compared = known.length > 0 ? [...changed, ...known] : [...wanted.keys()];
  const isToday = async (release: Release): Promise<boolean> =>
    release.id === identity.id ||
    ((release.members !== identity.members || !release.source) &&
      rendersAs(wanted, unique(compared), { rollout, release, renderer }));

  // Clusters that come and go change the shares of divided replicas, and that makes no release.
  const isInDoubt = known.length === 0 || (changed.length > 0 && !hasSameClusters && newest?.divided);
  const [rebased, ...rest] = rollout.releases;
  const probe = rebased && { rollout, release: rebased, renderer };
  if (probe && (isInDoubt ? await rendersAs(wanted, unique(compared), probe) : changed.length === 0)) {
    const newcomers = [...wanted.keys()].filter((cluster) => !asked.has(cluster));
    const arrival = { newcomers, from: newest?.source, to: stored, rollout, renderer };
    const releases = [{ ...probe.release, ...today }, ...rest.map((each) => withNewcomers(each, arrival))];
    return { rollout: { ...rollout, releases }, news: undefined };
  }

  let earlier = rollout.releases.find(({ id }) => id === identity.id);
  // Two releases can differ only on clusters that have left. The source is then taken for the one that is proven.
  const proven = lastComplete({ releases: rest });
  for (const release of unique([proven ?? [], rest].flat()))
    if (!earlier && (await isToday(release))) earlier = release;
  // A release that is failing in the last wave has reached every wave, but to leave it is still to go back.
  const isRevert = [before.releases, before.releases.filter(({ failing }) => !failing)].some(
    (releases) => earlier !== undefined && earlier.id === lastComplete({ releases })?.id,
  );
  const { id, members } = earlier ?? identity;
  const rejected = earlier?.rejected ?? (before.rejected.includes(id) ? 'rejected before' : undefined);
  const number = (newest?.number ?? 0) + 1;
  const release = { ...(isRevert && earlier), id, members, number, rejected, ...today };
  const releases = [release, ...rollout.releases.filter((each) => each.id !== id)];
  return { rollout: { ...rollout, releases }, news: isRevert ? 'revert' : 'release' };
}

/** The version that the newest release gives each of its clusters. */
export function askedOf({ waves, published, waiting }: Rollout): Map<string, Version> {
  const members = new Set(waves.flatMap(({ clusters }) => clusters));
  return new Map([...[...published].filter(([cluster]) => members.has(cluster)), ...waiting]);
}

function isVersion(bundle: Bundle | undefined, version: Version | undefined): boolean {
  return [bundle, bundle?.unmarked].some((each) => each !== undefined && versionOfBundle(each) === version);
}

/** Whether a release gives these clusters what is wanted. The first is tried alone, since that settles most. */
async function rendersAs(
  wanted: Wanted,
  clusters: readonly string[],
  { rollout, release, renderer }: { rollout: Rollout; release: Release; renderer: ReleaseRenderer },
): Promise<boolean> {
  if (!release.source) {
    const known = clusters.filter((cluster) => own(release.versions, cluster));
    return known.length > 0 && known.every((each) => isVersion(wanted.get(each), own(release.versions, each)));
  }
  for (const some of [clusters.slice(0, 1), clusters]) {
    const { bundles } = await renderer.render(rollout, release, some, new Diagnostics());
    const isSame = (cluster: string): boolean => {
      const bundle = wanted.get(cluster);
      return isVersion(bundles.get(cluster), bundle && versionOfBundle(bundle));
    };
    if (!some.every(isSame)) return false;
  }
  return true;
}

/** Stores today's clusters once. Each release keeps only the entries that it saw differently. A newcomer has none. */
function onTodaysClusters(
  before: Rollout,
  table: ClusterTable,
  asked: ReadonlyMap<string, Version>,
  renderer: ReleaseRenderer,
): Rollout {
  const clusters = renderer.store.addValue(table);
  if (clusters === before.clusters) return before;
  const releases = before.releases.map((release) => {
    const differing = filterFields(
      release.source ? renderer.tableOf(before, release) : {},
      (name, entry) => asked.has(name) && Object.hasOwn(table, name) && !equal(entry, table[name]),
    );
    return { ...release, clusters: Object.keys(differing).length > 0 ? renderer.store.addValue(differing) : undefined };
  });
  return { ...before, clusters, releases };
}

interface Arrival {
  readonly newcomers: readonly string[];
  /** The newest release's source, before and after the edits that came with them. */
  readonly from: string | undefined;
  readonly to: Inputs;
  readonly rollout: Rollout;
  readonly renderer: ReleaseRenderer;
}

/**
 * A cluster often comes with files or policies of its own. Those edits changed no other cluster, so an older release
 * takes them too, for the newcomers alone, wherever it still has what they replaced.
 */
function withNewcomers(release: Release, { newcomers, from, to, rollout, renderer }: Arrival): Release {
  const { store } = renderer;
  if (newcomers.length === 0 || from === undefined || release.source === undefined) return release;
  const [replaced, inputs] = [store.value<Inputs>(from), store.value<Inputs>(release.source)];
  const edits = unique([...Object.keys(replaced), ...Object.keys(to)])
    .filter((key) => replaced[key] !== to[key] && inputs[key] === replaced[key])
    .map((key) => [key, to[key] ?? ''] as const);
  if (edits.length === 0) return release;
  const table = renderer.tableOf(rollout);
  const entries = newcomers.map((name) => [name, { ...table[name], inputs: Object.fromEntries(edits) }] as const);
  return { ...release, clusters: store.addValue({ ...renderer.tableOf(release), ...Object.fromEntries(entries) }) };
}

function imagesIn(wanted: Wanted, kinds: WorkloadKinds): string[] {
  const objects = new Set<KubeObject>();
  for (const bundle of unique(wanted.values()))
    for (const each of bundle.objects) if (kinds.of(typeOf(each))) objects.add(each.object);
  const images = [...objects].flatMap((object) =>
    kinds.imagePaths(object).flatMap((path) => stringAt(object, ...path) ?? []),
  );
  return unique(images).sort().slice(0, MOST_IMAGES);
}

/** A workload with a registry for each cluster could otherwise list thousands. */
const MOST_IMAGES = 50;
