import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { promote } from '../../../src/api/promote.js';
import { publish } from '../../../src/api/publish.js';
import { makeDumps, minute, reportOf } from '../../support/dumps.js';
import { cluster, configMap, deployment, ours, placement, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRemote } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';
import {
  application,
  applied,
  contents,
  failing,
  PASSWORD,
  syncing,
  twoReleases,
  UNKNOWN_COMMIT,
} from '../../support/witnesses.js';

// The states that a real Argo CD cannot be made to hold still in. `test/e2e/argocd/from-argocd.ts` uses a real one.

const { plain, keyed, hooked, shrinking } = contents;
const paused = (name) => ({ ...deployment(name), spec: { ...deployment(name).spec, paused: true } });
const custom = (apiVersion, kind) => () => [{ apiVersion, kind, metadata: { name: 'web' }, spec: {} }];
const [mouse, certificate] = [custom('example.com/v1', 'Mouse'), custom('cert-manager.io/v1', 'Certificate')];
const kept = { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } };
const keeping = (tag) => [...hooked(1), ...(tag === 1 ? [{ ...mouse()[0], metadata: { name: 'old', ...kept } }] : [])];

const resourceOf = ({ status }, kind) => status.resources.find((each) => each.kind === kind);
const health = (state) => (each) => Object.assign(each.status.health, { status: state });
const differs = (each) => {
  each.status.sync.status = resourceOf(each, 'Deployment').status = 'OutOfSync';
};
const atOld = (each, { old }) => applied(each, old);
const withOld = ({ status }) => {
  status.sync.status = 'OutOfSync';
  status.resources.push({
    kind: 'ConfigMap',
    namespace: 'shop',
    name: 'old',
    status: 'OutOfSync',
    requiresPruning: true,
  });
};
const condition = (type, message) => (each) => Object.assign(each.status, { conditions: [{ type, message }] });
const mended = ({ status: { operationState } }, { now }) => {
  operationState.operation.sync.resources = [{ kind: 'Deployment', name: 'web' }];
  operationState.syncResult.revision = now;
};
const neverSynced = (each) => Object.assign(each.status, { history: undefined, operationState: undefined });
const failsOn =
  (culprit) =>
  (each, { now }) =>
    failing(each, now, culprit);
const failsOnWeb = (message) => failsOn({ group: 'apps', kind: 'Deployment', name: 'web', message });
const failsOnHook = failsOn({ group: 'batch', kind: 'Job', name: 'check', message: 'backoff limit' });
const objectHealth = (each) => delete each.status.resourceHealthSource;
const records = ({ spec, status }) => [
  spec,
  status.sync.comparedTo,
  status.history[0],
  status.operationState.syncResult,
];
const wholeCluster = (each) => {
  for (const { source } of records(each)) source.path = source.path.replace(/\/[^/]*$/, '');
};
const secondSource = (each) => {
  for (const record of records(each))
    Object.assign(record, { sources: [{ chart: 'other' }, record.source], source: undefined });
  for (const record of [each.status.sync, ...records(each).slice(2)])
    Object.assign(record, { revisions: ['1.0.0', record.revision], revision: undefined });
};
const sentTo = (destination) => (each) => {
  each.spec.destination = each.status.sync.comparedTo.destination = destination;
};

/** The content, the edits to its Application, the state that is expected, and the message. */
const CASES = {
  'applied, and compared with an unrelated commit since': [hooked, [], 'Current Healthy'],
  progressing: [plain, [health('Progressing')], 'Current Progressing', /Application is Progressing/],
  degraded: [plain, [health('Degraded')], 'Current Degraded', /Application is Degraded/],
  'a health that is new to us': [plain, [health('toString')], 'Current Unknown', /is Unknown/],
  'Synced and Healthy at the release before': [
    plain,
    [atOld, (each, { old }) => Object.assign(each.status.sync, { revision: old })],
    'Behind Healthy',
    /not yet applied/,
  ],
  'compared, but not applied': [plain, [atOld, differs], 'Behind Healthy', /not yet applied/],
  'called Synced, but not applied': [plain, [atOld], 'Behind Healthy', /says Synced, but has not applied/],
  'applied, but not compared again': [
    plain,
    [differs, ({ status }) => Object.assign(status.history[0], { deployedAt: status.reconciledAt })],
    'Behind Healthy',
    /not yet applied/,
  ],
  'changed after it was applied': [plain, [differs], 'Drifted Healthy', /now finds it OutOfSync/],
  'synced by hand only': [plain, [atOld, differs, (each) => delete each.spec.syncPolicy], 'Behind Healthy', /by hand/],
  'applied by self-healing': [plain, [atOld, mended], 'Current Healthy'],
  'applied by self-healing, which skips hooks': [hooked, [atOld, mended], 'Behind Healthy', /without its hooks/],
  'healed after it was applied whole': [hooked, [mended], 'Current Healthy'],
  'a hook is running': [hooked, [atOld, syncing], 'Behind Healthy', /still syncing/],
  'a hook has failed': [hooked, [atOld, failsOnHook], 'Current Degraded', /Job shop\/check: backoff limit/],
  'a hook has failed before anything was applied': [
    hooked,
    [atOld, differs, failsOnHook],
    'Behind Degraded',
    /backoff/,
  ],
  'a hook of a reverted release has failed': [
    hooked,
    [
      failsOnHook,
      ({ status }, { old }) => Object.assign(status.operationState, { phase: 'Failed', syncResult: { revision: old } }),
    ],
    'Current Healthy',
  ],
  'a dry run': [
    hooked,
    [
      atOld,
      ({ status }, { now }) =>
        Object.assign(status.operationState, { operation: { sync: { dryRun: true } }, syncResult: { revision: now } }),
    ],
    'Behind Healthy',
    /has not applied/,
  ],
  'local files': [
    plain,
    [({ status }) => Object.assign(status.operationState.operation.sync, { manifests: ['{}'] })],
    'Unknown Unknown',
    /local files/,
  ],
  refused: [
    plain,
    [atOld, differs, failsOnWeb('error when patching "/dev/shm/123": bad')],
    'Behind Healthy',
    /shop\/web: bad$/,
  ],
  'refused, with no object named': [
    plain,
    [atOld, differs, failsOn({ message: 'bad' })],
    'Behind Healthy',
    /reason: bad$/,
  ],
  'refused, quoting a patch': [
    plain,
    [atOld, differs, failsOnWeb(`error when applying patch:\n{"env":[{"value":"${PASSWORD}"}]}\nto: web: denied`)],
    'Behind Healthy',
    /patch: \{…\} to: web: denied$/,
  ],
  "refused, quoting a Secret's value": [
    keyed,
    [atOld, differs, failsOnWeb(`no ${PASSWORD}-2 or ${btoa(`${PASSWORD}-2`)}`)],
    'Behind Healthy',
    /no \*\*\* or \*\*\*$/,
  ],
  'refused a Secret': [
    keyed,
    [atOld, failsOn({ kind: 'Secret', name: 'key', message: PASSWORD })],
    'Behind Healthy',
    /left out/,
  ],
  'refused, quoting a patch that is cut short': [
    plain,
    [atOld, failsOnWeb(`{"a":{},"b":"${PASSWORD}`)],
    'Behind Healthy',
    /web: \{…\}$/,
  ],
  'refused at great length': [plain, [atOld, failsOnWeb('{'.repeat(200_000))], 'Behind Healthy', /web: \{…\}$/],
  'a removal that is not synced': [shrinking, [atOld, withOld], 'Behind Healthy', /yet to delete ConfigMap old/],
  'a removal that a sync did not prune': [shrinking, [withOld], 'Behind Healthy', /yet to delete ConfigMap old/],
  'a removal of a kept object, which starts no sync': [
    keeping,
    [atOld, withOld, ({ status }) => Object.assign(status.sync, { status: 'Synced' })],
    'Current Healthy',
  ],
  'an object that it leaves out': [
    keyed,
    [({ status }) => status.resources.pop()],
    'Missing Healthy',
    /leaves out a part/,
  ],
  'adopted without a sync': [plain, [neverSynced], 'Current Healthy'],
  'adopted without running its hook': [hooked, [neverSynced], 'Current Healthy', /hooks were not confirmed/],
  'adopted with a server-side diff': [
    plain,
    [
      neverSynced,
      (each) =>
        Object.assign(each.metadata, { annotations: { 'argocd.argoproj.io/compare-options': 'ServerSideDiff=true' } }),
    ],
    'Unknown Healthy',
    /records no sync/,
  ],
  'a ComparisonError': [
    plain,
    [condition('ComparisonError', 'https://u:hunter2@example.com: no')],
    'Unknown Unknown',
    /compare: https:..\*\*\*@/,
  ],
  'a ComparisonError beside a Secret': [
    keyed,
    [condition('ComparisonError', `line 3: ${PASSWORD}`)],
    'Unknown Unknown',
    /left out/,
  ],
  'not refreshed': [
    plain,
    [({ status }) => Object.assign(status, { reconciledAt: minute(-16).toISOString() })],
    'Unknown Unknown',
    /more than 15m/,
  ],
  'no status': [plain, [(each) => delete each.status], 'Unknown Unknown', /has not compared/],
  'a status of the wrong shape': [
    plain,
    [(each) => Object.assign(each, { status: { sync: [], resources: [null] } })],
    'Unknown Unknown',
    /has not compared/,
  ],
  'being deleted': [
    plain,
    [(each) => Object.assign(each.metadata, { deletionTimestamp: 'now' })],
    'Unknown Unknown',
    /deleting/,
  ],
  'a commit that nobody has': [
    plain,
    [({ status }) => Object.assign(status.sync, { revision: UNKNOWN_COMMIT })],
    'Unknown Unknown',
    /not in this clone/,
  ],
  'a revision that is an option': [
    plain,
    [({ status }) => Object.assign(status.sync, { revision: '--help' })],
    'Unknown Unknown',
    /not in this clone/,
  ],
  missing: [
    plain,
    [(each) => Object.assign(each.spec.source, { path: 'elsewhere' })],
    'Unknown Unknown',
    /has no Application/,
  ],
  duplicated: [
    plain,
    [(each, _, all) => all.push({ ...each, metadata: { name: 'twin' } })],
    'Unknown Unknown',
    /more than once.*twin/,
  ],
  'sent to another cluster': [plain, [sentTo({ name: 'c0' })], 'Unknown Unknown', /destination is not this cluster/],
  'sent to an address, unlike the rest': [
    plain,
    [sentTo({ server: 'https://a' })],
    'Unknown Unknown',
    /destination is not/,
  ],
  'sent to an address, like the rest': [
    plain,
    [(_, __, all) => all.forEach(sentTo({ server: 'https://b' }))],
    'Current Healthy',
  ],
  'not compared since its destination changed': [
    plain,
    [({ status }) => Object.assign(status.sync.comparedTo, { destination: { name: 'c0' } })],
    'Unknown Unknown',
    /has not compared/,
  ],
  'one of several sources': [hooked, [secondSource], 'Current Healthy'],
  'one of several sources, not applied': [hooked, [atOld, secondSource], 'Behind Healthy', /has not applied/],
  "the cluster's whole folder": [hooked, [wholeCluster], 'Current Healthy'],
  'a fault that may be that of another workload': [
    plain,
    [wholeCluster, health('Degraded')],
    'Current Unknown',
    /more than this workload/,
  ],
  'a fault that is that of another workload': [
    plain,
    [wholeCluster, health('Degraded'), objectHealth],
    'Current Healthy',
  ],
  'a refusal that is that of another workload': [
    plain,
    [wholeCluster, failsOn({ kind: 'Service', name: 'other' })],
    'Current Healthy',
  ],
  "an object's own health": [
    plain,
    [
      health('Degraded'),
      objectHealth,
      (each) => Object.assign(resourceOf(each, 'Deployment'), { health: { status: 'Degraded', message: 'late' } }),
    ],
    'Current Degraded',
    /Degraded: Deployment shop\/web: late/,
  ],
  'paused as rendered': [() => [paused('web')], [health('Suspended')], 'Current Suspended as rendered', /Suspended/],
  'paused, beside one that may be paused by hand': [
    () => [paused('web'), deployment('other')],
    [health('Suspended')],
    'Current Suspended',
    /Suspended/,
  ],
  'paused by hand': [plain, [health('Suspended')], 'Current Suspended', /Suspended/],
  'a custom kind': [mouse, [], 'Current Healthy', /may have no health check for Mouse/],
  'a kind that we can judge, and Argo CD did not': [
    certificate,
    [objectHealth],
    'Current Unknown',
    /no health check for Certificate/,
  ],
};

describeWith(['git', 'kubectl'], 'collect --from argocd', () => {
  let server, answer;
  const requests = [];
  const serve = (items) => {
    answer = [200, { items }];
  };
  const run = (root, minutes, more = {}) => collect({ root, from: 'argocd', now: minute(minutes), ...more });
  const bothOf = (fleet, name, unit, time = minute(0)) =>
    [unit, '_namespaces'].map((each) => application(fleet, name, each, time));

  let kubeconfig;
  beforeAll(async () => {
    server = createServer((request, response) => {
      requests.push(`${request.method} ${request.url}`);
      response.writeHead(answer[0], { 'content-type': 'application/json' }).end(JSON.stringify(answer[1]));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const clusters = [{ name: 'hub', cluster: { server: `http://127.0.0.1:${server.address().port}` } }];
    const config = { clusters, contexts: [{ name: 'hub', context: { cluster: 'hub' } }], 'current-context': 'hub' };
    kubeconfig = join(makeFolder({ config: JSON.stringify(config) }), 'config');
    vi.stubEnv('KUBECONFIG', kubeconfig);
  });
  beforeEach(() => void vi.stubEnv('KUBECONFIG', kubeconfig));
  afterAll(() => void server?.close().closeAllConnections());

  describe('an Application that is', () => {
    const titles = Object.keys(CASES);
    const clusterOf = (title) => `c${titles.indexOf(title)}`;
    let fleet;

    beforeAll(async () => {
      fleet = await twoReleases(Object.fromEntries(titles.map((title) => [clusterOf(title), CASES[title][0]])));
      const applications = titles.flatMap((title) => {
        const all = bothOf(fleet, clusterOf(title), fleet.unitOn(clusterOf(title)));
        for (const edit of CASES[title][1]) edit(all[0], fleet.commits, all);
        return all;
      });
      serve(applications);
      await run(fleet.root, 0);
    });

    it.each(titles)('%s', (title) => {
      const [, , state, message] = CASES[title];
      const [entry] = Object.values(reportOf(fleet.root, clusterOf(title)).workloads);
      const said = [...entry.objects.flatMap((each) => each.message ?? []), ...(entry.unconfirmed ?? [])];
      expect([`${entry.sync} ${entry.health}${entry.suspendedAsRendered ? ' as rendered' : ''}`, said[0]]).toEqual([
        state,
        message && expect.stringMatching(message),
      ]);
    });

    it('is read with one request, and leaves no secret in a report', () => {
      expect(requests).toEqual(['GET /apis/argoproj.io/v1alpha1/namespaces/argocd/applications?limit=500']);
      expect(JSON.stringify(readFiles(join(fleet.root, 'status')))).not.toMatch(/hunter2|correct-horse/);
    });
  });

  describe('with two clusters', () => {
    let fleet;
    const all = (time = minute(0)) => ['a', 'b'].flatMap((name) => bothOf(fleet, name, 'shop-0', time));
    const states = ({ clusters }) => clusters.map(({ message, workloads }) => message ?? workloads['shop-0'].health);
    const fresh = async (more = {}) => {
      fleet = await twoReleases({ a: plain, b: plain }, more);
      return fleet.root;
    };

    it('writes nothing for an unrelated commit, and honours --cluster', async () => {
      const root = await fresh();
      serve(all());
      expect((await run(root, 0, { clusters: ['b'], commit: true })).changes).toEqual(['shop-0: Healthy on b']);
      fleet.commits.later = git(root, 'rev-parse', 'HEAD');
      serve(all(minute(3)));
      expect((await run(root, 3, { clusters: ['b'], commit: true })).files).toEqual([]);
    });

    it('gives Unknown with the cause when Argo CD, or its way to a cluster, is down', async () => {
      const root = await fresh();
      const lost = condition('ComparisonError', 'Failed to load live state: dial tcp 10.0.0.1:443: i/o timeout');
      serve(all().map((each) => (each.spec.destination.name === 'a' && lost(each), each)));
      expect(states(await run(root, 0))).toEqual([
        expect.stringMatching(/cannot read the cluster: i.o timeout/),
        'Healthy',
      ]);

      serve(all());
      expect(states(await run(root, 16))).toEqual(
        Array(2).fill(expect.stringContaining('not refreshed it for more than 15m')),
      );
      expect(states(await run(root, 16, { staleAfterMs: 3_600_000 }))).toEqual(['Healthy', 'Healthy']);

      for (const [reply, cause] of [
        [
          [403, { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'Forbidden', code: 403 }],
          'is forbidden',
        ],
        [[200, { items: [configMap('a')] }], 'not of its kind'],
      ]) {
        answer = reply;
        const result = await run(root, 17);
        expect([states(result), result.diagnostics.length]).toEqual([Array(2).fill(expect.stringContaining(cause)), 1]);
        expect(reportOf(root, 'a')).toMatchObject({ reachable: false, workloads: { 'shop-0': { health: 'Unknown' } } });
      }
      expect(states(await run(root, 18, { context: 'other' }))[0]).toContain('no such context');
    });

    it("dates a report at Argo CD's last sign of life, so that no soak passes while it is stopped", async () => {
      const root = await fresh();
      const then = new Date(Math.floor(Date.now() / 1000) * 1000 - 300_000);
      serve(all(then));
      await run(root, 0, { now: undefined });
      expect(new Date(reportOf(root, 'a').observedAt)).toEqual(then);
    });

    it('keeps what an ordinary collector recorded: facts, statuses, and the report of a cluster that is not its own', async () => {
      const singleton = placement('one', { clusters: { names: ['a'] }, wantSingletonReportedState: true });
      const root = await fresh({ 'policies/all.yaml': yaml(singleton) });
      const node = {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'n', labels: { 'kubernetes.io/arch': 'arm64' } },
      };
      await collect({ root, fromDir: makeDumps(root, (objects) => [...objects, node]), now: minute(0) });
      serve(bothOf(fleet, 'a', 'shop-0'));
      expect((await run(root, 1)).files).toEqual(['status/clusters/a.yaml']);
      expect(reportOf(root, 'a')).toMatchObject({
        from: 'argocd',
        facts: { labels: { 'kubernetes.io/arch': 'arm64' } },
        workloads: {
          'shop-0': {
            objects: [{ status: { readyReplicas: 1 } }],
            unconfirmed: [expect.stringContaining('not renewed')],
          },
        },
      });
    });

    it('opens no wave for a change to a Namespace until its Application has applied it', async () => {
      const waves = [{ name: 'first', clusters: { names: ['a'] } }];
      const root = await fresh();
      const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { a: 'b' } } };
      writeFiles(root, {
        'policies/waves.yaml': yaml(ours('RolloutPolicy', 'careful', { workloads: {}, waves })),
        'templates/shop-0/namespace.yaml': yaml(namespace),
      });
      await build({ root });
      fleet.commits.later = commit(root);
      const openedAfter = async (applications) => {
        serve(applications);
        await run(root, 1);
        return (await promote({ root, now: minute(1) })).promotion.opened.length;
      };
      expect(await openedAfter(all())).toBe(0);
      expect(await openedAfter(all().filter(({ spec }) => !spec.source.path.endsWith('_namespaces')))).toBe(0);
      fleet.commits.now = fleet.commits.later;
      expect(await openedAfter(all())).toBe(1);
    });
  });

  it.each([
    ['in a subfolder', 'fleet/', {}, 'main', 'fleet/rendered/'],
    ['on a branch of its own', '', { output: { branch: 'deploy' }, collect: { branch: 'status' } }, 'deploy', ''],
  ])('fetches into a shallow clone the commits of an output %s', async (_title, prefix, settings, branch, folder) => {
    const files = smallFleet({ 'fanfold.yaml': yaml(settings), 'clusters/all.yaml': yaml(cluster('a')) });
    const remote = makeRemote(Object.fromEntries(Object.entries(files).map(([path, text]) => [prefix + path, text])));
    const person = clone(remote);
    const workloads = (tag) =>
      Object.fromEntries(
        ['late', 'prompt'].map((name) => [
          `${prefix}templates/${name}/all.yaml`,
          yaml(configMap(name, { tag: `${tag}` }, { namespace: 'default' })),
        ]),
      );
    const release = async (changes, more = {}) => {
      commit(person, changes);
      git(person, 'push');
      await publish({ root: join(person, prefix), push: true, ...more });
      return git(remote, 'rev-parse', branch);
    };
    const old = await release(workloads(1), { init: branch !== 'main' });
    const now = await release(workloads(2));
    const synced = clone(remote, `--branch=${branch}`);
    const later = commit(synced);
    git(synced, 'push');
    const output = Object.entries(readFiles(join(synced, folder, 'a')));
    const root = makeFolder(Object.fromEntries(output.map(([path, text]) => [`rendered/a/${path}`, text])));
    // The remote lacks the last of these commits, which must not keep the others from being fetched.
    const applications = Object.entries({ late: old, prompt: now, shop: UNKNOWN_COMMIT }).map(([unit, now]) =>
      application({ root, commits: { now, later } }, 'a', unit, minute(0)),
    );
    serve(JSON.parse(JSON.stringify(applications).replaceAll('rendered/', folder)));
    const collector = join(clone(remote, '--depth=1'), prefix);
    expect(await run(collector, 0, { push: true })).toMatchObject({
      pushed: true,
      clusters: [{ workloads: { late: { sync: 'Behind' }, prompt: { sync: 'Current' } } }],
    });
    expect(git(collector, 'cat-file', '-t', now)).toBe('commit');
  });

  it('refuses options that do not go together, and a fleet outside git', async () => {
    const root = makeFolder(smallFleet());
    await build({ root });
    await expect(run(root, 0)).rejects.toThrow('not in a git work tree');
    await expect(run(root, 0, { fromDir: root })).rejects.toThrow('from the clusters, from dumps or from argocd');
    await expect(collect({ root, context: 'hub' })).rejects.toThrow('describe an Argo CD');
  });
});
