import { getOrCreate, splitBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson } from '../../core/json.js';
import { compileTemplate } from '../../core/model/expressions/template.js';
import type { Cluster, Declared, Fleet } from '../../core/model/fleet.js';
import type { HoldSpec, WindowSpec } from '../../core/model/kinds/hold.js';
import { type Candidate, emptySelectionHint, select } from '../../core/model/selectors.js';
import { at, type Origin } from '../../core/origin.js';
import { formatTime, parseTime } from '../../core/time.js';
import { suggest } from '../../core/words.js';
import type { HoldTerms } from '../../output/state/rollouts.js';
import { isInForce, isTimeZone, minutesOf } from './calendar.js';

/** The Holds of each workload that has any. `workloads` includes those that have just left the source. */
export function compileHolds(
  fleet: Fleet,
  workloads: readonly Candidate[],
  diagnostics: Diagnostics,
): Map<string, HoldTerms[]> {
  const byWorkload = new Map<string, HoldTerms[]>();
  for (const hold of fleet.holds) {
    const chosen = <T extends Candidate>(part: 'workloads' | 'clusters', all: readonly T[]): T[] => {
      const [origin, before] = [at(hold.origin, 'spec', part), diagnostics.reports];
      const found = select(hold.spec[part], part === 'clusters' ? 'cluster' : 'workload', all, origin, diagnostics);
      if (found.length > 0 || diagnostics.reports > before) return found;
      const message = `Hold ${hold.name} selects no ${part.slice(0, -1)}, so it holds nothing`;
      diagnostics.warning(origin, message, emptySelectionHint(hold.spec[part] ?? {}, all), { absentFrom: part });
      return found;
    };
    const terms = termsOf(hold, chosen('clusters', fleet.clusters), diagnostics);
    for (const { name } of chosen('workloads', workloads)) getOrCreate(byWorkload, name, () => []).push(...terms);
  }
  return byWorkload;
}

/** By cluster, the first Hold that is in force on it. Without a time, as in a build, every Hold is. */
export function heldClusters(holds: readonly HoldTerms[], now?: number): Map<string, HoldTerms> {
  const inForce = holds.filter((hold) => now === undefined || isInForce(hold, now));
  return new Map(inForce.toReversed().flatMap((hold) => hold.clusters.map((cluster) => [cluster, hold])));
}

/** A build has no clock, so a Hold that has ended still makes every change wait for `promote`. */
export function warnOfEndedHolds({ holds }: Fleet, now: number, diagnostics: Diagnostics): void {
  for (const { name, spec, origin } of holds) {
    if ((parseTime(spec.until ?? '') ?? Infinity) > now) continue;
    const remedy = 'Delete it. Until then a build holds its clusters, and only promote updates them.';
    diagnostics.warning(at(origin, 'spec', 'until'), `Hold ${name} has ended`, remedy);
  }
}

function termsOf(hold: Declared<HoldSpec>, clusters: readonly Cluster[], diagnostics: Diagnostics): HoldTerms[] {
  const { name, spec } = hold;
  const origin = at(hold.origin, 'spec');
  const [from, until] = (['from', 'until'] as const).map((field) => {
    const time = parseTime(spec[field] ?? '');
    if (spec[field] === undefined || time !== undefined) return time;
    const remedy =
      'Write a date and a time with its zone, such as "2026-12-20T00:00:00Z" or "2026-12-20T09:00:00+01:00".';
    return void diagnostics.error(at(origin, field), `"${spec[field]}" is not a time`, remedy);
  });
  if (from !== undefined && until !== undefined && until <= from) {
    const message = `Hold ${name} ends before it starts, so it would never be in force`;
    diagnostics.error(at(origin, 'until'), message, 'Make until later than from. Check the year.');
  }
  const windows = (spec.except ?? []).map((each, index) =>
    compileWindow(each, at(origin, 'except', index), diagnostics),
  );
  const entries = clusters.map((cluster) => ({ cluster, except: windows.map((windowOn) => windowOn(cluster)) }));
  return splitBy(entries, ({ except }) => canonicalJson(except)).map((alike) => ({
    name,
    reason: spec.reason,
    ...(from !== undefined && { from: formatTime(from) }),
    ...(until !== undefined && { until: formatTime(until) }),
    ...(windows.length > 0 && { except: alike[0].except }),
    clusters: alike.map(({ cluster }) => cluster.name),
  }));
}

function compileWindow(
  window: WindowSpec,
  origin: Origin,
  diagnostics: Diagnostics,
): (cluster: Cluster) => WindowSpec & { timeZone: string } {
  const [from, to] = (['from', 'to'] as const).map((field) => {
    const minutes = minutesOf(window[field]);
    const remedy = 'Write hours and minutes on the 24-hour clock, such as "02:00" or "17:30".';
    if (minutes === undefined) diagnostics.error(at(origin, field), `"${window[field]}" is not a time of day`, remedy);
    return minutes;
  });
  if (from !== undefined && from === to)
    diagnostics.error(at(origin, 'to'), 'this window ends when it starts', 'A whole day is from "00:00" to "24:00".');

  const place = at(origin, 'timeZone');
  const template = compileTemplate(window.timeZone ?? 'UTC', ['cluster'], place, diagnostics);
  const checked = new Map<string, Diagnostics>();
  return ({ name, facts }) => {
    const problems = new Diagnostics();
    const zone = template.evaluate({ cluster: facts }, problems);
    const timeZone = typeof zone === 'string' ? zone : canonicalJson(zone);
    if (zone !== undefined) problems.include(getOrCreate(checked, timeZone, () => checkZone(timeZone, place)));
    diagnostics.include(problems, template.isConstant ? undefined : name);
    return { ...window, timeZone };
  };
}

function checkZone(name: string, origin: Origin): Diagnostics {
  const problems = new Diagnostics();
  // An abbreviation such as IST or BST is taken for one zone of the several that use it.
  if (isTimeZone(name) && /\/|^(UTC|GMT)$/i.test(name)) return problems;
  const remedy = suggest(name, Intl.supportedValuesOf('timeZone'), 'Name a zone such as Europe/Berlin, or UTC.');
  problems.error(origin, `"${name}" is not a time zone`, remedy);
  return problems;
}
