import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, it } from 'vitest';
import { pages, readPage } from '../../support/manual.js';
import { repository } from '../../support/tools.js';

/** As GitHub and GitLab make them: a repeated heading gets a number. */
function anchorsOf(page) {
  const slugs = readPage(page).headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((each) => each === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function linksOf(page) {
  const prose = readPage(page).prose.replace(/`[^`\n]*`/g, 'code');
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    target: path === '' ? page : posix.join(posix.dirname(page), path),
    anchor,
  }));
}

const resolves = ({ target, anchor }) =>
  existsSync(join(repository, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));

it.each(pages)('every link and anchor in %s resolves', (page) => {
  expect(linksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

it('the README leads to the index, and the index to every page', () => {
  const targetsOf = (page) => linksOf(page).map(({ target }) => target);
  expect(targetsOf('README.md')).toContain('docs/README.md');
  const linked = ['docs/README.md', ...targetsOf('docs/README.md')];
  expect(pages.filter((page) => page.startsWith('docs/') && !linked.includes(page))).toEqual([]);
});
