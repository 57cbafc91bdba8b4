import { type Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { type ReleaseState, releaseOn, stateOf } from '../../deliver/releases/ledger.js';
import { trackedIn } from '../../deliver/releases/take-back.js';
import { loadSettings } from '../../fleet/settings.js';
import { readPublished } from '../../output/find/published.js';
import type { Release } from '../../output/state/releases.js';
import { type Rollout, readRollouts } from '../../output/state/rollouts.js';
import { resolveRoot } from '../../system/store/paths.js';
import { sourcesOf } from './sources.js';

export interface ReleasesOptions {
  readonly root: string;
  /** Default: every one whose releases are tracked. */
  readonly workload?: string;
}

export interface ReleasesResult {
  /** By workload, then newest first. */
  readonly releases: readonly ListedRelease[];
  readonly diagnostics: readonly Diagnostic[];
}

export interface ListedRelease {
  readonly workload: string;
  readonly id: string;
  readonly state: ReleaseState;
  /** The clusters that it is published for. */
  readonly clusters: readonly string[];
  /** The waves that those are in. */
  readonly waves: readonly string[];
  readonly images: readonly string[];
  /** The source commit that made it, if git can tell. */
  readonly source?: string;
  /** Why it was rejected, or how it was failing when `promote` last looked. */
  readonly cause?: string;
  /** False for one from before releases were tracked, which no cluster can be given. */
  readonly stored: boolean;
}

/** Lists the tracked releases of the published output. It reads no report, and the source need not build. */
export async function releases({ root: folder, workload }: ReleasesOptions): Promise<ReleasesResult> {
  const [root, diagnostics] = [resolveRoot(folder), new Diagnostics()];
  const settings = loadSettings(root, diagnostics);
  const { output } = await readPublished(root, settings, diagnostics);
  const rollouts = readRollouts(output, diagnostics);
  diagnostics.stopOnErrors();
  const chosen = workload === undefined ? [...rollouts.values()] : [trackedIn(rollouts, workload, output)];
  const listed = chosen.flatMap((rollout) => rollout.releases.map((release) => listRelease(rollout, release)));
  const sources = await sourcesOf(listed, root, settings);
  const withSource = (each: ListedRelease, index: number): ListedRelease =>
    each.stored && sources[index] ? { ...each, source: sources[index] } : each;
  return { releases: listed.map(withSource), diagnostics: diagnostics.list() };
}

function listRelease(rollout: Rollout, release: Release): ListedRelease {
  const { workload, waves, published, waiting } = rollout;
  const { id, images = [], rejected, failing, source } = release;
  // A complete release counts as being on the clusters where it changed nothing, too.
  const [newest] = rollout.releases;
  const members = new Set(waves.flatMap(({ clusters }) => clusters));
  const hasNewest = (cluster: string): boolean =>
    newest?.complete === true && !newest.rejected && members.has(cluster) && !waiting.has(cluster);
  const clusters = new Set(
    [...published.keys()].filter((each) => (hasNewest(each) ? newest : releaseOn(rollout, each)) === release),
  );
  const cause = rejected ?? (failing && `failing in wave ${failing.wave}: ${failing.cause}`);
  return {
    ...{ workload, id, state: stateOf(rollout, release), clusters: [...clusters].sort(), images },
    waves: waves.filter((wave) => wave.clusters.some((cluster) => clusters.has(cluster))).map(({ name }) => name),
    ...(cause && { cause }),
    stored: source !== undefined,
  };
}
