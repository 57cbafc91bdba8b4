import { note, noticeText, oneLine } from '../formats/lines.js';
import { type Banner, type Card, pageAsHtml, type Tone } from '../formats/page.js';
import {
  approvalLines,
  approvalTitle,
  changeLines,
  headingOf,
  headline,
  RISK_TITLES,
  type Room,
  scopeOf,
} from './outline.js';
import { type Review, type ReviewedChange, RISKS, type Risk } from './review.js';

const AMPLE: Room = { linesPerValue: 5000, variants: 3000, notes: 3000, subjects: Infinity, width: 4000 };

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
  const banners: Banner[] = [];
  if (approval) {
    const { token, approved } = approval;
    banners.push({
      colour: approved ? 'green' : 'red',
      title: approvalTitle(approval),
      lines: approvalLines(approval),
      action: approved
        ? { words: 'Let through by the token', code: token }
        : { words: 'To let these through', code: `fanfold build --approve ${token}` },
    });
  }
  if (notices.length > 0) {
    banners.push({ colour: 'blue', title: 'Notes', lines: notices.map((each) => note(0, noticeText(each))) });
  }
  return banners;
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
    lines: changeLines(change, AMPLE),
  };
}
