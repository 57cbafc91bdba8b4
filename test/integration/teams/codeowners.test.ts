import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { codeowners } from '../../../src/index.js';
import { smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { makeRepository } from '../../support/git.js';
import { team, teamFleet } from '../../support/teams.js';

const paths = ['templates/red-*/**', 'policies/red', 'templates/my app.yaml'];
const fleet = teamFleet({
  'policies/teams.yaml': yaml(team('red', { paths, owners: ['@example/red', 'red@example.com'] })),
});
const LINES = `# From the Teams. Written by fanfold codeowners.
/templates/red-*/ @example/red red@example.com
/policies/red @example/red red@example.com
/policies/red/ @example/red red@example.com
/templates/my\\ app.yaml @example/red red@example.com
# End of the Teams.
`;
const ALL = '* @example/platform\n';

async function problems(files) {
  const { diagnostics, agrees } = await codeowners({ root: makeFolder({ ...fleet, ...files }), check: true });
  const found = diagnostics.filter(({ message }) => !message.includes('matches no file'));
  expect(agrees).toBe(!found.some(({ severity }) => severity === 'error'));
  return found.map(({ file, line, message }) => `${file}:${line}: ${message}`);
}

it("prints each path as both hosts read it, even while a team's file is broken", async () => {
  expect((await codeowners({ root: makeFolder({ ...fleet, 'policies/red/place.yaml': 'a: [' }) })).text).toBe(LINES);
});

it('stops if a Team may have failed to load', async () => {
  await expect(codeowners({ root: makeFolder({ ...fleet, 'policies/more.yaml': 'a: [' }) })).rejects.toThrow(
    'more.yaml',
  );
});

describe('the check', () => {
  it.each([
    ['at the top', { CODEOWNERS: ALL + LINES }],
    ["in GitHub's folder, which comes first", { '.github/CODEOWNERS': ALL + LINES, CODEOWNERS: '' }],
    ['as Windows saves it', { 'docs/CODEOWNERS': `\ufeff${ALL}${LINES}`.replaceAll('\n', '\r\n') }],
    [
      'laid out by hand',
      { CODEOWNERS: ALL + LINES.replaceAll(' @example/red red@example.com', '\tred@example.com  @Example/Red # ours') },
    ],
    [
      "with a later section of GitLab's",
      { '.gitlab/CODEOWNERS': `${ALL}${LINES}[Security][2] @example/security\n*.yaml\n` },
    ],
  ])('accepts a file %s', async (_name, files) => {
    expect(await problems(files)).toEqual([]);
  });

  it.each([
    ['no file', undefined, [/has no CODEOWNERS file/]],
    [
      'other owners',
      ALL + LINES.replace('*/ @example/red', '*/ @example/blue'),
      [/:2: the line "\/templates\/red-\*\/ @example\/red .*" of team red is missing/, /:3: no Team asks for/],
    ],
    [
      'a line that is left over',
      ALL + LINES.replace('# End', '/templates/old/ @example/red\n# End'),
      [/:7: no Team asks for the line "\/templates\/old\//],
    ],
    [
      'a later line that wins',
      `${ALL}${LINES}app.yaml @example/blue\n`,
      [/:8: .* takes templates\/red-db\/app.yaml from team red/],
    ],
    ['Teams that nobody owns', LINES, [/nobody owns policies\/teams.yaml/]],
  ])('reports %s', async (_name, text, expected) => {
    expect(await problems(text ? { CODEOWNERS: text } : {})).toEqual(
      expected.map((each) => expect.stringMatching(each)),
    );
  });

  it('passes in a fleet without Teams', async () => {
    expect(await codeowners({ root: makeFolder(smallFleet()), check: true })).toEqual({
      lines: [],
      text: '',
      agrees: true,
      diagnostics: [],
    });
  });

  it('starts from the top of the repository', async () => {
    const top = makeRepository(Object.fromEntries(Object.entries(fleet).map(([path, text]) => [`ops/${path}`, text])));
    const { text } = await codeowners({ root: join(top, 'ops') });
    expect(text).toContain('\n/ops/templates/red-*/ @example/red');
    writeFiles(top, { '.github/CODEOWNERS': ALL + text });
    expect(await codeowners({ root: join(top, 'ops'), check: true })).toMatchObject({
      file: '../.github/CODEOWNERS',
      agrees: true,
    });
  });
});
