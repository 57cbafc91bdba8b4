import type * as Luxon from 'luxon';
import { DAYS } from '../../core/model/kinds/hold.js';
import { lazyPackage } from '../../core/packages.js';
import type { HoldTerms } from '../../output/state/rollouts.js';

type Window = NonNullable<HoldTerms['except']>[number];

const luxon = lazyPackage<typeof Luxon>('luxon');

export function isTimeZone(name: string): boolean {
  return luxon().IANAZone.isValidZone(name);
}

/** The minutes since midnight in a time such as `2:30` or `24:00`. */
export function minutesOf(time: string): number | undefined {
  const [, hours, minutes] = /^(\d\d?):([0-5]\d)$/.exec(time) ?? [];
  const total = Number(hours) * 60 + Number(minutes);
  return total <= 24 * 60 ? total : undefined;
}

export function isInForce({ from, until, except = [] }: HoldTerms, now: number): boolean {
  const isWithin = (from === undefined || Date.parse(from) <= now) && (until === undefined || now < Date.parse(until));
  return isWithin && !except.some((window) => isOpen(window, now));
}

/** When a Hold that is in force next lets go. Undefined if it never does. */
export function nextLift({ until, except = [] }: HoldTerms, now: number): number | undefined {
  const starts = except.flatMap((window) => {
    const today = luxon().DateTime.fromMillis(now, { zone: window.timeZone }).startOf('day');
    const minutes = minutesOf(window.from) ?? 0;
    const time = { hour: Math.floor(minutes / 60), minute: minutes % 60 };
    // Two weeks, because a change of daylight saving can skip a short window.
    return Array.from({ length: 15 }, (_, days) => today.plus({ days }).set(time).toMillis())
      .filter((start) => start > now)
      .filter((start) => isOpen(window, start));
  });
  const lifts = [...starts, ...(until === undefined ? [] : [Date.parse(until)])];
  return lifts.length > 0 ? Math.min(...lifts) : undefined;
}

/** A window follows the clock on the wall, so it is shorter or longer on the night that the clock is changed. */
function isOpen({ days = DAYS, from, to, timeZone }: Window, now: number): boolean {
  const { weekday, hour, minute } = luxon().DateTime.fromMillis(now, { zone: timeZone });
  const [start, end, time] = [minutesOf(from) ?? 0, minutesOf(to) ?? 0, hour * 60 + minute];
  const startedOn = (daysAgo: number): boolean => days.some((day) => day === DAYS[(weekday + 6 - daysAgo) % 7]);
  if (start < end) return startedOn(0) && start <= time && time < end;
  return (startedOn(0) && start <= time) || (startedOn(1) && time < end);
}
