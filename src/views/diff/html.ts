import { noticeLines, oneLine } from '../formats/lines.js';
import { type Banner, type Card, pageAsHtml, type Tone } from '../formats/page.js';
import { type Review, type ReviewedChange, RISKS, type Risk } from './review.js';
import {
  approvalLines,
  approvalTitle,
  changeLines,
  type DisplayLimits,
  headingOf,
  headline,
  RISK_TITLES,
  scopeOf,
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
    subtitle: `Compared ${scopeOf(review)}`,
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

function bannersOf({ approval, notices }: Review): Banner[] {
  const notes: Banner[] = notices.length > 0 ? [{ colour: 'blue', title: 'Notes', lines: noticeLines(notices) }] : [];
  if (approval === undefined) return notes;
  const { token, approved } = approval;
  const action = approved
    ? { words: 'Let through by the token', code: token }
    : { words: 'To let these through', code: `fanfold build --approve ${token}` };
  const colour = approved ? 'green' : 'red';
  return [{ colour, title: approvalTitle(approval), lines: approvalLines(approval), action }, ...notes];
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
