import { groupBy, unique } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { count, listSome } from '../../core/words.js';
import type { Blocker } from './gates.js';
import { type HandoverProgress, isUnderWay, type RolloutProgress, type WaveProgress } from './progress.js';
import type { Promotion } from './promotion.js';

const MOST_NAMES = 8;
const MOST_CAUSES = 10;
const DUE = 'due, waits for promote';

/** What a promotion did, then what each rollout still waits for. */
export function promotionLines(promotion: Promotion): string[] {
  const lines = [...openedLines(promotion), ...promotion.rollouts.flatMap(waitLines)];
  return lines.length > 0 ? lines : ['Nothing waits for a wave or a handover.'];
}

export function openedLines({ opened, handedOver, forced }: Promotion): string[] {
  const how = forced ? ', forced past its gates' : '';
  return [
    ...opened.map(({ workload, wave, clusters }) => `${workload}: opened wave ${wave} (${named(clusters)})${how}.`),
    ...handedOver.map(
      ({ workload, from, to }) => `${workload}: handed over from ${named(from)} to ${named(to)}${how}.`,
    ),
  ];
}

/** The subject of the commit that holds a promotion; nothing when nothing was let through. */
export function promotionSubject({ opened, handedOver, forced }: Promotion): string | undefined {
  const steps = [
    ...[...groupBy(opened, ({ wave }) => wave)].map(([wave, alike]) => `${workloadsIn(alike)} to ${wave}`),
    ...(handedOver.length > 0 ? [`the handover of ${workloadsIn(handedOver)}`] : []),
  ];
  return steps.length > 0 ? `Promote ${listSome(steps, 2)}${forced ? ' (forced)' : ''}` : undefined;
}

/** Who is being waited for, why, and until when. */
export function waitLines({ workload, waves, handovers }: RolloutProgress): string[] {
  const later = waves.filter(({ waiting }) => waiting.length > 0).slice(1);
  const queue = later.map(({ name, manual }) => (manual ? `${name} (manual)` : name));
  return [
    ...nextWaveLines(workload, waves),
    ...(queue.length > 0 ? [`  Queued behind it: ${named(queue)}.`] : []),
    ...handovers.flatMap((each) => handoverLines(workload, each)),
  ];
}

function nextWaveLines(workload: string, waves: readonly WaveProgress[]): string[] {
  const index = waves.findIndex(({ waiting }) => waiting.length > 0);
  const next = waves[index];
  if (next === undefined) return [];
  const earlier = waves.slice(0, index);
  const tolerated = earlier.flatMap((wave) => wave.tolerated);
  const notes = [
    ...causeLines(earlier.flatMap(({ blockers }) => blockers)),
    ...(tolerated.length > 0 ? [`  ${named(tolerated)}: silent, which maxUnknown allows`] : []),
  ];
  const wave = `wave ${next.name} (${named(next.waiting)})`;
  const degraded = earlier.find(({ state }) => state === 'degraded');
  if (degraded) {
    return [
      `${workload}: halted. Wave ${degraded.name} is Degraded, so ${wave} stays as it is.`,
      ...notes,
      '  To revert, undo the change in the source (git revert) and build or publish: that needs no promotion.',
    ];
  }
  if (next.state === 'queued') return [`${workload}: ${next.manual ? 'manual ' : ''}${wave} waits for:`, ...notes];
  const command = `fanfold promote ${workload}${next.manual ? ` --wave ${next.name}` : ''}`;
  return [`${workload}: ${wave} is ${next.manual ? 'ready, and manual' : 'due'}. Open it with: ${command}`, ...notes];
}

function handoverLines(workload: string, { from, blockers }: HandoverProgress): string[] {
  const handover = `${workload}: the handover from ${named(from)}`;
  if (blockers.length === 0) return [`${handover} is due. Complete it with: fanfold promote ${workload}`];
  return [`${handover} waits for:`, ...causeLines(blockers)];
}

/** One line for each cause, faults first. */
function causeLines(blockers: readonly Blocker[]): string[] {
  const isFault = ({ reason }: Blocker): number => Number(reason === 'degraded');
  const causes = groupBy(
    blockers.toSorted((a, b) => isFault(b) - isFault(a)),
    ({ message }) => message,
  );
  const lines = [...causes].map(([message, alike]) => {
    const until = lastEndOf(alike);
    const end = until === undefined ? '' : `, until ${until}`;
    return `  ${named(alike.map(({ cluster }) => cluster))}: ${message}${end}`;
  });
  const cut = lines.length - MOST_CAUSES;
  return cut > 1 ? [...lines.slice(0, MOST_CAUSES), `  and ${count(cut, 'more cause')}; --json lists all`] : lines;
}

/** How far one wave or handover of a workload's rollout has come. */
export interface RolloutRow {
  readonly workload: string;
  readonly wave: string;
  readonly clusters: number;
  /** How many of them have been given the update; in a handover, how many destinations are ready. */
  readonly updated: number;
  /** A few words, such as `soaking, 12m left`. */
  readonly state: string;
}

/** A row for each wave and handover of the rollouts that are under way. */
export function progressRows(progress: readonly RolloutProgress[], now: number): RolloutRow[] {
  return progress.filter(isUnderWay).flatMap(({ workload, waves, handovers }) => [
    ...(waves.some(({ waiting }) => waiting.length > 0) ? waves : []).map((wave) => ({
      workload,
      wave: wave.name,
      clusters: wave.clusters.length,
      updated: wave.clusters.length - wave.waiting.length,
      state: stateOf(wave, now),
    })),
    ...handovers.map(({ from, to, blockers }) => ({
      workload,
      wave: `handover from ${listSome(from)}`,
      clusters: to.length,
      updated: to.length - blockers.filter(({ reason }) => reason !== 'needed').length,
      state: blockers.length > 0 ? `checking: ${summaryOf(blockers, now)}` : DUE,
    })),
  ]);
}

function stateOf({ state, blockers }: WaveProgress, now: number): string {
  if (state === 'queued' || state === 'passed') return state;
  if (state === 'due') return DUE;
  if (state === 'manual') return 'ready, waits for promote --wave';
  return `${state === 'degraded' ? 'halted' : 'checking'}: ${summaryOf(blockers, now)}`;
}

/** The most important cause. */
function summaryOf(blockers: readonly Blocker[], now: number): string {
  const first =
    blockers.find(({ reason }) => reason === 'degraded') ?? blockers.find(({ reason }) => reason !== 'soaking');
  if (first)
    return `${first.message} on ${listSome(blockers.filter(({ message }) => message === first.message).map(({ cluster }) => cluster))}`;
  const left = Date.parse(lastEndOf(blockers) ?? '') - now;
  return left > 0 ? `soaking, ${formatDuration(Math.ceil(left / 60_000) * 60_000)} left` : 'soaked, waits for a report';
}

function lastEndOf(blockers: readonly Blocker[]): string | undefined {
  return blockers
    .flatMap(({ until }) => until ?? [])
    .sort((a, b) => Date.parse(a) - Date.parse(b))
    .at(-1);
}

function workloadsIn(steps: readonly { readonly workload: string }[]): string {
  const names = unique(steps.map(({ workload }) => workload));
  return names.length > 2 ? count(names.length, 'workload') : listSome(names);
}

function named(clusters: readonly string[]): string {
  return listSome(clusters, MOST_NAMES);
}
