const wholeUnits = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
  ['ms', 1],
] as const;
const units = new Map<string, number>([...wholeUnits, ['us', 1e-3], ['µs', 1e-3], ['ns', 1e-6]]);

/** Whole milliseconds in a duration as Go writes it (`1h30m`, `1.5s`, `0`), with `d` for 24 hours. Never negative. */
export function parseDuration(text: string): number | undefined {
  const milliseconds = Math.round(exactDuration(text) ?? Number.NaN);
  return Number.isSafeInteger(milliseconds) ? milliseconds : undefined;
}

/** The same, with the fraction of a millisecond. */
export function exactDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [term, amount, unit = ''] of text.matchAll(/(\d+(?:\.\d*)?|\.\d+)([a-zµ]+)/gy)) {
    total += Number(amount) * (units.get(unit) ?? Number.NaN);
    read += term.length;
  }
  return read > 0 && read === text.length && Number.isFinite(total) ? total : undefined;
}

/** `1h30m`, `2d`, `0s`: exact to the millisecond, and read back by `parseDuration`. Below zero is `0s`. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.max(0, Math.round(milliseconds));
  let text = '';
  for (const [unit, length] of wholeUnits) {
    if (rest >= length) text += `${Math.floor(rest / length)}${unit}`;
    rest %= length;
  }
  return text || '0s';
}
