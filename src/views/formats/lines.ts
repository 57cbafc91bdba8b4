import { count, printable } from '../../core/words.js';
import type { Notice } from '../cluster-groups.js';

/** One line of a report, independent of the format. Its text is safe to print and has no line break. */
export interface Line {
  readonly sign: '+' | '-' | '~' | ' ';
  readonly depth: number;
  readonly text: string;
  /** A `subject` is a heading for the lines below it. A `note` is a comment from Fanfold. */
  readonly role?: 'subject' | 'note';
}

export function line(sign: Line['sign'], depth: number, text: string, role?: Line['role']): Line {
  return { sign, depth, text: oneLine(text), ...(role && { role }) };
}

export function note(depth: number, text: string): Line {
  return line(' ', depth, text, 'note');
}

export function noticeLines(notices: readonly Notice[], depth = 0): Line[] {
  return notices.map((each) => note(depth, noticeText(each)));
}

export function noticeText({ message, clusters }: Notice): string {
  return oneLine(clusters ? `${message} (on ${clusters.description})` : message);
}

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

/** At most `most` of the lines, and a note of how many are left out. */
export function firstLines(lines: readonly Line[], most: number): Line[] {
  if (lines.length <= most + 1) return [...lines];
  return [...lines.slice(0, most), note(lines[most]?.depth ?? 0, `… ${count(lines.length - most, 'more line')}`)];
}

export function clip(text: string, width: number, from = 0): string {
  const end = from + width;
  return `${from > 0 ? '…' : ''}${text.slice(from, end)}${end < text.length ? '…' : ''}`;
}

/** `3 of 1,000 clusters`. */
export function ofClusters(part: number, total: number): string {
  return `${count(part, 'of', 'of')} ${count(total, 'cluster')}`;
}
