import { noticeLines, oneLine } from '../formats/lines.js';
import { type Banner, type Card, pageAsHtml, type Tone } from '../formats/page.js';
import { type Approval, type Review, type ReviewedChange, RISKS, type Risk } from './review.js';
import {
  approvalLines,
  approvalTitle,
  changeLines,
  type DisplayLimits,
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

const FULL: DisplayLimits = { linesPerValue: 5000, variants: 3000, notes: 3000, subjects: Infinity, width: 4000 };

const LOOKS: Readonly<Record<Risk, Pick<Tone, 'symbol' | 'colour'>>> = {
  removal: { symbol: '−', colour: 'red' },
  immutable: { symbol: '!', colour: 'purple' },
  placement: { symbol: '⇄', colour: 'blue' },
  restart: { symbol: '↻', colour: 'amber' },
  other: { symbol: '~', colour: 'teal' },
};

export function reviewAsHtml(review: Review): string {
  return pageAsHtml({
    command: 'diff',
    headline: headline(review),
    subtitle: [`Compared ${scopeOf(review)}`, ...teamsLine(review)].join('. '),
    banners: bannersOf(review),
    tones: RISKS.map((id) => ({
      id,
      label: RISK_TITLES[id],
      ...LOOKS[id],
      amount: review.changes.filter(({ risk }) => risk === id).length,
    })),
    words: { card: 'change', cards: 'changes', calm: 'unchanged' },
    clusters: review.clusters,
    workloads: review.workloads,
    cards: review.changes.map(cardOf),
  });
}

function bannersOf(review: Review): Banner[] {
  const banners: Banner[] = [
    { colour: 'red', title: SAFEGUARDS_TITLE, lines: safeguardLines(review) },
    ...(review.approval ? [approvalBanner(review.approval)] : []),
    { colour: 'blue', title: 'Notes', lines: noticeLines(review.notices) },
    { colour: 'blue', title: SCHEDULE_TITLE, lines: scheduleLines(review) },
  ];
  return banners.filter(({ lines }) => lines.length > 0);
}

function approvalBanner(approval: Approval): Banner {
  const { token, approved, removals } = approval;
  const banner = { title: approvalTitle(approval), lines: approvalLines(approval) };
  if (!approved)
    return { ...banner, colour: 'red', action: { words: 'To let these through', code: 'fanfold approve' } };
  const isByToken = removals.some(({ approvedBy }) => approvedBy === undefined);
  return {
    ...banner,
    colour: 'green',
    ...(isByToken && { action: { words: 'Let through by the token', code: token } }),
  };
}

function cardOf(change: ReviewedChange): Card {
  const { who, verb } = headingOf(change);
  return {
    tone: change.risk,
    title: who,
    where: oneLine(`${verb} ${change.clusters.description}`),
    ...(change.outlier && { badge: 'outlier' }),
    workloads: change.workloads,
    clusters: change.clusters.names,
    lines: changeLines(change, FULL),
  };
}
