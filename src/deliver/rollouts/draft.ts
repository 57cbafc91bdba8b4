import type { Bundles } from '../../compile/render/bundle.js';
import { mapValues } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Rollout } from '../../output/state/rollouts.js';
import { tidyReleases } from '../releases/ledger.js';
import { askedOf, type TrackInputs, trackSource } from '../releases/track.js';
import { decideRollout, recordOf } from './decide.js';
import { type Filled, type FillInputs, fillClusters } from './fill.js';
import { heldClusters } from './holds.js';
import type { PreviousBundles } from './previous-bundles.js';
import type { RolloutSubject } from './subjects.js';
import { versionOfBundle } from './versions.js';

/** One workload's rollout and files, as a build or a promotion would leave them. */
export interface Draft extends Filled {
  readonly subject: RolloutSubject;
  /** The clusters that a Hold keeps as they are. */
  readonly held: ReadonlyMap<string, unknown>;
  /** The draft for another decision about the same source and files. */
  redo(rollout: Rollout, held: Draft['held']): Promise<Draft>;
}

interface DraftInputs extends TrackInputs {
  readonly wanted: Bundles;
  readonly previousBundles: PreviousBundles;
}

/** What a build does with one workload: finds the source's release, decides who gets which, and makes their files. */
export async function draftRollout(
  subject: RolloutSubject,
  inputs: DraftInputs,
  diagnostics: Diagnostics,
): Promise<Draft> {
  const { fleet, placement, kinds, renderer, previousBundles } = inputs;
  const { has, wanted, evacuated } = subject;
  const record = recordOf(subject);
  const workload = record.isTracked ? fleet.workloads.find(({ name }) => name === subject.workload) : undefined;
  const tracked = workload ? await trackSource(record, workload, wanted, inputs) : { rollout: record, news: undefined };
  const asked = askedOf(record);
  const context: Omit<FillInputs, 'held'> = {
    ...{ record, has, renderer, previousBundles },
    asked: mapValues(wanted, versionOfBundle),
    wanted: { bundles: wanted, assignments: placement.assignments.get(subject.workload) ?? new Map(), kinds },
    hasMoved: asked.size !== wanted.size || [...asked.keys()].some((cluster) => !wanted.has(cluster)),
  };
  const redo: Draft['redo'] = async (rollout, held) => {
    // The shares that follow from an evacuation pass every Hold.
    const filled = await fillClusters(
      rollout,
      { ...context, held: evacuated.size > 0 ? new Map() : held },
      diagnostics,
    );
    return { ...filled, rollout: tidied(filled.rollout), subject, held, redo };
  };
  const decided = decideRollout(subject, tracked.rollout, tracked.news);
  return redo(decided, heldClusters(decided.holds));
}

/** Drops what no longer concerns the workload. One that is on no cluster starts afresh. */
function tidied(filled: Rollout): Rollout {
  const isConcerned = (cluster: string): boolean => filled.published.has(cluster) || filled.waiting.has(cluster);
  const holds = filled.holds.map((hold) => ({ ...hold, clusters: hold.clusters.filter(isConcerned) }));
  const rollout = { ...filled, holds: holds.filter(({ clusters }) => clusters.length > 0) };
  const isNowhere = rollout.published.size === 0 && rollout.waves.length === 0;
  return isNowhere ? { ...rollout, releases: [], rejected: [], clusters: undefined } : tidyReleases(rollout);
}
