import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createProgram } from '../../../src/cli/program.js';
import { pages, readPage } from '../../support/manual.js';
import { repository } from '../../support/tools.js';

const program = createProgram();
const inlineCode = (page) => [...readPage(page).prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** The words of each command that a page shows, in a shell block or in its prose, where `fanfold` may be left out. */
function commandsIn(page) {
  const { blocks } = readPage(page);
  const lines = blocks.flatMap(({ language, text }) => {
    if (language === 'sh') return text.split('\n');
    return language === 'console' ? text.split('\n').filter((line) => line.startsWith('$ ')) : [];
  });
  const bare = inlineCode(page).filter((code) => program.commands.some((each) => code.startsWith(`${each.name()} -`)));
  return [...lines, ...inlineCode(page), ...bare.map((code) => `fanfold ${code}`)].flatMap((line) =>
    [...line.matchAll(/(?:^|[$|&] )fanfold ([^|;#>]+)/g)].map(([, words]) =>
      words
        .replace(/^-C \S+/, '')
        .trim()
        .split(/\s+/),
    ),
  );
}

function isKnown(words) {
  const find = (parent, name) => parent?.commands.find((each) => each.name() === name);
  const first = find(program, words[0]);
  const command = first?.commands.length > 0 && words.length > 1 ? find(first, words[1]) : first;
  if (command === undefined) return /^--(help|version)$/.test(words[0]);
  const flags = [...program.options, ...command.options].flatMap(({ long, short }) => [long, short]);
  return words.filter((word) => /^--?\w/.test(word)).every((flag) => flags.includes(flag.split('=')[0]));
}

it.each(pages)('the commands, flags and source files that %s names exist', (page) => {
  expect(commandsIn(page).filter((words) => !isKnown(words))).toEqual([]);
  const paths = inlineCode(page).filter((code) => /^(src|test|scripts|bench)\/[\w./-]*$/.test(code));
  expect(paths.filter((path) => !existsSync(join(repository, path)))).toEqual([]);
});

it.each(['bild', 'build --checked', 'bootstrap argo', 'status --push'])('`fanfold %s` would be noticed', (line) => {
  expect(isKnown(line.split(' '))).toBe(false);
});
