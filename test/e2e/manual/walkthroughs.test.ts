import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { configMap, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { makeRepository } from '../../support/git.js';
import { follow, pages, readPage, startOf } from '../../support/manual.js';
import { startRemotes } from '../../support/remotes.js';
import { describeWith, repository } from '../../support/tools.js';

// Every page with a `console` block is a walkthrough, and is followed here as a reader would follow it. It starts in an
// empty folder, or in a copy of what an earlier page left (see `startOf`). So a new guide needs no code of its own.
// Put a command that needs a cluster or a network in an `sh` block, of which only the names and flags are checked.

const walkthroughs = pages.filter((page) => readPage(page).blocks.some(({ language }) => language === 'console'));

/** Stand-ins for the servers that pages download from, by the URL that the pages show. */
async function startServers() {
  const remotes = await startRemotes();
  const example = readFiles(join(repository, 'examples/storefront/templates/_charts/cache'));
  const files = { 'values.yaml': example['values.yaml'], 'templates/info.yaml': example['templates/cache.yaml'] };
  remotes.addChart({ name: 'cache', version: '1.4.2', appVersion: '8', files });
  const base = { 'dns/kustomization.yaml': 'resources: [dns.yaml]\n', 'dns/dns.yaml': yaml(configMap('dns')) };
  remotes.addRepository('bases.git', makeRepository(base));
  return { 'https://git.example.com/ops': `${remotes.url}/git`, 'https://charts.example.com': remotes.url };
}

const walks = new Map();

/** Follows a page once, and gives the `folder` that holds all that it made, and the reader's `cwd`. */
function walk(page) {
  if (!walks.has(page)) walks.set(page, walkAfresh(page));
  return walks.get(page);
}

async function walkAfresh(page) {
  const folder = makeFolder();
  const start = startOf(page) && (await walk(startOf(page)));
  if (start) cpSync(start.folder, folder, { recursive: true });
  const { blocks } = readPage(page);
  const servers = blocks.some(({ text }) => text.includes('$ fanfold vendor')) ? await startServers() : {};
  const cwd = await follow(blocks, start ? join(folder, relative(start.folder, start.cwd)) : folder, servers);
  return { folder, cwd };
}

describeWith(
  ['git', 'helm', 'kustomize', 'flux', 'sops', 'age-keygen'],
  'a walkthrough shows what its commands print',
  () => {
    it.each(walkthroughs)('%s', async (page) => {
      await walk(page);
    });
  },
);

it('every guide but the few that have nothing to run is a walkthrough', () => {
  const guides = pages.filter((page) => /^docs\/(?!reference\/).*\//.test(page));
  expect(guides.filter((page) => !walkthroughs.includes(page))).toEqual([
    'docs/operate/collect-from-argocd.md',
    'docs/start/how-it-works.md',
    'docs/start/install.md',
  ]);
});

it.each([
  ['other text', '$ echo one\ntwo\n'],
  ['a line that is not shown', '$ echo one; echo two\none\n'],
  ['a line that is not printed', '$ echo one\n…\ntwo\n…\n'],
  ['a failure', '$ false\n'],
  ['an error that does not fail', '$ echo error: no\nerror: no\n'],
])('a walkthrough fails on %s', async (_name, text) => {
  await expect(follow([{ language: 'console', text }], makeFolder())).rejects.toThrow(/expected/);
});
