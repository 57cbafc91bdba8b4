import { groupBy, unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import { clip, firstLines, type Line, noticeLines, oneLine } from '../formats/lines.js';
import type { Approval, Review, ReviewedChange } from './review.js';
import {
  approvalAdvice,
  approvalLines,
  approvalTitle,
  BRIEF,
  changeLines,
  headingOf,
  headline,
  RISK_TITLES,
  SAFEGUARDS_TITLE,
  SCHEDULE_TITLE,
  safeguardLines,
  scheduleLines,
  scopeOf,
  teamsLine,
} from './wording.js';

/** In bytes. GitHub refuses a comment above 65,536 characters, and a pipeline adds a marker and a link. */
export const COMMENT_BUDGET = 60_000;
/** Bytes reserved for the section on what was left out. */
const FOOTER_BUDGET = 3000;
/** The most bytes for each section that is not a change. */
const SECTION_BUDGET = 12_000;
const WIDEST = 400;

/**
 * Fits in one comment. Text from the fleet goes only into code spans and blocks, where Markdown and mentions have no
 * effect.
 */
export function reviewAsMarkdown(review: Review): string {
  const { approval, notices, changes } = review;
  const parts = [`### Fanfold: ${headline(review)}`, `Compared ${scopeOf(review, span)}.`, ...teamsLine(review, span)];
  parts.push(...section(SAFEGUARDS_TITLE, safeguardLines(review)));
  if (approval) parts.push(approvalSection(approval));
  parts.push(...section('Notes', noticeLines(notices)));
  const schedule = section(SCHEDULE_TITLE, scheduleLines(review));

  let room = COMMENT_BUDGET - FOOTER_BUDGET - Buffer.byteLength([...parts, ...schedule].join('\n\n'));
  let [shown, cut] = [0, false];
  for (const change of changes) {
    const title = change.risk === changes[shown - 1]?.risk ? '' : `#### ${RISK_TITLES[change.risk]}\n\n`;
    const heading = title + headingLine(change);
    if (room - Buffer.byteLength(heading) < 4 * WIDEST) break;
    const body = fitted(changeLines(change, BRIEF), room - Buffer.byteLength(heading));
    const text = body.text === '' ? heading : `${heading}\n\n${body.text}`;
    parts.push(text);
    room -= Buffer.byteLength(text) + 2;
    shown++;
    // Once a change has been cut short, the less risky ones after it are left out.
    if ((cut = body.cut)) break;
  }
  parts.push(...schedule);
  if (cut || shown < changes.length) parts.push(leftOut(changes.slice(shown)));
  return `${parts.join('\n\n')}\n`;
}

function approvalSection(approval: Approval): string {
  return [...section(approvalTitle(approval), approvalLines(approval)), ...approvalAdvice(approval, span)].join('\n\n');
}

function section(title: string, lines: readonly Line[]): string[] {
  return lines.length > 0 ? [`#### ${title}`, fitted(lines, SECTION_BUDGET).text] : [];
}

function headingLine(change: ReviewedChange): string {
  const { who, verb } = headingOf(change);
  const words = [who && `**${span(who)}**`, verb, span(change.clusters.description)];
  if (change.outlier) words.push('**only: an outlier**');
  return words.filter(Boolean).join(' ');
}

function leftOut(changes: readonly ReviewedChange[]): string {
  const rows = [...groupBy(changes, ({ risk }) => risk)].map(([risk, each]) => {
    const workloads = unique(each.flatMap((change) => change.workloads)).sort();
    const where = workloads.length > 0 ? ` in ${span(listSome(workloads))}` : '';
    return `- ${RISK_TITLES[risk]}: ${count(each.length, 'change')}${where}`;
  });
  return [
    '#### Left out to fit one comment',
    rows.length > 0 ? rows.join('\n') : 'The end of the last change.',
    'To see everything, run `fanfold diff --format html`.',
  ].join('\n\n');
}

/** A code block of as many of the lines as fit in `room` bytes. */
function fitted(lines: readonly Line[], room: number): { text: string; cut: boolean } {
  if (lines.length === 0) return { text: '', cut: false };
  let used = 3 * WIDEST;
  const fitting = lines.findIndex((each) => (used += Buffer.byteLength(diffLine(each)) + 1) > room);
  const cut = fitting >= 0;
  const kept = cut ? firstLines(lines, Math.min(fitting, lines.length - 2)) : lines;
  const body = kept.map(diffLine).join('\n');
  const fence = '`'.repeat(Math.max(3, longestBackticks(body) + 1));
  return { text: `${fence}diff\n${body}\n${fence}`, cut };
}

/** The first column is what colours a line in a `diff` block. */
function diffLine({ sign, depth, text, role }: Line): string {
  const mark = role === 'note' ? '#' : sign === '~' ? '!' : sign;
  return `${mark} ${'  '.repeat(depth)}${clip(text, WIDEST)}`;
}

function span(text: string): string {
  const content = clip(oneLine(text), WIDEST);
  const fence = '`'.repeat(longestBackticks(content) + 1);
  return fence.length === 1 ? `\`${content}\`` : `${fence} ${content} ${fence}`;
}

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}
