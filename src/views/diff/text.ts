import { groupBy } from '../../core/collections.js';
import { type Line, noticeText, oneLine } from '../formats/lines.js';
import { joinBlocks, type Paint, painter, paintLine, type Style } from '../formats/terminal.js';
import type { Approval, Review, ReviewedChange, Risk } from './review.js';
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

const RISK_STYLES: Readonly<Record<Risk, Style[]>> = {
  removal: ['red'],
  immutable: ['magenta'],
  placement: ['blue'],
  restart: ['yellow'],
  other: [],
};

export function reviewAsText(review: Review, colour = false): string {
  const paint = painter(colour);
  const section = (title: string, lines: readonly Line[], ...styles: Style[]): string[] =>
    lines.length > 0 ? [paint(title, 'bold', ...styles), ...lines.map((each) => paintLine(each, paint))] : [];
  return joinBlocks([
    [`${paint(headline(review), 'bold')}, ${scopeOf(review)}.`, ...teamsLine(review)],
    section(SAFEGUARDS_TITLE, safeguardLines(review), 'red'),
    review.approval ? approvalBlock(review.approval, paint) : [],
    review.notices.map((notice) => `${paint('Note:', 'bold')} ${noticeText(notice)}`),
    ...[...groupBy(review.changes, ({ risk }) => risk)].map(([risk, changes]) => [
      paint(RISK_TITLES[risk], 'bold', ...RISK_STYLES[risk]),
      changes.map((change) => changeBlock(change, paint).join('\n')).join('\n\n'),
    ]),
    section(SCHEDULE_TITLE, scheduleLines(review)),
  ]);
}

function approvalBlock(approval: Approval, paint: Paint): string[] {
  const { approved } = approval;
  return [
    paint(approvalTitle(approval), 'bold', approved ? 'green' : 'red'),
    ...approvalLines(approval).map((each) => paintLine(each, paint)),
    ...approvalAdvice(approval, (code) => `\`${paint(code, 'bold')}\``).map((advice) => `  ${advice}`),
  ];
}

function changeBlock(change: ReviewedChange, paint: Paint): string[] {
  const { who, verb } = headingOf(change);
  const words = [who && paint(who, 'bold'), verb, paint(oneLine(change.clusters.description), 'cyan')];
  if (change.outlier) words.push(paint('only  ◀ outlier', 'bold', 'magenta'));
  return [`  ${words.filter(Boolean).join(' ')}`, ...changeLines(change, BRIEF).map((each) => paintLine(each, paint))];
}
