import { execFile } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join, posix, resolve } from 'node:path';
import { expect } from 'vitest';
import { launcher } from './cli.js';
import { makeFolder, writeFiles } from './folders.js';
import './git.js';
import { repository } from './tools.js';

/** Every page of the manual, from the top of the repository. */
export const pages = ['README.md', 'CONTRIBUTING.md'].concat(
  ...['docs', 'examples'].map((folder) =>
    readdirSync(join(repository, folder), { recursive: true })
      .filter((path) => path.endsWith('.md'))
      .map((path) => `${folder}/${path}`)
      .sort(),
  ),
);

const FENCE_OR_HEADING = /^( *)```(\w*)\n(.*?)^\1```$|^#+ ([^\n]*)/gms;
const HASH = /\b[0-9a-f]{12}\b/g;

/** A page's `headings`, its `prose` and its fenced `blocks`. A block's `path` comes from a comment on its first line. */
export function readPage(page) {
  const source = readFileSync(join(repository, page), 'utf8');
  const [headings, blocks, prose] = [[], [], []];
  let end = 0;
  for (const { 0: whole, 1: indent, 2: language, 3: body, 4: title, index } of source.matchAll(FENCE_OR_HEADING)) {
    if (title !== undefined) {
      headings.push(title);
      continue;
    }
    const text = body.replaceAll(new RegExp(`^${indent}`, 'gm'), '');
    const line = source.slice(0, index).split('\n').length;
    const path = /^# (\S+\.\w+)\n/.exec(text)?.[1];
    blocks.push({ page, line, language, path, text });
    prose.push(source.slice(end, index));
    end = index + whole.length;
  }
  return { headings, blocks, prose: [...prose, source.slice(end)].join('') };
}

/** The files that these blocks show, by path. */
export const filesIn = (blocks) =>
  Object.fromEntries(blocks.filter(({ path }) => path).map(({ path, text }) => [path, text]));

/**
 * The earlier page at whose end a page starts, if any. A page says so with a link that follows "copy of the" or "end of",
 * as in "a fresh copy of the [practice fleet](…)".
 */
export function startOf(page) {
  const link = /(?:copy\s+of\s+the|end\s+of)\s+\[[^\]]+\]\(([^)#]+)/.exec(readPage(page).prose)?.[1];
  return link && posix.join(posix.dirname(page), link);
}

/**
 * Follows blocks as a reader would, starting in `folder`, and gives the folder in which the reader ends up.
 *
 * It saves each block that names a file, and runs each `$` line of a `console` block, which must print what is shown.
 * `…` stands for any text. A 12-digit hash stands for any other, which then replaces it in later commands and files.
 * `servers` maps the URLs that the page shows to those of the servers that stand in for them.
 */
export async function follow(blocks, folder, servers = {}) {
  const env = readersEnvironment();
  const actual = new Map(Object.entries(servers));
  const inUse = (text) => [...actual].reduce((result, [shown, real]) => result.replaceAll(shown, real), text);
  const asShown = (text) =>
    Object.entries(servers).reduce((result, [shown, real]) => result.replaceAll(real, shown), text);
  let cwd = folder;
  for (const { page, line, language, path, text } of blocks) {
    if (path !== undefined) writeFiles(cwd, { [path]: inUse(text) });
    if (language !== 'console') continue;
    for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      if (command.startsWith('cd ')) {
        cwd = resolve(cwd, command.slice(3));
        continue;
      }
      const { code, stdout } = await shell(inUse(command), { cwd, env });
      const place = `${page}:${line}: ${command}`;
      const match = patternOf(shown).exec(asShown(stdout));
      if (match === null) expect(asShown(stdout), place).toBe(shown);
      expect(code, place).toBe(exitCodeOf(shown));
      for (const [index, hash] of (shown.match(HASH) ?? []).entries()) actual.set(hash, match[index + 1]);
    }
  }
  return cwd;
}

// Asynchronous, because the stand-in servers run in this process.
function shell(command, options) {
  return new Promise((done) => {
    execFile('sh', ['-c', `exec 2>&1; ${command}`], options, (error, stdout) => {
      done({ code: error ? (error.code ?? error.signal) : 0, stdout });
    });
  });
}

function exitCodeOf(shown) {
  if (shown.includes('Stopped before writing anything')) return 3;
  return /\berror: /.test(shown) ? 1 : 0;
}

function patternOf(shown) {
  const source = shown
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(HASH, '([0-9a-f]{12})')
    .replace(/^…\n/gm, '(?:.*\\n)*?')
    .replace(/ +/g, (spaces) => (spaces.length > 1 && shown.includes('…') ? ' +' : spaces))
    .replaceAll('…', '.*?');
  return new RegExp(`^${source}$`);
}

/** The compiled command is on PATH, and git knows who the reader is. */
function readersEnvironment() {
  const folder = makeFolder({
    fanfold: launcher,
    gitconfig: '[user]\nname = Reader\nemail = reader@example.com\n',
  });
  chmodSync(join(folder, 'fanfold'), 0o755);
  const PATH = `${folder}${delimiter}${process.env.PATH}`;
  return { ...process.env, PATH, GIT_CONFIG_GLOBAL: join(folder, 'gitconfig'), LC_ALL: 'C' };
}
