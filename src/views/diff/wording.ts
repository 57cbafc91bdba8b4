// The wording and lines that the three formats of a review share.

import { unique } from '../../core/collections.js';
import { type Json, stringAt } from '../../core/json.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { count, listSome } from '../../core/words.js';
import {
  clip,
  firstLines,
  type Line,
  line,
  note,
  noticeLines,
  noticeText,
  ofClusters,
  oneLine,
} from '../formats/lines.js';
import { GAP } from './line-diff.js';
import type { Approval, Delta, FieldChange, Review, ReviewedChange, ReviewItem, Risk } from './review.js';

/** How much a format shows. */
export interface DisplayLimits {
  readonly linesPerValue: number;
  readonly variants: number;
  readonly notes: number;
  /** Applies to subjects that share one change. Additions and removals are always listed in full. */
  readonly subjects: number;
  readonly width: number;
}

export const BRIEF: DisplayLimits = { linesPerValue: 30, variants: 3, notes: 6, subjects: 8, width: 240 };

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

export const SAFEGUARDS_TITLE = 'What protects production';
export const SCHEDULE_TITLE = 'Wave by wave';

export function headline({ changes, clusters, safeguards = [] }: Review): string {
  const guarding = safeguards.length > 0 ? `${count(safeguards.length, 'change')} to what protects production` : '';
  if (changes.length === 0) return guarding ? `${guarding}, and none to a manifest` : 'No changes';
  const reached = unique(changes.flatMap((change) => change.clusters.names)).length;
  const share = reached === clusters.length ? count(reached, 'cluster') : ofClusters(reached, clusters.length);
  return `${count(changes.length, 'change')} on ${share}${guarding && `, and ${guarding}`}`;
}

export function scopeOf({ against, only }: Review, quote: (text: string) => string = oneLine): string {
  return `against ${quote(against)}${only === undefined ? '' : `, for the clusters ${quote(only)}`}`;
}

/** The start of a change's heading. The description of its clusters follows. */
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

/** A sentence, or nothing for a fleet without Teams. */
export function teamsLine({ teams }: Review, quote: (text: string) => string = oneLine): string[] {
  if (teams === undefined) return [];
  return [
    teams.length > 0
      ? `Teams touched: ${listSome(
          teams.map((each) => quote(each)),
          40,
        )}.`
      : 'No team is touched.',
  ];
}

export function safeguardLines({ safeguards = [] }: Review): Line[] {
  return safeguards.map((each) => line('~', 0, noticeText(each)));
}

export function scheduleLines({ schedule = [] }: Review): Line[] {
  return schedule.map(({ wave, when, workloads, clusters }) =>
    line(
      ' ',
      0,
      `${wave === undefined ? '' : `wave ${wave}, `}${when}: ${listSome(workloads)} on ${clusters.description}`,
    ),
  );
}

/** What to do about the removals, or what lets them through. `code` marks what a user would type. */
export function approvalAdvice({ token, approved, removals }: Approval, code: (text: string) => string): string[] {
  if (!approved) {
    const once = token === '' ? '' : ` For one build alone, add ${code(`--approve ${token}`)}.`;
    return [`To let these through, run ${code('fanfold approve')} and commit the file that it writes.${once}`];
  }
  const isByToken = removals.some(({ approvedBy }) => approvedBy === undefined);
  return isByToken ? [`The token ${code(token)} lets these through.`] : [];
}

export function approvalTitle({ approved }: Approval): string {
  return approved ? 'Approved removals' : 'Needs approval';
}

export function approvalLines({ removals }: Approval): Line[] {
  return removals.map(({ what, reason, clusters, approvedBy }) =>
    line('-', 0, `${what} on ${clusters.description}: ${reason}${approvedBy ? ` (approved by ${approvedBy})` : ''}`),
  );
}

export function changeLines({ waves = [], items }: ReviewedChange, limits: DisplayLimits): Line[] {
  return [
    ...waves.map(({ wave, clusters }) => note(0, `waits for wave ${wave} on ${clusters.description}`)),
    ...items.flatMap((item) => itemLines(item, limits)),
  ];
}

function itemLines({ action, subjects, notes, fields }: ReviewItem, limits: DisplayLimits): Line[] {
  const heads = subjects.map((subject) => line(SIGNS[action], 0, subject, 'subject'));
  const most = action === 'change' && heads.length > limits.subjects + 1 ? limits.subjects : heads.length;
  const more = line('~', 0, `and ${count(heads.length - most, 'more object')}`, 'subject');
  return [
    ...heads.slice(0, most),
    ...(most < heads.length ? [more] : []),
    ...firstLines(noticeLines(notes, 1), limits.notes),
    ...fields.flatMap((field) => fieldLines(field, limits)),
  ];
}

export function fieldLines({ path, variants, version, ...delta }: FieldChange, limits: DisplayLimits): Line[] {
  if (version) return deltaLines(path, version, 1, limits, (tag) => [`…${stringAt(tag)}`]);
  if (variants === undefined) return deltaLines(path, delta, 1, limits);
  const shown = variants.slice(0, path === '' ? Math.ceil(limits.variants / 3) : limits.variants);
  const examples = shown.length < variants.length ? ', such as' : '';
  return [
    line('~', 1, `${path || 'its content'} differs by cluster, in ${count(variants.length, 'way')}${examples}:`),
    ...shown.flatMap(({ clusters, ...each }) => deltaLines(`on ${listSome(clusters)}`, each, 2, limits)),
  ];
}

function deltaLines(
  label: string,
  { before, after, lines, hidden }: Delta,
  depth: number,
  limits: DisplayLimits,
  show = yamlLines,
): Line[] {
  if (hidden) return [line(SIGNS[hidden], depth, `${label}: ${HIDDEN_WORDS[hidden]}, value hidden`)];
  const sign = lines || (before !== undefined && after !== undefined) ? '~' : after === undefined ? '-' : '+';
  const [old, now] = [show(before), show(after)];
  const isScalar = (side: Json | undefined, text: string[]): boolean =>
    side === undefined || (text.length === 1 && (typeof side !== 'object' || /^(null|\{\}|\[\])$/.test(text.join())));
  if (!lines && isScalar(before, old) && isScalar(after, now)) {
    const inline = `${label}: ${[...old, ...now].join(' → ')}`;
    if (inline.length <= INLINE) return [line(sign, depth, inline)];
  }
  const inner = label === '' ? depth : depth + 1;
  const body = lines
    ? firstLines(signedLines(lines, inner, limits), limits.linesPerValue)
    : sideLines(
        signedLines([...old.map((text) => `-${text}`), ...now.map((text) => `+${text}`)], inner, limits),
        limits,
      );
  return label === '' ? body : [line(sign, depth, label), ...body];
}

/** Each side is limited separately, so that a long old value never pushes out the new one. */
function sideLines(lines: readonly Line[], limits: DisplayLimits): Line[] {
  return ['-', '+'].flatMap((side) =>
    firstLines(
      lines.filter(({ sign }) => sign === side),
      limits.linesPerValue,
    ),
  );
}

function yamlLines(value: Json | undefined): string[] {
  return value === undefined ? [] : toYaml(value).slice(0, -1).split('\n');
}

function signedLines(lines: readonly string[], depth: number, { width }: DisplayLimits): Line[] {
  return lines.map((signed, index) => {
    if (signed === GAP) return note(depth, '…');
    const sign = signed.startsWith('+') ? '+' : signed.startsWith('-') ? '-' : ' ';
    const text = signed.slice(1);
    if (text.length <= width) return line(sign, depth, text);
    // A long line is clipped to the part where it first differs from its counterpart.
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
