import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { bin, fanfold, launcher } from '../support/cli.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { configMap, deployment, smallFleet, workload, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { clone, commit, git, hook, makeRemote, makeRepository } from '../support/git.js';
import { corpus, describeWith } from '../support/tools.js';

const from = 'git+https://example.com/fanfold.git#v1';
const layouts = [
  { name: 'beside the source', flags: [], settings: '{}', branch: 'main', folder: 'rendered', tag: '1.29' },
  {
    name: 'on its own branch',
    flags: ['--output-branch=out'],
    settings: 'output: {branch: out}',
    branch: 'out',
    folder: '.',
    tag: '1.30',
  },
];

async function succeed(folder, ...args) {
  const { code, stdout, stderr } = await fanfold(folder, args);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Runs a pipeline's lines, but for the installation, as its shell would. Gives the job's scratch folder. */
async function runLines(folder, lines, env = {}) {
  const scratch = makeFolder({ fanfold: launcher });
  chmodSync(join(scratch, 'fanfold'), 0o755);
  const script = lines.filter((line) => !line.includes('npm install'));
  await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', script.join('\n').replaceAll('/tmp/', `${scratch}/`)], {
    cwd: folder,
    env: {
      ...process.env,
      PATH: scratch + delimiter + process.env.PATH,
      RUNNER_TEMP: scratch,
      FANFOLD_CACHE: join(scratch, 'cache'),
      GITHUB_OUTPUT: join(scratch, 'output'),
      GITHUB_PATH: join(scratch, 'path'),
      GITHUB_STEP_SUMMARY: join(scratch, 'summary'),
      ...env,
    },
  });
  return scratch;
}

/** As a push would run it, or with `rollback` a person's request for one. */
function runJob(folder, job, rollback = undefined) {
  const { jobs } = parse(readFileSync(join(folder, '.github/workflows/fanfold.yml'), 'utf8'));
  const patterns = jobs[job].steps[0].with['sparse-checkout'];
  if (patterns) git(folder, 'sparse-checkout', 'set', '--no-cone', ...patterns.trim().split('\n'));
  return runLines(
    folder,
    jobs[job].steps.flatMap((step) => ((step.if === 'inputs.rollback') === Boolean(rollback) && step.run) || []),
    { WORKLOAD: rollback },
  );
}

/** A remote with a new fleet on main, and a branch `bump` that changes its image. */
async function proposeBump(flags, tag) {
  const remote = makeRemote();
  const author = clone(remote);
  await succeed(author, 'init', `--from=${from}`, ...flags);
  commit(author);
  git(author, 'push', 'origin', 'main');
  await succeed(author, 'publish', '--init', '--push');
  git(author, 'switch', '--create', 'bump');
  const web = readFileSync(join(author, 'templates/hello/web.yaml'), 'utf8');
  commit(author, { 'templates/hello/web.yaml': web.replace(/nginx:.*/, `nginx:${tag}`) });
  git(author, 'push', 'origin', 'bump');
  const merge = () => {
    git(author, 'switch', 'main');
    git(author, 'merge', '--no-ff', '--no-edit', 'bump');
    git(author, 'push', 'origin', 'main');
  };
  return { remote, merge };
}

describeWith(clusterTools, 'with a real API server', () => {
  let clusters;
  const kubectl = (args, input) => clusters.kubectl('prod-1', args, input);
  beforeAll(async () => {
    clusters = await startClusters(['prod-1']);
  });
  afterAll(() => clusters?.stop());

  it.each(layouts)('a change goes from init to the cluster, with the output $name', async (layout) => {
    const { remote, merge } = await proposeBump(['--ci=github', ...layout.flags], layout.tag);
    const review = await runJob(clone(remote, '--branch=bump'), 'review');
    for (const file of ['summary', 'diff.html']) expect(readFileSync(join(review, file), 'utf8')).toContain(layout.tag);

    merge();
    const checkout = clone(remote, '--depth=1');
    await runJob(checkout, 'publish');
    expect(existsSync(join(checkout, 'rendered/prod-1'))).toBe(false);
    const staged = (cluster) =>
      git(remote, 'show', `${layout.branch}:${join(layout.folder, cluster, 'hello/manifests.yaml')}`);
    expect([staged('staging-1'), staged('prod-1')]).toEqual([
      expect.stringContaining(layout.tag),
      expect.stringContaining('1.28'),
    ]);
    await succeed(clone(remote), 'publish', '--promote', '--force', '--push');
    const branches = git(remote, 'for-each-ref');
    await runJob(clone(remote, '--depth=1'), 'publish');
    expect(git(remote, 'for-each-ref')).toBe(branches);

    await succeed(clone(remote), 'build', '--check');
    await kubectl([
      'apply',
      '--server-side',
      '-k',
      join(clone(remote, `--branch=${layout.branch}`), layout.folder, 'prod-1'),
    ]);
    const fields = '--output=jsonpath={.spec.replicas} {.spec.template.spec.containers[0].image}';
    expect(await kubectl(['get', 'deployment/web', '--namespace=hello', fields])).toBe(`3 nginx:${layout.tag}`);

    await runJob(clone(remote, '--depth=1'), 'publish', 'hello');
    await runJob(clone(remote, '--depth=1'), 'publish');
    expect(staged('prod-1')).toContain('nginx:1.28');
  });

  describeWith(['corpus'], "and Argo CD's and Flux's CRDs", () => {
    const accept = (text) =>
      kubectl(['apply', '--server-side', '--validate=strict', '--dry-run=server', '-f', '-'], text);
    const root = makeRepository(
      smallFleet({
        'fanfold.yaml': 'output: {flux: {source: fleet, sopsSecret: keys, interval: 1h30m}}',
        'templates/mail/workload.yaml': yaml(
          workload('mail', { namespace: 'mail', dependsOn: ['shop'], files: [{ path: '_none.yaml', optional: true }] }),
        ),
        'templates/mail/map.yaml': yaml(configMap('mail')),
      }),
    );
    beforeAll(async () => {
      git(root, 'remote', 'add', 'origin', 'git@example.com:team/fleet.git');
      for (const name of ['argocd', 'flux'])
        await kubectl(['apply', '--server-side', '-f', join(corpus, `manifests/${name}-crds`)]);
      await vi.waitFor(() => kubectl(['get', 'applicationsets,kustomizations,gitrepositories']), {
        timeout: 60_000,
        interval: 1000,
      });
      for (const name of ['argocd', 'flux-system']) await kubectl(['create', 'namespace', name]);
    });

    it.each([
      ['argocd', 1],
      ['argocd eu-1 --in-cluster --preserve --project=fleet', 1],
      ['flux eu-1', 2],
    ])('bootstrap %s passes strict validation', async (args, objects) => {
      const answer = await accept(await succeed(root, 'bootstrap', ...args.split(' ')));
      expect(answer.match(/serverside-applied/g)).toHaveLength(objects);
    });

    it('so do the Kustomizations of output.flux, while a misspelt field does not', async () => {
      await succeed(root, 'build');
      const text = readFileSync(join(root, 'rendered/eu-1/_flux/manifests.yaml'), 'utf8');
      expect((await accept(text)).match(/serverside-applied/g)).toHaveLength(3);
      await expect(accept(text.replace('dependsOn', 'dependOn'))).rejects.toThrow('dependOn');
    });
  });
});

it("GitLab's lines review, publish and roll back a change from detached checkouts", async () => {
  const { remote, merge } = await proposeBump(['--ci=gitlab', '--output-branch=out'], '1.31');
  const runGitLab = async (job, folder, env) => {
    git(folder, 'switch', '--detach');
    const { script } = parse(readFileSync(join(folder, '.gitlab-ci.yml'), 'utf8').split('\n---\n')[1])[job];
    await runLines(folder, script, { CI_PROJECT_DIR: folder, ...env });
    return folder;
  };
  const review = await runGitLab('fanfold-review', clone(remote, '--single-branch', '--branch=bump'));
  expect(readFileSync(join(review, 'fanfold-diff.md'), 'utf8')).toContain('1.31');

  const late = clone(remote, '--depth=1');
  merge();
  await runGitLab('fanfold-publish', late, { CI_COMMIT_BRANCH: 'main' });
  expect(git(remote, 'show', 'out:staging-1/hello/manifests.yaml')).toContain('nginx:1.31');
  await runGitLab('fanfold-rollback', clone(remote, '--depth=1'), {
    CI_COMMIT_BRANCH: 'main',
    FANFOLD_ROLLBACK: 'hello',
  });
  expect(git(remote, 'show', 'out:staging-1/hello/manifests.yaml')).toContain('nginx:1.28');
});

describe.each(layouts)('with the output $name', ({ settings, branch, folder }) => {
  const web = (tag) => ({ 'templates/shop/web.yaml': yaml(deployment('web', { image: `web:v${tag}` })) });
  const manifests = `${branch}:${join(folder, 'eu-1/shop/manifests.yaml')}`;

  it('eight publishers racing from different commits end with the newest output, and lose no commit', async () => {
    const remote = makeRemote(smallFleet({ 'fanfold.yaml': settings }));
    const author = clone(remote);
    await succeed(author, 'publish', '--init', '--push');
    const sources = [];
    const checkouts = Array.from({ length: 8 }, (_, index) => {
      sources.push(commit(author, web(index)));
      git(author, 'push', 'origin', 'main');
      return clone(remote, '--depth=1');
    });

    const runs = await Promise.all(checkouts.map((checkout) => fanfold(checkout, ['publish', '--push', '--json'])));
    const results = runs.map(({ stdout }) => JSON.parse(stdout));
    for (const { ok, diagnostics } of results) if (!ok) expect(diagnostics[0].message).toContain('is older than');
    expect(results.at(-1).ok).toBe(true);
    expect(git(remote, 'show', manifests)).toContain('web:v7');
    const made = results.flatMap((result) => result.commit ?? []);
    expect(git(remote, 'rev-list', '--all').split('\n')).toEqual(expect.arrayContaining([...sources, ...made]));
    const order = git(remote, 'log', '--reverse', '--format=%B', branch)
      .match(/(?<=Fanfold-Source: )\w+/g)
      .map((source) => sources.indexOf(source));
    expect(order).toEqual(order.toSorted());
  });

  it('a publish that is killed while git holds its locks does not block the next', async () => {
    const root = makeRepository(smallFleet({ 'fanfold.yaml': settings, ...web(1) }));
    // The hook runs in the process group that this test starts, while the branch is locked.
    hook(join(root, '.git'), 'reference-transaction', 'grep -q refs/heads/ && kill -9 0; exit 0');
    await once(
      spawn(process.execPath, [bin, 'publish', '--init'], { cwd: root, detached: true, stdio: 'ignore' }),
      'exit',
    );
    expect(existsSync(join(root, `.git/refs/heads/${branch}.lock`))).toBe(true);

    writeFiles(root, { '.git/hooks/reference-transaction': null });
    await succeed(root, 'publish', '--init');
    expect(git(root, 'show', manifests)).toContain('web:v1');
    expect(git(root, 'status', '--porcelain')).toBe('');
  });
});
