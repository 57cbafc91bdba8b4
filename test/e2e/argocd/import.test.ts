import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { argoTools, eventually, startArgoCd } from '../../support/argocd.js';
import { argoRepository, builders, FACTS } from '../../support/argocd-repository.js';
import { bin } from '../../support/cli.js';
import { configMap, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';
import { commit, git, makeRemote, makeRepository, pushChange } from '../../support/git.js';
import { syncedFleet } from '../../support/synced-fleet.js';
import { describeWith } from '../../support/tools.js';

const CLUSTERS = Object.keys(FACTS);
const KINDS = 'namespaces,deployments,replicasets,pods,services,configmaps';

describeWith([...argoTools, 'helm'], 'a repository that a real Argo CD syncs', () => {
  let argo;
  beforeAll(async () => {
    argo = await startArgoCd(CLUSTERS);
  });
  afterAll(() => argo?.stop());

  const liveObjects = async () => {
    const lists = await Promise.all(
      CLUSTERS.map((name) => argo.clusters.kubectl(name, ['get', KINDS, '--all-namespaces', '--output=json'])),
    );
    return lists.flatMap((list, index) =>
      JSON.parse(list).items.map((object) => ({ cluster: CLUSTERS[index], ...object })),
    );
  };
  const essence = ({ cluster, kind, metadata: { namespace, name, uid, deletionTimestamp }, spec, data }) => [
    `${cluster} ${kind} ${namespace}/${name}`,
    { uid, deletionTimestamp, spec, data },
  ];
  const trackerOf = ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/tracking-id']?.split(':')[0];
  const settled = (isAwaited, count) =>
    eventually(async () => {
      const applications = (await argo.applications()).filter(isAwaited);
      const states = applications.map(({ metadata, status, operation }) => [
        metadata.name,
        status?.sync?.status,
        status?.health?.status,
        operation,
        status?.conditions,
      ]);
      expect(states).toEqual(
        applications.map(({ metadata }) => [metadata.name, 'Synced', 'Healthy', undefined, undefined]),
      );
      expect(applications).toHaveLength(count);
      return applications.map(({ metadata }) => metadata.name);
    });

  it('is imported and handed over by the written steps, with nothing made anew', { timeout: 400_000 }, async () => {
    for (const [name, [labels, annotations]] of Object.entries(FACTS))
      await argo.patch(CLUSTERS[0], `/api/v1/namespaces/argocd/secrets/cluster-${name}`, {
        metadata: { labels, annotations },
      });
    const remote = makeRemote();
    const url = argo.serve(remote);
    const jsonnet = (value) => ({ 'jsonnet/main.jsonnet': JSON.stringify(configMap('jsonnet', { value })) });
    const files = {
      ...argoRepository(url),
      ...jsonnet('1'),
      'argocd/jsonnet.yaml': yaml(
        builders(url).application('jsonnet', {
          source: { path: 'jsonnet' },
          to: { name: 'prod-1' },
          namespace: 'other',
        }),
      ),
    };
    const old = makeRepository(files);
    git(old, 'push', remote, 'main');
    await argo.kubectl(['apply', '-f', '-'], files['root.yaml']);
    const made = await settled(() => true, 11);
    const before = await liveObjects();

    const secrets = await argo.kubectl([
      'get',
      'secrets',
      '--selector=argocd.argoproj.io/secret-type=cluster',
      '--output=yaml',
    ]);
    const clusters = join(makeFolder({ 'clusters.yaml': secrets }), 'clusters.yaml');
    const root = makeRepository();
    const { code, stdout } = await argo.fanfold(root, ['import', 'argocd', old, `--clusters=${clusters}`, '--json']);
    const result = JSON.parse(stdout);
    expect([code, result.skipped.map(({ file }) => file)]).toEqual([4, ['argocd/jsonnet.yaml']]);
    expect(result.clusters.flatMap(({ differences }) => differences)).toEqual([]);

    const fleet = syncedFleet(argo, root);
    const steps = readFileSync(join(root, 'HANDOVER.md'), 'utf8');
    const named = [...steps.matchAll(/^let_go application\.\S+ (\S+)/gm)].map(([, name]) => name);
    expect(named.sort()).toEqual(made.filter((name) => name !== 'jsonnet').sort());
    const blocks = [...steps.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
    // The remote has another address for Argo CD than for the person who pushes to it.
    const prelude = `fanfold() { '${process.execPath}' '${bin}' "$@" --repo=${fleet.url}; }
      kubectl() { command kubectl --context=${CLUSTERS[0]} --cache-dir='${makeFolder()}' "$@"; }\n`;
    git(root, 'config', 'user.name', 'Person');
    git(root, 'config', 'user.email', 'person@example.com');
    const run = (block) => {
      const [program, ...args] = [...argo.clusters.enter, 'sh', '-ec', `cd '${root}'\n${prelude}${block}`];
      return promisify(execFile)(program, args, { env: { ...process.env, KUBECONFIG: argo.clusters.kubeconfig } });
    };
    await expect(run(blocks[1].replace(/^let_go applicationset.*\n/gm, ''))).rejects.toThrow(
      'An ApplicationSet still owns',
    );
    for (const block of blocks) await run(block);

    // Each cluster has a root and its Namespaces.
    const successors = await settled(({ spec }) => spec.source?.repoURL === fleet.url, 13);
    expect((await argo.applications()).map(({ metadata }) => metadata.name).sort()).toEqual(
      [...successors, 'jsonnet'].sort(),
    );
    const after = await liveObjects();
    expect(Object.fromEntries(after.map(essence))).toEqual(Object.fromEntries(before.map(essence)));
    const owned = after.filter((object) => trackerOf(object) && object.kind !== 'ReplicaSet');
    expect(owned.filter((object) => !successors.includes(trackerOf(object))).map(trackerOf)).toEqual(['jsonnet']);

    // What was skipped still syncs, and the fleet can take away a field that the old Application applied.
    pushChange(remote, jsonnet('2'));
    commit(root, { 'templates/shop/shop.yaml': files['shop/shop.yaml'].replace('  b: "2"\n', '') });
    await fleet.publish();
    await argo.refresh(({ metadata }) => metadata.name === 'jsonnet');
    await eventually(async () => {
      expect((await argo.get('prod-1', '/api/v1/namespaces/other/configmaps/jsonnet')).data).toEqual({ value: '2' });
      expect((await argo.get('prod-1', '/api/v1/namespaces/shop/configmaps/shop')).data).toEqual({ a: '1' });
    });
  });
});
