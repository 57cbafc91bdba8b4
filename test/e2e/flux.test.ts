import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { build } from '../../src/index.js';
import { built, objectsIn } from '../support/builds.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { configMap, deployment, job, workload, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { corpus, describeWith } from '../support/tools.js';

// Flux's controllers do not run here. Its command builds each Kustomization as they would, and an API server judges that.

const flux = (...args) => execFileSync('flux', args, { encoding: 'utf8', maxBuffer: 1 << 28 });
const settings = { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }) };
const shop = (spec, ...objects) => ({
  'templates/shop/workload.yaml': yaml(workload('shop', spec)),
  'templates/shop/web.yaml': yaml(...objects),
});
const kustomizationOf = (root, name = 'shop') => objectsIn(root, 'eu-1', '_flux')[`Kustomization/fanfold-${name}`];

function builtByFlux(root, name = 'shop') {
  const kustomization = kustomizationOf(root, name);
  const file = join(makeFolder({ 'one.yaml': yaml(kustomization) }), 'one.yaml');
  const flags = [`--path=${join(root, kustomization.spec.path)}`, `--kustomization-file=${file}`, '--dry-run'];
  return parseAllDocuments(flux('build', 'kustomization', kustomization.metadata.name, ...flags)).flatMap(
    (each) => each.toJS() ?? [],
  );
}

describeWith([...clusterTools, 'flux'], 'what Flux builds', () => {
  let clusters;
  const apply = (objects, ...flags) =>
    clusters.kubectl('one', ['apply', '--server-side', '--validate=strict', '-f', '-', ...flags], yaml(...objects));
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
