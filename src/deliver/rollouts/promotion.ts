import { unique } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { type ClusterReport, REPORTS_FOLDER } from '../../core/model/reports.js';
import { fileOrigin } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import { untracked } from '../releases/ledger.js';
import type { Rollback } from '../releases/rollback.js';
import type { Blocker } from './gates.js';
import type { WavePolicy } from './policies.js';
import type { HandoverProgress, RolloutProgress } from './progress.js';

export interface PromotionOptions {
  /** Default: every one. */
  readonly workload?: string;
  /** This wave and nothing else, even if it is manual. */
  readonly wave?: string;
  /** The id of a release of `workload`, or the start of it. That one is moved, even if it is old or rejected. */
  readonly release?: string;
  /** Skips the gates, but no Hold. */
  readonly force?: boolean;
  /** The time at which the reports are judged. Default: the clock's. */
  readonly now?: Date;
}

/** The options, once the clock and the reports have been read. */
export interface PromotionRequest extends Omit<PromotionOptions, 'now'> {
  /** In milliseconds. */
  readonly now: number;
  readonly reports: ReadonlyMap<string, ClusterReport>;
}

export interface Opening {
  readonly workload: string;
  readonly wave: string;
  /** Those whose files change. */
  readonly clusters: readonly string[];
  /** Missing when the wave was opened for a removal. */
  readonly release?: string;
  /** The failures that --force passed. */
  readonly despite?: readonly Blocker[];
}

export interface Promotion {
  readonly opened: readonly Opening[];
  /** The workloads that leave their old clusters. */
  readonly handedOver: readonly (Pick<HandoverProgress, 'policy' | 'from' | 'to'> & { readonly workload: string })[];
  /** What `onFailure: rollback` did. */
  readonly rolledBack: readonly Rollback[];
  /** Whether --force skipped their gates. */
  readonly forced: boolean;
  /** With `release`: what keeps it where it is. */
  readonly refused?: { readonly workload: string; readonly release: string } & Pick<Opening, 'wave'> & {
      readonly blockers: readonly Blocker[];
    };
  /** The rollouts that are still under way afterwards, with what each waits for. */
  readonly rollouts: readonly RolloutProgress[];
}

/** Reports a workload or a wave that does not exist. */
export function checkRequest(
  { workload, wave, release }: PromotionRequest,
  fleet: Fleet,
  policies: ReadonlyMap<string, WavePolicy>,
  holds: ReadonlyMap<string, unknown>,
  diagnostics: Diagnostics,
): void {
  if (release !== undefined && workload === undefined)
    throw failure('a release belongs to one workload', 'Name the workload, as in: fanfold promote shop --release ID.');
  const workloads = unique([...fleet.workloads.map(({ name }) => name), ...policies.keys(), ...holds.keys()]);
  if (workload !== undefined && !workloads.includes(workload)) {
    const remedy = suggest(workload, workloads, 'Name a workload, or none to promote them all.');
    diagnostics.error(undefined, `there is no workload named "${workload}"`, remedy, { absentFrom: 'workloads' });
    return;
  }
  if (release !== undefined && workload !== undefined && !policies.has(workload) && !holds.has(workload))
    throw untracked(workload);
  const inScope = [...policies].filter(([name]) => name === (workload ?? name));
  const waves = unique(inScope.flatMap(([, policy]) => policy.waves.map(({ name }) => name)));
  if (wave === undefined || waves.includes(wave)) return;
  diagnostics.error(
    undefined,
    `${workload === undefined ? 'no workload has a' : `workload ${workload} has no`} wave named "${wave}"`,
    waves.length > 0
      ? suggest(wave, waves, `The waves are ${listSome(waves, 12)}.`)
      : 'A RolloutPolicy gives a workload its waves.',
    { absentFrom: 'policies' },
  );
}

/** A report dated in the future would end a soak early, so it is an error if it would affect a decision. */
export function checkDates(
  progress: readonly RolloutProgress[],
  { reports, now }: PromotionRequest,
  { settings }: Fleet,
  diagnostics: Diagnostics,
): void {
  const blockers = progress.flatMap(({ waves, removals, handovers }) =>
    [...waves, ...removals, ...handovers].flatMap((each) => each.blockers),
  );
  for (const { cluster } of blockers.filter(({ reason }) => reason === 'future')) {
    diagnostics.error(
      fileOrigin(`${settings.paths.status}/${REPORTS_FOLDER}/${cluster}.yaml`),
      `this report is dated ${reports.get(cluster)?.observedAt}, which is in the future: it is now ${new Date(now).toISOString().replace(/\.\d+/, '')}`,
      "Correct the collector's clock, or the time given to --now. Then delete the report and run fanfold collect.",
    );
  }
}
