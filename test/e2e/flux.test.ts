import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { bootstrapCollector, build } from '../../src/index.js';
import { built, objectsIn } from '../support/builds.js';
import { fanfold } from '../support/cli.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { ofKind, reportOf } from '../support/dumps.js';
import { configMap, deployment, job, secret, workload, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { corpus, describeWith } from '../support/tools.js';
import { fluxStatuses, kustomization, twoReleases } from '../support/witnesses.js';

// Flux's controllers do not run here. Its command builds each Kustomization as they would, and an API server judges that.

const flux = (...args) => execFileSync('flux', args, { encoding: 'utf8', maxBuffer: 1 << 28 });
const settings = { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }) };
const shop = (spec, ...objects) => ({
  'templates/shop/workload.yaml': yaml(workload('shop', spec)),
  'templates/shop/web.yaml': yaml(...objects),
});
const kustomizationOf = (root, name = 'shop') => objectsIn(root, 'eu-1', '_flux')[`Kustomization/fanfold-${name}`];

function builtByFlux(root, name = 'shop') {
  const object = kustomizationOf(root, name);
  const file = join(makeFolder({ 'one.yaml': yaml(object) }), 'one.yaml');
  const flags = [`--path=${join(root, object.spec.path)}`, `--kustomization-file=${file}`, '--dry-run'];
  return parseAllDocuments(flux('build', 'kustomization', object.metadata.name, ...flags)).flatMap(
    (each) => each.toJS() ?? [],
  );
}

describeWith([...clusterTools, 'flux'], 'what Flux builds', () => {
  let clusters;
  const apply = (objects, ...flags) =>
    clusters.kubectl('one', ['apply', '--server-side', '--validate=strict', '-f', '-', ...flags], yaml(...objects));
  async function setStatus(status) {
    const path = '/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/mine/status';
    const patch = JSON.stringify([{ op: 'add', path: '/status', value: status }]);
    const call = { method: 'PATCH', contentType: 'application/json-patch+json', body: patch };
    const { status: code, body } = await clusters.request('one', path, call);
    if (code !== 200) throw new Error(body);
    return JSON.parse(body).status;
  }
  const everySetting = {
    prune: false,
    force: true,
    timeout: '90s',
    serviceAccountName: 'deployer',
    flux: { interval: '1m', dependsOn: [{ name: 'infrastructure' }] },
  };

  beforeAll(async () => {
    clusters = await startClusters(['one']);
  });
  afterAll(() => clusters?.stop());

  it('has a namespace for each object that needs one, and moves no other', async () => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'a.b' } };
    const objects = [configMap('a.b'), configMap('a.b', {}, { namespace: 'kube-public' }), role];
    const { root } = await built({ ...settings, ...shop({}, ...objects) });
    const all = builtByFlux(root);
    expect(all.map(({ kind, metadata }) => `${kind} ${metadata.namespace}`).sort()).toEqual([
      'ClusterRole undefined',
      'ConfigMap default',
      'ConfigMap kube-public',
    ]);
    await apply(all);
  });

  it('marks for replacing a Job whose update the server refuses, and nothing else', async () => {
    const release = (tag) =>
      shop(
        { namespace: 'default' },
        job('migrate', `migrate:${tag}`, { 'helm.sh/hook': 'pre-upgrade' }),
        deployment('web', { image: `web:${tag}` }),
      );
    const { root } = await built({ ...settings, ...release(1) });
    await apply(builtByFlux(root));
    writeFiles(root, release(2));
    await build({ root });

    const isForced = ({ metadata }) => metadata.annotations['kustomize.toolkit.fluxcd.io/force'] === 'enabled';
    const [forced, others] = [builtByFlux(root).filter(isForced), builtByFlux(root).filter((each) => !isForced(each))];
    expect(forced.map(({ kind }) => kind)).toEqual(['Job']);
    await expect(apply(forced)).rejects.toThrow('field is immutable');
    await apply(others);
    await clusters.kubectl('one', ['delete', 'job', 'migrate']);
    expect(await apply(forced)).toContain('job.batch/migrate serverside-applied');
  });

  it("gives Kustomizations that Flux's own CRD accepts", async () => {
    const definitions = parseAllDocuments(
      flux('install', '--export', '--components=source-controller,kustomize-controller'),
    ).map((each) => each.toJS());
    await apply(
      definitions.filter(
        (each) => each?.metadata.name === 'kustomizations.kustomize.toolkit.fluxcd.io' || each?.kind === 'Namespace',
      ),
    );
    const { root } = await built({ ...settings, ...shop({ sync: everySetting }, deployment('web')) });
    await expect
      .poll(() => apply([kustomizationOf(root)]).catch(String), { timeout: 60_000 })
      .toContain('serverside-applied');
  });

  it('keeps every field of the statuses that the tests of collect make up', async () => {
    const commits = { old: 'a'.repeat(40), now: 'b'.repeat(40), later: 'c'.repeat(40) };
    await apply([kustomization('./rendered/one/shop-0', undefined)]);
    for (const make of Object.values(fluxStatuses)) expect(await setStatus(make(commits))).toMatchObject(make(commits));
    await expect(setStatus({ conditions: [{ type: 'Ready' }] })).rejects.toThrow('Required value');
  });

  it('has a refused Secret reported, and named as unconfirmed by a collector that may not list Kustomizations', async () => {
    const { root, commits } = await twoReleases({ one: (tag) => [configMap('settings'), secret('key', `${tag}`)] });
    await clusters.kubectl('one', ['apply', '--server-side', '-k', join(root, 'rendered/one')]);
    await setStatus(fluxStatuses.refusedSecret(commits));
    const { objects } = await bootstrapCollector({ root, cluster: 'one', repo: 'https://example.com/fleet.git' });
    const role = ofKind(objects, 'ClusterRole');
    const older = { ...role, rules: role.rules.filter(({ resources }) => !resources?.includes('kustomizations')) };
    await apply(objects.map((each) => (each === role ? older : each)));
    const config = JSON.parse(readFileSync(clusters.kubeconfig, 'utf8'));
    config.users[0].user.as = 'system:serviceaccount:fanfold-system:fanfold-collector';
    const env = { KUBECONFIG: join(makeFolder({ config: JSON.stringify(config) }), 'config') };
    const collect = async () => {
      const { stderr } = await fanfold(root, ['collect'], { env });
      return { stderr, ...reportOf(root, 'one').workloads['shop-0'] };
    };

    expect(await collect()).toMatchObject({
      stderr: expect.stringContaining('cannot list Kustomizations: reading it is forbidden'),
      sync: 'Current',
      unconfirmed: ['Secrets were not confirmed, as the collector may not list Kustomizations'],
    });
    await apply([role]);
    expect(await collect()).toMatchObject({ stderr: '', sync: 'Behind', objects: [{ kind: 'Kustomization' }] });
    await apply([older]);
    expect(await collect(), 'losing the right lifts no objection').toMatchObject({ sync: 'Unknown' });
  });

  // The command's own CRD is older than Flux's `ignore`.
  describeWith(['corpus'], 'with a newer CRD', () => {
    it('names the fields to ignore', async () => {
      const crd = join(corpus, 'manifests/flux-crds/kustomize.toolkit.fluxcd.io_kustomizations.yaml');
      await clusters.kubectl('one', ['apply', '--server-side', '-f', crd]);
      const sync = { ignoreDifferences: [{ fieldPaths: ['spec.replicas'] }] };
      const { root } = await built({ ...settings, ...shop({ namespace: 'shop', sync }, deployment('web')) });
      expect(kustomizationOf(root).spec.ignore).toHaveLength(1);
      await expect
        .poll(() => apply([kustomizationOf(root)]).catch(String), { timeout: 60_000 })
        .toContain('serverside-applied');
    });
  });
});
