import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { bootstrapArgoCd, bootstrapFlux } from '../../../src/api/bootstrap.js';
import { init } from '../../../src/api/init.js';
import { smallFleet } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { git, makeRepository } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';

const repo = 'https://example.com/fleet.git';
const withFlux = { 'fanfold.yaml': 'output: {flux: {source: fleet}}' };

function inSubfolder(files, url = repo) {
  const top = makeRepository();
  git(top, 'remote', 'add', 'origin', url);
  writeFiles(join(top, 'infra'), smallFleet(files));
  return join(top, 'infra');
}

describe('bootstrap argocd', () => {
  it.each([
    ['beside the source', {}, undefined, 'main', 'infra/rendered/*/*'],
    ['on a branch', { 'fanfold.yaml': 'output: {branch: out}' }, 'eu-1', 'out', 'eu-1/*'],
  ])('finds the sync units %s', async (_, files, cluster, revision, path) => {
    const { objects } = await bootstrapArgoCd({ root: inSubfolder(files), cluster });
    const { directories, ...source } = objects[0].spec.generators[0].git;
    expect(source).toEqual({ repoURL: repo, revision });
    expect(directories.filter(({ exclude }) => !exclude)).toEqual([{ path }]);
  });

  it.each([false, true])('with preserve %s', async (preserve) => {
    const [{ spec }] = (await bootstrapArgoCd({ root: makeFolder(smallFleet()), repo, preserve })).objects;
    expect(spec.syncPolicy.preserveResourcesOnDeletion).toBe(preserve);
    expect(spec.template.spec.syncPolicy.automated.prune).toBe(true);
  });
});

// Helm's `tpl` is the same Go templates and Sprig functions that the ApplicationSet controller runs.
describeWith(['helm'], "the ApplicationSet's template", () => {
  it('gives each unit a valid name of its own, and sends it to its cluster', async () => {
    const [{ spec }] = (await bootstrapArgoCd({ root: makeFolder(smallFleet()), repo })).objects;
    const long = 'x'.repeat(63);
    const units = ['a-b/c', 'a/b-c', 'a/_namespaces', 'a/namespaces', 'a.b/c', `${long}/one`, `${long}/two`];
    const chart = makeFolder({
      'Chart.yaml': '{apiVersion: v2, name: test, version: 1.0.0}',
      'values.yaml': JSON.stringify({
        fields: {
          name: spec.template.metadata.name,
          cluster: spec.template.spec.destination.name,
          path: spec.template.spec.source.path,
        },
        units: units.map((unit) => ({ path: { path: `rendered/${unit}`, basename: unit.split('/')[1] } })),
      }),
      'templates/all.yaml':
        '{{ range $unit := .Values.units }}\n---\n{{ range $key, $text := $.Values.fields }}\n{{ $key }}: {{ tpl $text $unit }}\n{{ end }}{{ end }}',
    });
    const made = parseAllDocuments(execFileSync('helm', ['template', chart], { encoding: 'utf8' })).map((each) =>
      each.toJS(),
    );
    expect(made.map(({ cluster, path }) => [cluster, path])).toEqual(
      units.map((unit) => [unit.split('/')[0], `rendered/${unit}`]),
    );
    expect(new Set(made.map(({ name }) => name)).size).toBe(units.length);
    for (const { name } of made) expect(name).toMatch(/^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$/);
  });
});

describe('bootstrap flux', () => {
  const subfolder = { 'fanfold.yaml': 'output: {flux: {source: fleet, path: infra/rendered}}' };

  it("prints a root that orphans, and a source that holds this cluster's folder alone", async () => {
    const root = inSubfolder(subfolder);
    const [source, kustomization] = (await bootstrapFlux({ root, cluster: 'eu-1' })).objects;
    expect(kustomization.spec).toMatchObject({
      path: './infra/rendered/eu-1/_flux',
      prune: true,
      deletionPolicy: 'Orphan',
    });

    const files = ['README.md', 'infra/fanfold.yaml', 'infra/rendered/us-1/a', 'infra/rendered/eu-1/shop/a'];
    const copy = makeRepository({
      ...Object.fromEntries(files.map((file) => [file, ''])),
      '.gitignore': source.spec.ignore,
    });
    expect(git(copy, 'ls-files')).toBe('infra/rendered/eu-1/shop/a');
  });

  it("prints today's Kustomizations without output.flux, and says what that lacks", async () => {
    const { objects, diagnostics } = await bootstrapFlux({ root: inSubfolder(), cluster: 'eu-1' });
    expect(objects.slice(1).map(({ spec }) => spec.path)).toEqual([
      './infra/rendered/eu-1/_namespaces',
      './infra/rendered/eu-1/shop',
    ]);
    expect(diagnostics[0].message).toContain('another bootstrap');
  });

  it.each([
    ['https://bot:s3cret@example.com/fleet.git', repo, undefined],
    ['https://s3cret@example.com/fleet.git?token=s3cret', repo, undefined],
    ['git@example.com:team/fleet.git', 'ssh://git@example.com/team/fleet.git', { name: 'fleet' }],
    ['ssh://git:s3cret@example.com:2222/fleet.git', 'ssh://git@example.com:2222/fleet.git', { name: 'fleet' }],
  ])('reads the remote %s', async (remote, url, secretRef) => {
    const [{ spec }] = (await bootstrapFlux({ root: inSubfolder(subfolder, remote), cluster: 'eu-1' })).objects;
    expect([spec.url, spec.secretRef]).toEqual([url, secretRef]);
  });
});

describe('bad input', () => {
  it.each([
    ['an unknown cluster', bootstrapFlux, { repo, cluster: 'eu-2' }, 'there is no cluster "eu-2"'],
    ['no remote', bootstrapArgoCd, {}, 'no git remote'],
    ['a local path', bootstrapFlux, { repo: '/srv/fleet.git', cluster: 'eu-1' }, 'Flux cannot read'],
    ['all clusters into one', bootstrapArgoCd, { repo, inCluster: true }, "every cluster's workloads"],
    ['a bad namespace', bootstrapArgoCd, { repo, namespace: 'Argo CD' }, 'not a Kubernetes name'],
  ])('%s', async (_, bootstrap, options, cause) => {
    await expect(bootstrap({ root: makeFolder(smallFleet(withFlux)), ...options })).rejects.toThrow(cause);
  });

  it('a subfolder that the settings do not know of', async () => {
    const error = await bootstrapFlux({ root: inSubfolder(withFlux), cluster: 'eu-1' }).catch((error) => error);
    expect(error.diagnostics).toMatchObject([
      { file: 'fanfold.yaml', remedy: 'Set output.flux.path to "infra/rendered".' },
    ]);
  });
});

it("passes on git's reason where a repository that another user owns would give a wrong result", async () => {
  const [nested, top] = [inSubfolder({}), makeRepository(smallFleet())];
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(bootstrapArgoCd({ root: top })).rejects.toThrow('safe.directory');
  await expect(bootstrapArgoCd({ root: nested, repo })).rejects.toThrow('safe.directory');
  await expect(init({ root: nested, ci: 'github' })).rejects.toThrow('safe.directory');
  expect((await bootstrapArgoCd({ root: top, repo })).objects).toHaveLength(1);
});
