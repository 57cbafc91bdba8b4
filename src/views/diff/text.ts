import { groupBy } from '../../core/collections.js';
import { noticeText, oneLine } from '../formats/lines.js';
import { joinBlocks, type Paint, painter, paintLine, type Style } from '../formats/terminal.js';
import type { Approval, Review, ReviewedChange, Risk } from './review.js';
import {
  approvalLines,
  approvalTitle,
  BRIEF,
  changeLines,
  headingOf,
  headline,
  RISK_TITLES,
  scopeOf,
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
  return joinBlocks([
    [`${paint(headline(review), 'bold')}, ${scopeOf(review)}.`],
    review.approval ? approvalBlock(review.approval, paint) : [],
    review.notices.map((notice) => `${paint('Note:', 'bold')} ${noticeText(notice)}`),
    ...[...groupBy(review.changes, ({ risk }) => risk)].map(([risk, changes]) => [
      paint(RISK_TITLES[risk], 'bold', ...RISK_STYLES[risk]),
      changes.map((change) => changeBlock(change, paint).join('\n')).join('\n\n'),
    ]),
  ]);
}

function approvalBlock(approval: Approval, paint: Paint): string[] {
  const { token, approved } = approval;
  return [
    paint(approvalTitle(approval), 'bold', approved ? 'green' : 'red'),
    ...approvalLines(approval).map((each) => paintLine(each, paint)),
    approved
      ? `  The token ${token} lets these through.`
      : `  To let these through, build with --approve ${paint(token, 'bold')} or add it to approvals in fanfold.yaml.`,
  ];
}

function changeBlock(change: ReviewedChange, paint: Paint): string[] {
  const { who, verb } = headingOf(change);
  const words = [who && paint(who, 'bold'), verb, paint(oneLine(change.clusters.description), 'cyan')];
  if (change.outlier) words.push(paint('only  ◀ outlier', 'bold', 'magenta'));
  return [`  ${words.filter(Boolean).join(' ')}`, ...changeLines(change, BRIEF).map((each) => paintLine(each, paint))];
}
