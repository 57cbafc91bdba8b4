import { drawBoards } from './board.js';
import { drawCards, linesNode } from './cards.js';
import { byId, counted, element, number, span } from './dom.js';
import { cards, cardsWith, clustersWhere, columnsOf, labelKeys, page, rowsBy } from './fleet.js';
import { drawMap, markChosen } from './map.js';

const chosenTones = new Set();
/** The cards that pass the filters, the clusters that do, and what was chosen on the map. */
const view = { cards, clusters: new Set(), selection: undefined };

function select(selection) {
  view.selection = selection?.title === view.selection?.title ? undefined : selection;
  const { title, clusters = view.clusters, column } = view.selection ?? {};
  const within = new Set(clusters);
  const shown = view.cards.filter((card) =>
    card.clusters.some(
      (cluster) => within.has(cluster) && (column === undefined || columnsOf(card, cluster).includes(column)),
    ),
  );
  const search = byId('search').value;
  const narrowed = Boolean(view.selection || chosenTones.size || search || byId('where').value);
  const total = counted(cards.length, page.words.card, page.words.cards);
  byId('tally').textContent = `${narrowed ? `${number(shown.length)} of ` : ''}${total}${title ? `: ${title}` : ''}`;
  byId('clear').hidden = !narrowed;
  markChosen(view.selection);
  drawCards(shown, { narrowed, search });
}

function filter() {
  view.clusters = clustersWhere(byId('where').value);
  view.cards = cardsWith(byId('search').value).filter(({ tone }) => chosenTones.size === 0 || chosenTones.has(tone.id));
  const rows = rowsBy(byId('rows').value).flatMap(({ title, clusters }) => {
    const kept = clusters.filter((cluster) => view.clusters.has(cluster));
    if (kept.length === clusters.length) return { title, clusters };
    if (kept.length === 1) return { title: page.clusters[kept[0]].name, clusters: kept };
    return kept.length === 0 ? [] : { title: `${number(kept.length)} of: ${title}`, clusters: kept };
  });
  for (const chip of byId('tones').children) chip.ariaPressed = String(chosenTones.has(chip.value));
  byId('calm').textContent = view.cards.length < cards.length ? 'no match' : page.words.calm;
  drawBoards(byId('search').value);
  drawMap({ rows, cards: view.cards, onChoose: select });
  select(undefined);
}

function clearFilters() {
  chosenTones.clear();
  byId('search').value = byId('where').value = '';
  filter();
}

function toneChip({ id, label, symbol, colour, amount }) {
  const onclick = () => {
    if (!chosenTones.delete(id)) chosenTones.add(id);
    filter();
  };
  const icon = Object.assign(span('symbol', symbol), { ariaHidden: 'true' });
  const content = [icon, label, span('amount', number(amount))];
  return !cards.some(({ tone }) => tone.id === id)
    ? []
    : element('button', { type: 'button', className: `chip ${colour}`, value: id, onclick }, content);
}

function bannerNode({ colour, title, lines, action }) {
  return element('section', { className: `banner ${colour}` }, [
    element('h2', {}, [title]),
    linesNode(lines),
    action && element('p', {}, [`${action.words}: `, element('code', {}, [action.code])]),
  ]);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId('theme').textContent = theme === 'dark' ? 'Light theme' : 'Dark theme';
}

document.title = `${page.headline} · fanfold ${page.command}`;
for (const id of ['command', 'headline', 'subtitle']) byId(id).textContent = page[id];
byId('banners').append(...page.banners.map(bannerNode));
byId('tones').append(...page.tones.flatMap(toneChip));
const modes = [
  ['alike', 'alike clusters'],
  ['each', 'each cluster'],
  ...labelKeys.map((key) => [`label:${key}`, `by ${key}`]),
];
byId('rows').append(...modes.map(([value, text]) => element('option', { value }, [text])));

const prefersDark = window.matchMedia('(prefers-color-scheme: dark)');
const followSystem = () => setTheme(prefersDark.matches ? 'dark' : 'light');
prefersDark.addEventListener('change', followSystem);
byId('theme').onclick = () => setTheme(document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
for (const id of ['search', 'where', 'rows']) byId(id).addEventListener('input', filter);
byId('clear').onclick = clearFilters;
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && view.selection) select(undefined);
  else if (event.key === 'Escape' && !byId('clear').hidden) clearFilters();
  else if (event.key === '/' && event.target.tagName !== 'INPUT') {
    event.preventDefault();
    byId('search').focus();
  }
});

followSystem();
filter();
