import { unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { type ClusterReport, REPORTS_FOLDER } from '../../core/model/reports.js';
import { fileOrigin } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import type { WavePolicy } from './policies.js';
import type { HandoverProgress, RolloutProgress, WaveProgress } from './progress.js';

export interface PromotionOptions {
  /** Default: every one. */
  readonly workload?: string;
  /** This wave and nothing else, even if it is manual. */
  readonly wave?: string;
  /** Skips the gates. */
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

export interface Promotion {
  readonly opened: readonly {
    readonly workload: string;
    readonly wave: string;
    readonly clusters: readonly string[];
  }[];
  /** The workloads that leave their old clusters. */
  readonly handedOver: readonly (Pick<HandoverProgress, 'policy' | 'from' | 'to'> & { readonly workload: string })[];
  /** Whether --force skipped their gates. */
  readonly forced: boolean;
  /** The rollouts that are still under way afterwards, with what each waits for. */
  readonly rollouts: readonly RolloutProgress[];
}

/** What is due. At most one wave of a workload opens, because the next needs reports on this one. */
export function chooseDue(
  progress: readonly RolloutProgress[],
  request: PromotionRequest,
): Pick<Promotion, 'opened' | 'handedOver'> {
  const opened = progress.flatMap(({ workload, waves }) => {
    const wave = waveToOpen(waves, request);
    return wave ? { workload, wave: wave.name, clusters: wave.waiting } : [];
  });
  const handedOver = progress.flatMap(({ workload, handovers }) =>
    handovers.filter((each) => isDue(each, request)).map(({ policy, from, to }) => ({ workload, policy, from, to })),
  );
  return { opened, handedOver };
}

function waveToOpen(waves: readonly WaveProgress[], { wave, force }: PromotionRequest): WaveProgress | undefined {
  const next = waves.find(({ name, waiting }) => waiting.length > 0 && name === (wave ?? name));
  if (next === undefined || (next.manual && wave === undefined)) return undefined;
  return force || next.state !== 'queued' ? next : undefined;
}

/** --force skips the health checks, but never removes replicas that no other cluster has been given yet. */
function isDue({ blockers }: HandoverProgress, { wave, force }: PromotionRequest): boolean {
  return wave === undefined && blockers.every(({ reason }) => force && reason !== 'held');
}

/** Reports a workload or a wave that does not exist. */
export function checkRequest(
  { workload, wave }: PromotionRequest,
  fleet: Fleet,
  policies: ReadonlyMap<string, WavePolicy>,
  diagnostics: Diagnostics,
): void {
  const workloads = fleet.workloads.map(({ name }) => name);
  if (workload !== undefined && !workloads.includes(workload)) {
    const remedy = suggest(workload, workloads, 'Name a workload, or none to promote them all.');
    diagnostics.error(undefined, `there is no workload named "${workload}"`, remedy, { absentFrom: 'workloads' });
    return;
  }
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
  const blockers = progress.flatMap(({ waves, handovers }) =>
    [...waves, ...handovers].flatMap((each) => each.blockers),
  );
  for (const { cluster } of blockers.filter(({ reason }) => reason === 'future')) {
    diagnostics.error(
      fileOrigin(`${settings.paths.status}/${REPORTS_FOLDER}/${cluster}.yaml`),
      `this report is dated ${reports.get(cluster)?.observedAt}, which is in the future: it is now ${new Date(now).toISOString().replace(/\.\d+/, '')}`,
      "Correct the collector's clock, or the time given to --now. Then delete the report and run fanfold collect.",
    );
  }
}
