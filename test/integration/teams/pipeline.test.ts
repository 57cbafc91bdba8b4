import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { init } from '../../../src/index.js';
import { makeFolder, readFiles } from '../../support/folders.js';

async function pipeline(ci, file) {
  const root = makeFolder();
  await init({ root, ci, from: 'https://example.com/fanfold.tgz' });
  return readFiles(root)[file];
}

it.each([0, 1])("GitLab's job promotes after a publish that exits with %i, and ends as that did", async (code) => {
  const jobs = parseAllDocuments(await pipeline('gitlab', '.gitlab-ci.yml'))[1].toJS();
  const standIns = ['git() { :; }', `fanfold() { echo "$@"; [ "$2" = --promote ] || return ${code}; }`];
  const script = [...standIns, ...jobs['fanfold-publish'].script].join('\n');
  expect(spawnSync('sh', ['-ec', script], { encoding: 'utf8' })).toMatchObject({
    stdout: 'publish --keep-going --push\npublish --promote --keep-going --push\n',
    status: code,
  });
  expect(jobs['fanfold-review'].script).toEqual(
    expect.arrayContaining(['fanfold build --dry-run', 'fanfold codeowners --check']),
  );
});

it("GitHub's job promotes after a failure too, and its review is strict", async () => {
  const { review, publish } = parse(await pipeline('github', '.github/workflows/fanfold.yml')).jobs;
  const goingOn = publish.steps.filter(({ run }) => run?.includes('--keep-going'));
  expect(goingOn.map((step) => step.if.includes('!cancelled()'))).toEqual([false, true, true]);
  expect(review.steps.map(({ run }) => run)).toEqual(
    expect.arrayContaining(['fanfold build --dry-run', 'fanfold codeowners --check']),
  );
});
