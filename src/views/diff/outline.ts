// What a review says, in words and lines that the three formats share.
import { unique } from '../../core/collections.js';
import type { Json } from '../../core/json.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { count, listSome } from '../../core/words.js';
import { clip, firstLines, type Line, line, note, noticeText, oneLine } from '../formats/lines.js';
import { GAP } from './line-diff.js';
import type { Approval, Delta, FieldChange, Item, Review, ReviewedChange, Risk } from './review.js';

/** How much a format has room for. */
export interface Room {
  readonly linesPerValue: number;
  readonly variants: number;
  readonly notes: number;
  /** Of the subjects that share one change. What is added or removed is always listed in full. */
  readonly subjects: number;
  readonly width: number;
}

export const BRIEF: Room = { linesPerValue: 30, variants: 3, notes: 6, subjects: 8, width: 240 };

export const RISK_TITLES: Readonly<Record<Risk, string>> = {
  removal: 'Removals',
  immutable: 'Immutable fields',
  placement: 'Placement',
  restart: 'Pod restarts',
  other: 'Other changes',
};

const SIGNS = { add: '+', remove: '-', change: '~' } as const;
const HIDDEN_WORDS = { add: 'added', remove: 'removed', change: 'changed' } as const;
/** A path and its values stay on one line up to this length. */
const INLINE = 90;

export function headline({ changes, clusters }: Review): string {
  if (changes.length === 0) return 'No changes';
  const reached = unique(changes.flatMap((change) => change.clusters.names)).length;
  const total = count(clusters.length, 'cluster');
  const share = reached === clusters.length ? total : `${count(reached, 'of', 'of')} ${total}`;
  return `${count(changes.length, 'change')} on ${share}`;
}

export function scopeOf({ against, only }: Review, quote: (text: string) => string = oneLine): string {
  return `against ${quote(against)}${only === undefined ? '' : `, for the clusters ${quote(only)}`}`;
}

/** A change's heading is these, followed by the description of its clusters. */
export function headingOf({ scope, workloads, items, clusters }: ReviewedChange): { who: string; verb: string } {
  const arrives = items[0]?.action === 'add';
  if (scope === 'cluster') {
    const noun = clusters.names.length === 1 ? 'cluster' : 'clusters';
    return { who: '', verb: `${arrives ? 'New' : 'Removed'} ${noun}:` };
  }
  const who = oneLine(listSome(workloads));
  if (scope === 'object') return { who, verb: 'on' };
  const ending = workloads.length === 1 ? 's' : '';
  return { who, verb: arrives ? `arrive${ending} on` : `leave${ending}` };
}

export function approvalTitle({ approved }: Approval): string {
  return approved ? 'Approved removals' : 'Needs approval';
}

export function approvalLines({ removals }: Approval): Line[] {
  return removals.map(({ what, reason, clusters }) => line('-', 0, `${what} on ${clusters.description}: ${reason}`));
}

export function changeLines({ waves = [], items }: ReviewedChange, room: Room): Line[] {
  return [
    ...waves.map(({ wave, clusters }) => note(0, `waits for wave ${wave} on ${clusters.description}`)),
    ...items.flatMap((item) => itemLines(item, room)),
  ];
}

function itemLines({ action, subjects, notes, fields }: Item, room: Room): Line[] {
  const heads = subjects.map((subject) => line(SIGNS[action], 0, subject, 'subject'));
  const most = action === 'change' && heads.length > room.subjects + 1 ? room.subjects : heads.length;
  const more = line('~', 0, `and ${count(heads.length - most, 'more object')}`, 'subject');
  const remarks = notes.map((each) => note(1, noticeText(each)));
  return [
    ...heads.slice(0, most),
    ...(most < heads.length ? [more] : []),
    ...firstLines(remarks, room.notes),
    ...fields.flatMap((field) => fieldLines(field, room)),
  ];
}

function fieldLines({ path, variants, version, ...delta }: FieldChange, room: Room): Line[] {
  if (version) return deltaLines(path, { before: `…${version.before}`, after: `…${version.after}` }, 1, room);
  if (variants === undefined) return deltaLines(path, delta, 1, room);
  const shown = variants.slice(0, path === '' ? Math.ceil(room.variants / 3) : room.variants);
  const examples = shown.length < variants.length ? ', such as' : '';
  return [
    line('~', 1, `${path || 'its content'} differs by cluster, in ${count(variants.length, 'way')}${examples}:`),
    ...shown.flatMap(({ clusters, ...each }) => deltaLines(`on ${listSome(clusters)}`, each, 2, room)),
  ];
}

function deltaLines(label: string, { before, after, lines, hidden }: Delta, depth: number, room: Room): Line[] {
  if (hidden) return [line(SIGNS[hidden], depth, `${label}: ${HIDDEN_WORDS[hidden]}, value hidden`)];
  const sign = lines || (before !== undefined && after !== undefined) ? '~' : after === undefined ? '-' : '+';
  const [old, now] = [valueLines(before), valueLines(after)];
  const isScalar = (side: Json | undefined, text: string[]): boolean =>
    side === undefined || (text.length === 1 && (typeof side !== 'object' || /^(null|\{\}|\[\])$/.test(text.join())));
  if (!lines && isScalar(before, old) && isScalar(after, now)) {
    const inline = `${label}: ${[...old, ...now].join(' → ')}`;
    if (inline.length <= INLINE) return [line(sign, depth, inline)];
  }
  const inner = label === '' ? depth : depth + 1;
  const body = lines
    ? firstLines(signedLines(lines, inner, room), room.linesPerValue)
    : sideLines(signedLines([...old.map((text) => `-${text}`), ...now.map((text) => `+${text}`)], inner, room), room);
  return label === '' ? body : [line(sign, depth, label), ...body];
}

/** Each side gets its own room, so that a long old value never crowds out the new one. */
function sideLines(lines: readonly Line[], room: Room): Line[] {
  return ['-', '+'].flatMap((side) =>
    firstLines(
      lines.filter(({ sign }) => sign === side),
      room.linesPerValue,
    ),
  );
}

function valueLines(value: Json | undefined): string[] {
  if (typeof value === 'string' && /^…\S*$/.test(value)) return [value];
  return value === undefined ? [] : toYaml(value).slice(0, -1).split('\n');
}

function signedLines(lines: readonly string[], depth: number, { width }: Room): Line[] {
  return lines.map((signed, index) => {
    if (signed === GAP) return note(depth, '…');
    const sign = signed.startsWith('+') ? '+' : signed.startsWith('-') ? '-' : ' ';
    const text = signed.slice(1);
    if (text.length <= width) return line(sign, depth, text);
    // A long line is cut around the place where it departs from its counterpart.
    const partner = sign === '-' ? lines[index + 1] : lines[index - 1];
    const isPair = sign !== ' ' && partner?.startsWith(sign === '-' ? '+' : '-');
    const same = isPair ? sharedLength(text, partner?.slice(1) ?? '') : 0;
    return line(sign, depth, clip(text, width, same < width * 0.75 ? 0 : same - width / 4));
  });
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
