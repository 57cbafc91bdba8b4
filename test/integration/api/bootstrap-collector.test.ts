import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { bootstrapCollector } from '../../../src/api/bootstrap.js';
import { build } from '../../../src/api/build.js';
import { Catalogue } from '../../../src/core/kube/schemas/catalogue.js';
import { ofKind } from '../../support/dumps.js';
import { cluster, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';
import '../../support/git.js';
import { describeWith } from '../../support/tools.js';

const options = { cluster: 'eu-1', repo: 'https://user:hunter2@example.com/fleet.git', image: 'example.com/fanfold:1' };
const bare = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'a' } });

async function built(more = {}) {
  const root = makeFolder(smallFleet(more));
  await build({ root });
  return root;
}

describe('bootstrap collector', () => {
  it('prints valid objects that hold no credential', async () => {
    const { objects, diagnostics } = await bootstrapCollector({ root: await built(), ...options });
    expect([diagnostics, objects.flatMap((object) => Catalogue.builtIn().validate(object).problems)]).toEqual([[], []]);
    expect(JSON.stringify(objects)).not.toContain('hunter2');
  });

  it("takes the checks' credentials from a Secret that need not exist", async () => {
    const { objects } = await bootstrapCollector({ root: await built(), ...options });
    const { containers, volumes } = ofKind(objects, 'CronJob').spec.jobTemplate.spec.template.spec;
    expect(containers[0].envFrom).toEqual([{ secretRef: { name: 'fanfold-checks', optional: true } }]);
    const { name } = containers[0].volumeMounts.find(({ mountPath }) => mountPath === '/etc/fanfold-checks');
    expect(volumes.find((each) => each.name === name).secret).toMatchObject({
      secretName: 'fanfold-checks',
      optional: true,
    });
  });

  it('grants listing of what is published, and never of Secrets', async () => {
    const root = await built({
      'templates/shop/more.yaml': yaml(bare('v1', 'Secret'), bare('v1', 'LimitRange'), bare('example.com/v1', 'Mouse')),
    });
    const rules = ofKind((await bootstrapCollector({ root, ...options })).objects, 'ClusterRole').rules.filter(
      ({ apiGroups }) => apiGroups,
    );
    const resources = Object.fromEntries(rules.map(({ apiGroups, resources }) => [apiGroups[0], resources]));
    expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(['list']));
    expect(resources['']).toEqual([
      'configmaps',
      'limitranges',
      'namespaces',
      'nodes',
      'persistentvolumeclaims',
      'serviceaccounts',
      'services',
    ]);
    expect(resources['example.com']).toEqual(['*']);
    expect(resources).toMatchObject({
      'argoproj.io': ['applications'],
      'kustomize.toolkit.fluxcd.io': ['kustomizations'],
    });
  });

  it("gives the collector in Argo CD's cluster one right, in one namespace", async () => {
    const hub = { ...options, cluster: undefined, from: 'argocd', argocdNamespace: 'gitops' };
    const { objects } = await bootstrapCollector({ root: makeFolder(smallFleet()), ...hub });
    expect(objects.flatMap((object) => Catalogue.builtIn().validate(object).problems)).toEqual([]);
    expect(objects.filter(({ rules }) => rules)).toMatchObject([
      { kind: 'Role', metadata: { namespace: 'gitops' }, rules: [{ resources: ['applications'], verbs: ['list'] }] },
    ]);
    const { containers } = ofKind(objects, 'CronJob').spec.jobTemplate.spec.template.spec;
    const [{ name }] = parse(ofKind(objects, 'ConfigMap').data.kubeconfig).contexts;
    expect(containers[0].args.join(' ')).toContain(`--from argocd --context ${name} --namespace gitops --push`);
  });

  it.each([
    ['6h', ['0-59/10 * * * *', '1-59/10 * * * *', '2-59/10 * * * *']],
    ['5m', ['0-59/2 * * * *', '1-59/2 * * * *', '0-59/2 * * * *']],
  ])('staggers the schedules within a heartbeat of %s', async (heartbeat, schedules) => {
    const root = await built({ 'fanfold.yaml': `collect: {heartbeat: ${heartbeat}}` });
    const results = await Promise.all(
      ['dev-1', 'eu-1', 'us-1'].map((name) => bootstrapCollector({ root, ...options, cluster: name })),
    );
    expect(results.map(({ objects }) => ofKind(objects, 'CronJob').spec.schedule)).toEqual(schedules);
  });

  it("gives the pod a kubeconfig with the Cluster's own context", async () => {
    const root = await built({ 'clusters/all.yaml': yaml(cluster('eu-1', {}, { context: 'admin@eu' })) });
    const { data } = ofKind((await bootstrapCollector({ root, ...options })).objects, 'ConfigMap');
    expect(parse(data.kubeconfig).contexts).toMatchObject([{ name: 'admin@eu' }]);
  });

  it('warns when there is no output or image yet, and needs a cluster', async () => {
    const root = makeFolder(smallFleet());
    expect((await bootstrapCollector({ root, ...options, image: undefined })).diagnostics).toHaveLength(2);
    await expect(bootstrapCollector({ root, ...options, cluster: undefined })).rejects.toThrow(
      'reports on that one alone',
    );
  });
});

describeWith(['git'], "the collector's git configuration", () => {
  it("answers git with the Secret's keys", async () => {
    const { data } = ofKind((await bootstrapCollector({ root: await built(), ...options })).objects, 'ConfigMap');
    const secret = makeFolder({ username: 'bot', password: 'a $b "c" \\n\n' });
    const folder = makeFolder({ gitconfig: data.gitconfig.replaceAll('/etc/fanfold-git', secret) });
    const env = { ...process.env, GIT_CONFIG_GLOBAL: join(folder, 'gitconfig') };
    const answer = execFileSync('git', ['credential', 'fill'], {
      cwd: folder,
      env,
      input: 'url=https://example.com\n',
      encoding: 'utf8',
    });
    expect(answer).toContain('username=bot\npassword=a $b "c" \\n\n');
  });
});
