import { groupBy, unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import type { Rollback } from '../releases/rollback.js';
import { type Blocker, isFault } from './gates.js';
import { NO_WAVE } from './policies.js';
import type { HandoverProgress, RolloutProgress, WaveProgress } from './progress.js';
import type { Opening, Promotion } from './promotion.js';
import { rejectionLine } from './waiting.js';

const MOST_NAMES = 8;
const MOST_CAUSES = 10;

/** What a promotion did, then what each rollout still waits for. */
export function promotionLines(promotion: Promotion): string[] {
  const lines = [...openedLines(promotion), ...refusedLines(promotion), ...promotion.rollouts.flatMap(waitLines)];
  return lines.length > 0 ? lines : ['Nothing waits for a wave or a handover.'];
}

export function openedLines({ opened, handedOver, rolledBack, forced, rollouts }: Promotion): string[] {
  const how = forced ? ', forced past its gates' : '';
  const openingLine = ({ workload, wave, clusters, release, despite }: Opening): string => {
    const { waves = [], policy, overlap } = rollouts.find((each) => each.workload === workload) ?? {};
    // The id is noise while the one release that moves is the source's.
    const isOld = overlap === true || waves.some((each) => each.name === wave && each.behind > 0);
    const what = release === undefined ? ' for its removal' : isOld ? ` for release ${release}` : '';
    const passed = despite ? `, although ${failureText(despite)}` : '';
    if (wave === NO_WAVE && policy === undefined)
      return `${workload}: ${release === undefined ? 'removed from' : 'updated on'} ${named(clusters)}, where no Hold is in force.`;
    return `${workload}: opened wave ${wave} (${named(clusters)})${what}${how}${passed}.`;
  };
  return [
    ...rolledBack.flatMap(rollbackLines),
    ...opened.map(openingLine),
    ...handedOver.map(
      ({ workload, from, to }) => `${workload}: handed over from ${named(from)} to ${named(to)}${how}.`,
    ),
  ];
}

export function rollbackLines({ workload, release, cause, moves, remaining }: Rollback): string[] {
  const why = cause === undefined ? '' : `, because ${cause}`;
  return [
    `${workload}: rolled back and rejected release ${release}${why}.`,
    ...moves.map(({ to, clusters }) => `  ${named(clusters)}: back on release ${to}`),
    ...(remaining.length > 0 ? [`  ${named(remaining)}: still on release ${release}`] : []),
    ...(moves.length + remaining.length === 0 ? ['  It had reached no cluster.'] : []),
  ];
}

function refusedLines({ refused }: Promotion): string[] {
  if (refused === undefined) return [];
  const { workload, release, wave, blockers } = refused;
  if (blockers.length > 0)
    return [`${workload}: release ${release} cannot enter wave ${wave}:`, ...causeLines(blockers)];
  return [
    `${workload}: wave ${wave} is manual. Open it with: fanfold promote ${workload} --release ${release} --wave ${wave}`,
  ];
}

/** The subject of the commit that holds a promotion; nothing when nothing was let through. */
export function promotionSubject({ opened, handedOver, rolledBack, forced }: Promotion): string | undefined {
  if (rolledBack.length > 0) return `Roll back ${workloadsIn(rolledBack)}`;
  const steps = [
    ...[...groupBy(opened, ({ wave }) => wave)].map(([wave, alike]) => `${workloadsIn(alike)} to ${wave}`),
    ...(handedOver.length > 0 ? [`the handover of ${workloadsIn(handedOver)}`] : []),
  ];
  return steps.length > 0 ? `Promote ${listSome(steps, 2)}${forced ? ' (forced)' : ''}` : undefined;
}

/** The first fault, with the clusters that have it: `dev-1 reports: Degraded`. */
export function failureText(faults: readonly Blocker[]): string {
  const message = faults[0]?.message;
  const clusters = faults.filter((each) => each.message === message).map(({ cluster }) => cluster);
  return `${listSome(clusters)} ${clusters.length === 1 ? 'reports' : 'report'}: ${message}`;
}

/** Who is being waited for, why, and until when. */
export function waitLines(progress: RolloutProgress): string[] {
  const { workload, waves, removals, handovers, rejection } = progress;
  const held = [...waves, ...removals].flatMap((wave) => wave.held);
  const passedBy = waves.filter((wave) => wave.passedBy).map(({ name }) => name);
  const advice = progress.overlap
    ? 'Releases come faster than the first wave can pass them. Shorten its soak, or release less often.'
    : 'Set overlap: true in its RolloutPolicy, so that a new release does not stop the one before.';
  return [
    ...(rejection ? [rejectionLine(workload, rejection)] : []),
    ...updateLines(progress),
    ...(passedBy.length > 0 ? [`  Releases keep passing ${named(passedBy)} by. ${advice}`] : []),
    ...queueLines(workload, removals, 'removal in '),
    ...(held.length > 0 ? [`${workload}: under a Hold:`, ...causeLines(held)] : []),
    ...handovers.flatMap((each) => handoverLines(workload, each)),
  ];
}

function updateLines({ workload, waves, failures, overlap }: RolloutProgress): string[] {
  const next = waves.find(isToOpen);
  const halting = waves.slice(0, next && waves.indexOf(next)).find(({ state }) => state === 'degraded');
  const faults = failures.flatMap((failure) => failure.faults);
  const undo = `  To go back, run fanfold rollback ${workload}, or undo the change in the source (git revert).`;
  if (!overlap && next && halting) {
    const how = halting.blockers.some(({ reason }) => reason === 'degraded') ? 'is Degraded' : 'has failed';
    const halted = `${workload}: halted. Wave ${halting.name} ${how}, so wave ${next.name} (${named(next.waiting)}) stays as it is.`;
    return [halted, ...causeLines(next.waitsFor), undo];
  }
  return [
    ...failures.flatMap(({ release, wave, faults }) => [
      `${workload}: halted. Release ${release} is failing in wave ${wave}:`,
      ...causeLines(faults),
      undo.replace(`rollback ${workload}`, `$& --release ${release}`),
    ]),
    ...queueLines(workload, waves, '', overlap, faults),
  ];
}

function isToOpen({ state, waiting, held }: WaveProgress): boolean {
  return waiting.length > held.length && state !== 'stopped' && state !== 'degraded';
}

/** With `overlap`, several waves can each wait for something of their own. `told` has been shown already. */
function queueLines(
  workload: string,
  waves: readonly WaveProgress[],
  what: string,
  overlap = false,
  told: readonly Blocker[] = [],
): string[] {
  const seen = new Set(told);
  const later: string[] = [];
  const lines = waves.filter(isToOpen).flatMap((next, index) => {
    const { name, manual, state, waitsFor, held } = next;
    const news = waitsFor.filter((blocker) => !seen.has(blocker) && blocker.reason !== 'held');
    for (const blocker of news) seen.add(blocker);
    const isReady = state === 'due' || state === 'manual';
    if (!isReady && (index > 0 || told.length > 0) && !(overlap && news.length > 0)) {
      later.push(manual ? `${name} (manual)` : name);
      return [];
    }
    const tolerated = waves.slice(0, waves.indexOf(next)).flatMap((wave) => wave.tolerated);
    const notes = tolerated.length > 0 ? [`  ${named(tolerated)}: silent, which maxUnknown allows`] : [];
    const wave = `${what}wave ${name} (${named(next.waiting.filter((each) => !held.some(({ cluster }) => cluster === each)))})`;
    if (!isReady)
      return [`${workload}: ${manual ? 'manual ' : ''}${wave} waits for:`, ...causeLines(waitsFor), ...notes];
    const command = `fanfold promote ${workload}${state === 'manual' ? ` --wave ${name}` : ''}`;
    const ready =
      state === 'manual' ? `ready${overlap && next.next ? ` for release ${next.next}` : ''}, and manual` : 'due';
    return [`${workload}: ${wave} is ${ready}. Open it with: ${command}`, ...notes];
  });
  return [...lines, ...(later.length > 0 ? [`  Queued behind it: ${named(later)}.`] : [])];
}

function handoverLines(workload: string, { from, blockers }: HandoverProgress): string[] {
  const handover = `${workload}: the handover from ${named(from)}`;
  if (blockers.length === 0) return [`${handover} is due. Complete it with: fanfold promote ${workload}`];
  return [`${handover} waits for:`, ...causeLines(blockers)];
}

/** One line for each cause, faults first. */
function causeLines(blockers: readonly Blocker[]): string[] {
  const causes = groupBy(
    blockers.toSorted((a, b) => Number(isFault(b)) - Number(isFault(a))),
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

export function lastEndOf(blockers: readonly Blocker[]): string | undefined {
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
