import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { build } from '../../../src/api/build.js';
import { init } from '../../../src/api/init.js';
import { mergeDeep } from '../../../src/core/json.js';
import { smallFleet } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { git, makeRepository } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';

const from = 'git+https://example.com/fanfold.git#v1';
const WORKFLOW = '.github/workflows/fanfold.yml';
const read = (root, path) => readFileSync(join(root, path), 'utf8');

async function pipeline(options = {}, path = WORKFLOW) {
  const root = makeFolder();
  await init({ root, ci: 'github', from, ...options });
  const documents = parseAllDocuments(read(root, path)).map((each) => each.toJS());
  return { root, header: documents[0], workflow: documents.at(-1) };
}

describe('init', () => {
  it('starts a fleet that builds without a warning, whose files name schemas that exist', async () => {
    const root = join(makeFolder(), 'new/fleet');
    await init({ root });
    const named = Object.entries(readFiles(root)).flatMap(([path, text]) =>
      [...text.matchAll(/\$schema=(.*)/g)].map(([, schema]) => existsSync(join(root, dirname(path), schema))),
    );
    expect(new Set(named)).toEqual(new Set([true]));
    expect(await build({ root })).toMatchObject({ outcome: 'written', clusters: 2, diagnostics: [] });
  });

  it('overwrites nothing, and follows the settings that are there', async () => {
    const mine = { 'README.md': 'mine', 'fanfold.yaml': 'paths: {templates: apps/all}', [WORKFLOW]: 'mine' };
    const root = makeFolder(mine);
    expect((await init({ root, ci: 'github', from })).kept).toEqual(Object.keys(mine).sort());
    expect(readFiles(root)).toMatchObject(mine);
    expect((await build({ root })).workloads).toBe(1);
    expect((await init({ root, ci: 'github', from })).created).toEqual([]);
  });

  it("writes Renovate's file at the top of the repository, or a preset beside another configuration", async () => {
    const top = makeRepository({ 'ops/a+b/fanfold.yaml': 'paths: {rendered: out}' });
    const root = join(top, 'ops/a+b');
    expect((await init({ root, renovate: true })).created).toContain('../../renovate.json');
    expect((await init({ root, renovate: true })).created).toEqual([]);
    const { ignorePaths, kubernetes } = JSON.parse(read(top, 'renovate.json'));
    expect(ignorePaths).toEqual(expect.arrayContaining(['ops/a+b/out/**', 'ops/a+b/vendor/**']));
    const files = ['ops/a+b/templates/hello/web.yaml', 'ops/a+b/out/prod-1/hello/manifests.yaml'];
    expect(files.map((file) => new RegExp(kubernetes.fileMatch[0]).test(file))).toEqual([true, false]);

    const second = await init({ root: join(top, 'second'), renovate: true });
    expect(second.created).toContain('.fanfold/renovate.json');
    expect(second.nextSteps.join()).toContain('//second/.fanfold/renovate"');
  });

  it('adds no sample to a real fleet', async () => {
    const { created } = await init({ root: makeFolder(smallFleet()) });
    expect(created.filter((path) => /^(templates|clusters|policies)/.test(path))).toEqual([]);
  });

  it("puts the pipeline at the top of the repository, for that repository's main branch", async () => {
    const top = makeRepository({ '.gitlab-ci.yml': 'mine: {script: [make]}' });
    git(top, 'branch', '--move', 'trunk');
    const root = join(top, 'infra/fleet');
    await init({ root, ci: 'github', from });
    expect(parse(read(top, '.github/workflows/fanfold-infra-fleet.yml'))).toMatchObject({
      on: { push: { branches: ['trunk'], paths: ['infra/fleet/**', '!infra/fleet/rendered/**'] } },
      defaults: { run: { 'working-directory': './infra/fleet/' } },
    });
    expect(parse(read(root, 'fanfold.yaml')).collect.branch).toBe('trunk');

    const { created, nextSteps } = await init({ root, ci: 'gitlab', from });
    expect(created).toContain('../../.gitlab/fanfold-infra-fleet.yml');
    expect(nextSteps.join()).toContain('include:');
    const stages = read(top, '.gitlab/fanfold-infra-fleet.yml').match(/(?<=stage: )\S+/g);
    for (const stage of stages) expect(nextSteps.find((step) => step.includes('stages'))).toContain(stage);
  });
});

describe('--from', () => {
  it.each([
    ['https://example.com/fanfold-1.tgz', 'https://example.com/fanfold-1.tgz'],
    ['https://example.com/fanfold.git#v1', from],
    ['git@example.com:team/fanfold.git#v1', 'git+ssh://git@example.com/team/fanfold.git#v1'],
    ['gitlab:team/fanfold#v1', 'git+https://gitlab.com/team/fanfold.git#v1'],
  ])('takes %s', async (given, spec) => {
    expect((await pipeline({ from: given })).workflow.env.FANFOLD_FROM).toBe(spec);
  });

  it('pins a git URL that names no commit', async () => {
    const source = makeRepository();
    const { workflow } = await pipeline({ from: `git+file://${source}` });
    expect(workflow.env.FANFOLD_FROM).toBe(`git+file://${source}#${git(source, 'rev-parse', 'HEAD')}`);
  });

  it('keeps a local tarball in the fleet, though the repository ignores tarballs', async () => {
    const root = makeRepository({ '.gitignore': '*.tgz' });
    await init({ root, ci: 'github', from: join(makeFolder({ 'my copy.tgz': 'bytes' }), 'my copy.tgz') });
    git(root, 'add', '.');
    expect(git(root, 'show', `:${parse(read(root, WORKFLOW)).env.FANFOLD_FROM}`)).toBe('bytes');
  });

  it.each([
    ['fanfold', 'not a git URL or a tarball'],
    ['fanfold@1.0.0', 'not a git URL or a tarball'],
    ['fanfold@npm:other', 'not a git URL or a tarball'],
    ['https://example.com/a.git#$(id)', 'not a git URL or a tarball'],
    ['missing.tgz', 'there is no tarball'],
    ['https://bot:s3cret@example.com/a.git#v1', 'seems to hold a credential'],
  ])('refuses %s, and leaves nothing behind', async (given, cause) => {
    const root = join(makeFolder(), 'new');
    const { message } = await init({ root, ci: 'github', from: given }).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('s3cret');
    expect(existsSync(root)).toBe(false);
  });
});

describeWith(['actionlint'], 'actionlint', () => {
  it.each([
    ['at the top', '.', undefined],
    ['in a subfolder, with an output branch', 'infra/my fleet', 'rendered'],
  ])('passes the workflow of a fleet %s', async (_, folder, outputBranch) => {
    const top = makeRepository();
    await init({ root: join(top, folder), ci: 'github', from, outputBranch });
    expect(execFileSync('actionlint', { cwd: top, encoding: 'utf8' })).toBe('');
  });
});

describe('the GitHub workflow', () => {
  it('asks for the least permissions, and puts no event text into code', async () => {
    const { workflow } = await pipeline();
    const jobs = Object.values(workflow.jobs);
    expect([workflow.permissions, ...jobs.map((job) => job.permissions)]).toEqual([
      {},
      { contents: 'read' },
      { 'pull-requests': 'write' },
      { contents: 'write' },
    ]);
    const code = jobs.flatMap((job) => job.steps.map((step) => step.run ?? step.with?.script ?? ''));
    expect(code.filter((text) => text.includes('${{'))).toEqual([]);
  });

  it.each([
    [{}, 'Open the wave that was asked for', ['publish', '--promote', '--keep-going', '--push']],
    [
      { WORKLOAD: '--force', WAVE: 'a b; $(id)' },
      'Open the wave that was asked for',
      ['publish', '--promote=--force', '--wave=a b; $(id)', '--keep-going', '--push'],
    ],
    [{ WORKLOAD: 'shop', RELEASE: 'a b' }, 'Roll back', ['publish', '--rollback=shop', '--release=a b', '--push']],
  ])('passes the inputs %o as values', async (env, step, args) => {
    const { run } = (await pipeline()).workflow.jobs.publish.steps.find(({ name }) => name === step);
    const printed = execFileSync('sh', ['-c', run.replace('fanfold', "printf '%s\\n'")], { env, encoding: 'utf8' });
    expect(printed.trimEnd().split('\n')).toEqual(args);
  });

  it('keeps the cache outside the checkout, and saves it only from the publishing job, even a failed one', async () => {
    const { review, publish } = (await pipeline()).workflow.jobs;
    const cacheSteps = ({ steps }) => steps.filter(({ uses }) => uses?.startsWith('actions/cache'));
    const restore = { uses: expect.stringContaining('/restore@'), with: { path: '${{ env.FANFOLD_CACHE }}' } };
    const save = { ...restore, uses: expect.stringContaining('/save@'), if: expect.stringMatching(/^always\(\)/) };
    expect([cacheSteps(review), cacheSteps(publish)]).toMatchObject([[restore], [restore, save]]);
    expect(publish.steps.at(-1)).toMatchObject(save);
    for (const { steps } of [review, publish]) {
      const first = steps.find(({ run }) => run);
      expect(first.run).toMatch(/echo "FANFOLD_CACHE=\$RUNNER_TEMP\/[\w-]+" >> "\$GITHUB_ENV"/);
    }
  });

  it('gives the cache a new key only when its contents change', async () => {
    const { steps } = (await pipeline()).workflow.jobs.publish;
    const keyOf = (files) => {
      const folder = makeFolder({ output: '', ...files });
      const env = { ...process.env, FANFOLD_CACHE: join(folder, 'cache'), GITHUB_OUTPUT: join(folder, 'output') };
      execFileSync('bash', ['-eo', 'pipefail', '-c', steps.find(({ id }) => id === 'cache').run], { env });
      return read(folder, 'output');
    };
    const key = keyOf({ 'cache/a': '1', 'cache/b': '2' });
    expect(key).toMatch(new RegExp(`^key=${steps.find(({ id }) => id === 'restored').with['restore-keys']}\\w+\n$`));
    expect(keyOf({ 'cache/b': '2', 'cache/a': '1' })).toBe(key);
    expect(keyOf({ 'cache/a': '1', 'cache/b': '3' })).not.toBe(key);
    expect(keyOf({})).toBe('');
  });

  it('keeps one comment, which fits however large the diff', async () => {
    const { script } = (await pipeline()).workflow.jobs.comment.steps.at(-1).with;
    const comments = [{ id: 0, user: { type: 'User' }, body: '<!-- fanfold --> quoted' }];
    const issues = {
      createComment: ({ body }) => comments.push({ id: comments.length, user: { type: 'Bot' }, body }),
      updateComment: ({ comment_id, body }) => Object.assign(comments[comment_id], { body }),
    };
    const run = new Function('github', 'context', 'require', 'process', `return (async () => {${script}})()`);
    const github = { paginate: () => comments, rest: { issues } };
    const comment = async (diff, PAGE) => {
      await run(github, { repo: {}, issue: {} }, () => ({ readFileSync: () => diff }), { env: { PAGE } });
      return comments.at(-1).body;
    };
    expect(await comment('small', 'page')).toContain('small');
    expect(await comment('x'.repeat(65_530), 'page')).toMatch(/^[^x]*\(page\)$/);
    expect(await comment(undefined, '')).toContain('does not build');
    expect(comments).toHaveLength(2);
  });
});

describe('the GitLab pipeline', () => {
  it('publishes one run at a time, and not for its own commits', async () => {
    const job = (await pipeline({ ci: 'gitlab' }, '.gitlab-ci.yml')).workflow['fanfold-publish'];
    expect(job.resource_group).toBe('fanfold-publish');
    expect(job.rules[0]).toEqual({ if: expect.stringContaining('Fanfold-Source:'), when: 'never' });
    expect(job.script.every((line) => typeof line === 'string')).toBe(true);
  });

  it("keeps each cache in .git, and a merge request's under another key and in another folder", async () => {
    const { workflow } = await pipeline({ ci: 'gitlab' }, '.gitlab-ci.yml');
    const [review, publish, rollback] = ['review', 'publish', 'rollback'].map((name) => {
      const { cache, variables } = mergeDeep(workflow['.fanfold'], workflow[`fanfold-${name}`]) as typeof workflow;
      expect(cache).toMatchObject({ paths: [expect.stringMatching(/^\.git\//)], when: 'always' });
      expect(`${variables.FANFOLD_CACHE}/`).toBe(`$CI_PROJECT_DIR/${cache.paths[0]}`);
      return cache;
    });
    expect(review.key).not.toBe(publish.key);
    expect(review.paths).not.toEqual(publish.paths);
    expect(rollback).toEqual({ ...publish, policy: 'pull' });
  });

  it("takes a manual run's values from inputs, none of which a push needs", async () => {
    const { header, workflow } = await pipeline({ ci: 'gitlab' }, '.gitlab-ci.yml');
    expect(Object.keys(header.spec.inputs)).toEqual(['workload', 'wave', 'rollback', 'release']);
    for (const [name, input] of Object.entries(header.spec.inputs)) {
      expect(input.default).toBe('');
      expect(workflow.variables[`FANFOLD_${name.toUpperCase()}`]).toBe(`$[[ inputs.${name} ]]`);
    }
  });

  it('keeps one comment, and prints it where there is no token', async () => {
    const { root } = await pipeline({ ci: 'gitlab' }, '.gitlab-ci.yml');
    const notes = [{ id: 0, author: { id: 2 }, body: '<!-- fanfold --> quoted' }];
    const server = createServer(async (request, response) => {
      const { method, url } = request;
      if (method === 'POST') notes.push({ id: notes.length, author: { id: 1 }, ...(await json(request)) });
      if (method === 'PUT') Object.assign(notes[url.split('/').at(-1)], await json(request));
      const page = Number(/&page=(\d+)/.exec(url)?.[1]);
      response.end(JSON.stringify(page ? notes.slice(page - 1, page) : { id: 1 }));
    }).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const comment = (file, token) => {
      const env = { CI_API_V4_URL: `http://127.0.0.1:${server.address().port}`, FANFOLD_COMMENT_TOKEN: token };
      return promisify(execFile)(process.execPath, ['.fanfold/comment.mjs', file], { cwd: root, env });
    };
    await comment('missing.md', 'token');
    await comment('README.md', 'token');
    expect(notes.map(({ body }) => body.includes('# Fleet'))).toEqual([false, true]);
    expect((await comment('README.md', '')).stdout).toContain('# Fleet');
  });
});

describe('after an error in one workload', () => {
  async function written(ci, file) {
    const root = makeFolder();
    await init({ root, ci, from: 'https://example.com/fanfold.tgz' });
    return readFiles(root)[file];
  }

  it.each([0, 1])("GitLab's job promotes after a publish that exits with %i, and ends as that did", async (code) => {
    const jobs = parseAllDocuments(await written('gitlab', '.gitlab-ci.yml'))[1].toJS();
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
    const { review, publish } = parse(await written('github', '.github/workflows/fanfold.yml')).jobs;
    const goingOn = publish.steps.filter(({ run }) => run?.includes('--keep-going'));
    expect(goingOn.map((step) => step.if.includes('!cancelled()'))).toEqual([false, true, true]);
    expect(review.steps.map(({ run }) => run)).toEqual(
      expect.arrayContaining(['fanfold build --dry-run', 'fanfold codeowners --check']),
    );
  });
});
