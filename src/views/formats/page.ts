import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { getOrCreate, groupBy, unique } from '../../core/collections.js';
import { packageFile } from '../../core/package-files.js';
import { isWorkloadUnit } from '../../output/layout.js';
import { ClusterDescriber, type LabelledCluster } from '../cluster-groups.js';
import type { Line } from './lines.js';

type Colour = 'red' | 'purple' | 'blue' | 'amber' | 'teal' | 'green' | 'grey';

/** A category of cards. It has a symbol, so that it is not shown by colour alone. */
export interface Tone {
  readonly id: string;
  readonly label: string;
  readonly symbol: string;
  readonly colour: Colour;
  /** The number on its filter button. */
  readonly amount: number;
  /** Its cards start closed, and are ignored when the map groups clusters. */
  readonly quiet?: boolean;
}

export interface Card {
  readonly tone: string;
  readonly title: string;
  readonly where: string;
  readonly badge?: string;
  /** Empty when the card is about whole clusters. */
  readonly workloads: readonly string[];
  readonly clusters: readonly string[];
  readonly lines: readonly Line[];
}

export interface Banner {
  readonly colour: Colour;
  readonly title: string;
  readonly lines: readonly Line[];
  /** A command or token to copy, and the words that introduce it. */
  readonly action?: { readonly words: string; readonly code: string };
}

/** A table of workloads by waves. A cell is missing where a workload has no cluster in that wave. */
export interface Board {
  readonly title: string;
  readonly columns: readonly string[];
  readonly rows: readonly { readonly name: string; readonly cells: readonly (BoardEntry | undefined)[] }[];
}

export interface BoardEntry extends Pick<Tone, 'label' | 'symbol' | 'colour' | 'quiet'> {
  readonly title: string;
  /** Short facts beside the title, a sentence below it, and all that does not fit. */
  readonly facts: string;
  readonly note: string;
  readonly details: string;
}

/** A map of clusters by workloads, beside the cards that explain its cells. */
export interface Page {
  readonly command: string;
  readonly headline: string;
  readonly subtitle: string;
  readonly banners: readonly Banner[];
  readonly boards?: readonly Board[];
  /** The worst first. */
  readonly tones: readonly Tone[];
  /** The name for a card, and for a cell that has no card. */
  readonly words: { readonly card: string; readonly cards: string; readonly calm: string };
  readonly clusters: readonly LabelledCluster[];
  readonly workloads: readonly { readonly name: string; readonly clusters: readonly string[] }[];
  readonly cards: readonly Card[];
}

const COLUMNS_IN_VIEW = 12;
const SCRIPTS = ['dom', 'fleet', 'map', 'board', 'cards', 'main'];

/** A self-contained page. Text from the fleet is embedded as JSON, and the script puts it only into text nodes. */
export function pageAsHtml(page: Page): string {
  const asset = (name: string): string =>
    readFileSync(packageFile(`assets/pages/${name}`), 'utf8').replaceAll('\r\n', '\n');
  // The scripts are modules so that they can be linted apart; joined, they share one scope.
  const script = SCRIPTS.map((name) => asset(`${name}.js`).replace(/^import .*\n|^export /gm, '')).join('\n');
  const style = asset('page.css');
  const source = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;
  const parts: Readonly<Record<string, string>> = {
    policy: `default-src 'none'; script-src ${source(script)}; style-src ${source(style)}`,
    style,
    script,
    data: JSON.stringify(indexed(page)).replaceAll('<', '\\u003c'),
  };
  return asset('page.html').replace(/\{\{(\w+)\}\}/g, (_whole, name: string) => parts[name] ?? '');
}

/** Clusters are referred to by position, which keeps the page small on a large fleet. */
function indexed(page: Page): object {
  const positions = new Map(page.clusters.map(({ name }, index) => [name, index]));
  const at = (names: readonly string[]): number[] => names.flatMap((name) => positions.get(name) ?? []);
  const running = new Map(page.workloads.map(({ name, clusters }) => [name, clusters]));
  const everywhere = page.clusters.map(({ name }) => name);
  const clustersOf = (unit: string): readonly string[] =>
    isWorkloadUnit(unit) ? (running.get(unit) ?? []) : everywhere;
  return {
    ...page,
    workloads: columnsOf(page).map((name) => ({ name, clusters: at(clustersOf(name)) })),
    cards: page.cards.map((card) => ({ ...card, clusters: at(card.clusters) })),
    alike: alikeClusters(page).map(({ description, names }) => ({ title: description, clusters: at(names) })),
  };
}

/** The workloads by name. If there are too many to see at once, those with a card that is not quiet come first. */
function columnsOf({ workloads, cards, tones }: Page): string[] {
  const names = unique([...workloads.map(({ name }) => name), ...cards.flatMap((card) => card.workloads)]).sort();
  if (names.length <= COLUMNS_IN_VIEW) return names;
  const notable = tones.flatMap(({ id, quiet }) => cards.filter(({ tone }) => tone === id && !quiet));
  return unique([...notable.flatMap((card) => card.workloads), ...names]);
}

/** The map's initial rows: one for each group of clusters that have the same cards. */
function alikeClusters({ clusters, cards, tones }: Page): { description: string; names: readonly string[] }[] {
  const quiet = new Set(tones.filter((tone) => tone.quiet).map(({ id }) => id));
  const cardsOn = new Map<string, number[]>();
  for (const [index, card] of cards.entries()) {
    if (!quiet.has(card.tone)) for (const name of card.clusters) getOrCreate(cardsOn, name, () => []).push(index);
  }
  const describer = new ClusterDescriber(clusters);
  const alike = groupBy(clusters, ({ name }) => cardsOn.get(name)?.join());
  return [...alike].map(([key, group]) => {
    const names = group.map(({ name }) => name);
    return key === undefined && alike.size > 1 ? describer.rest(names) : describer.of(names);
  });
}
