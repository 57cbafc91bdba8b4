import { diffArrays } from 'diff';

export interface Run {
  readonly sign: '+' | '-' | ' ';
  readonly size: number;
}

const CONTEXT = 2;
/** The search is quadratic in this. A text that differs by more is shown as replaced. */
const MOST_EDITS = 2000;
export const GAP = '@';

/** How to get from one sequence to the other. */
export function editScript(before: string[], after: string[]): Run[] {
  const parts = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (parts === undefined) {
    return [
      { sign: '-', size: before.length },
      { sign: '+', size: after.length },
    ];
  }
  return parts.map(({ added, removed, value }) => ({ sign: added ? '+' : removed ? '-' : ' ', size: value.length }));
}

/** The lines that differ, with some context, each prefixed with its sign. */
export function lineDiff(before: string, after: string): string[] {
  const ending = before.endsWith('\n') && after.endsWith('\n') ? -1 : undefined;
  const [old, now] = [before.slice(0, ending).split('\n'), after.slice(0, ending).split('\n')];
  const runs = editScript(old, now);
  let [oldAt, nowAt] = [0, 0];
  return runs.flatMap(({ sign, size }, index) => {
    const taken = sign === '+' ? now.slice(nowAt, nowAt + size) : old.slice(oldAt, oldAt + size);
    if (sign !== '+') oldAt += size;
    if (sign !== '-') nowAt += size;
    const lines = taken.map((line) => sign + line);
    if (sign !== ' ') return lines;
    if (index === 0) return lines.slice(-CONTEXT);
    if (index === runs.length - 1) return lines.slice(0, CONTEXT);
    return size <= 2 * CONTEXT + 1 ? lines : [...lines.slice(0, CONTEXT), GAP, ...lines.slice(-CONTEXT)];
  });
}
