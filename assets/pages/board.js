import { byId, element, span } from './dom.js';
import { page } from './fleet.js';

function entryNode(entry) {
  if (!entry) return element('td', { className: 'none' }, ['–']);
  const { label, symbol, colour, quiet, title, facts, note, details } = entry;
  return element('td', { className: `${colour}${quiet ? ' quiet' : ''}`, title: details }, [
    element('div', { className: 'release' }, [
      Object.assign(span('symbol', symbol), { role: 'img', ariaLabel: label }),
      element('strong', {}, [title]),
      span('facts', facts),
    ]),
    note && element('div', { className: 'note' }, [note]),
  ]);
}

function boardNode({ title, columns }, rows) {
  const heads = [title, ...columns].map((text) => element('th', { scope: 'col' }, [text]));
  const lines = rows.map(({ name, cells }) =>
    element('tr', {}, [element('th', { scope: 'row' }, [name]), ...cells.map(entryNode)]),
  );
  return element('table', { className: 'board' }, [
    element('thead', {}, [element('tr', {}, heads)]),
    element('tbody', {}, lines),
  ]);
}

/** Shows the rows that hold every word of the search. */
export function drawBoards(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = ({ name, cells }) => [name, ...cells.flatMap((cell) => Object.values(cell ?? {}))].join(' ');
  const tables = (page.boards ?? []).flatMap((board) => {
    const rows = board.rows.filter((row) => words.every((word) => textOf(row).toLowerCase().includes(word)));
    return rows.length > 0 ? boardNode(board, rows) : [];
  });
  byId('board-pane').hidden = tables.length === 0;
  byId('boards').replaceChildren(...tables);
}
