import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { bin, fanfold } from '../../support/cli.js';
import { makeDumps, reportOf } from '../../support/dumps.js';
import { cluster, configMap, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { describeWith } from '../../support/tools.js';

const TOKEN = 'token-that-must-not-leak';
const servers = [];
afterEach(() => {
  vi.unstubAllEnvs();
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

const send = (response, code, body) =>
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
const refuse = (response, code, reason) =>
  send(response, code, {
    apiVersion: 'v1',
    kind: 'Status',
    status: 'Failure',
    code,
    reason,
    message: `${reason}: ${TOKEN}`,
  });

/** Answers as an API server that holds `objects`, with pages of two. */
const serving = (objects) => (url, response) => {
  if (url.pathname === '/version') return send(response, 200, { gitVersion: 'v1.34.1-eks-1' });
  if (url.pathname === '/apis')
    return send(response, 200, {
      groups: [{ versions: [{ groupVersion: 'apps/v1' }, { groupVersion: 'example.com/v1' }] }],
    });
  if (url.pathname === '/apis/example.com/v1')
    return send(response, 200, {
      resources: [
        { name: 'mice/status', kind: 'Mouse' },
        { name: 'mice', kind: 'Mouse', namespaced: true },
      ],
    });
  if (url.pathname.startsWith('/apis/absent')) return refuse(response, 404, 'NotFound');
  const plural = (kind) => (kind === 'Mouse' ? 'mice' : `${kind.toLowerCase()}s`);
  const all = objects.filter(({ kind }) => url.pathname.endsWith(`/${plural(kind)}`));
  const from = Number(url.searchParams.get('continue'));
  return send(response, 200, {
    items: all.slice(from, from + 2),
    metadata: from + 2 < all.length ? { continue: `${from + 2}` } : {},
  });
};

/** A built fleet with one loopback server for each handler, which is given the well-behaved one. */
async function fleetOf(handlers, more = {}) {
  const names = Object.keys(handlers);
  const root = makeFolder(
    smallFleet({
      'clusters/all.yaml': yaml(...names.map((name) => cluster(name, {}, { context: `to-${name}` }))),
      ...more,
    }),
  );
  await build({ root });
  const dumps = readFiles(makeDumps(root));
  const requests = [];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [],
    contexts: [],
    users: [{ name: 'u', user: { token: TOKEN } }],
  };
  for (const name of names.filter((each) => handlers[each])) {
    const usual = serving(JSON.parse(dumps[`${name}.json`]).items);
    const server = createServer((request, response) => {
      requests.push(`${request.method} ${request.url}`);
      handlers[name](new URL(request.url, 'http://127.0.0.1'), response, usual);
    }).listen(0, '127.0.0.1');
    servers.push(server);
    await once(server, 'listening');
    config.clusters.push({ name, cluster: { server: `http://127.0.0.1:${server.address().port}` } });
    config.contexts.push({ name: `to-${name}`, context: { cluster: name, user: 'u' } });
  }
  vi.stubEnv(
    'KUBECONFIG',
    join(makeFolder({ config: JSON.stringify({ ...config, 'current-context': config.contexts[0]?.name }) }), 'config'),
  );
  return { root, requests };
}
const well = (url, response, usual) => usual(url, response);

describeWith(['kubectl'], 'reading clusters', () => {
  it('pages through each kind, only reads, and never asks for Secrets', async () => {
    const objects = [
      ...['a', 'b', 'c', 'd', 'e'].map((name) => configMap(name)),
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } },
      { apiVersion: 'example.com/v1', kind: 'Mouse', metadata: { name: 'a' } },
      { apiVersion: 'absent.example.com/v1', kind: 'Cat', metadata: { name: 'a' } },
    ];
    const stored = `apiVersion: fanfold.dev/v1\nkind: ClusterReport\nmetadata: {name: a}\nobservedAt: "2020-01-01T00:00:00Z"\nreachable: true\nkinds: [v1/Secret, v1/Pod]\n`;
    const { root, requests } = await fleetOf(
      { a: well },
      { 'templates/shop/more.yaml': yaml(...objects), 'status/clusters/a.yaml': stored },
    );
    await collect({ root });
    const { facts, workloads } = reportOf(root, 'a');
    expect(facts).toMatchObject({ kubernetesVersion: '1.34', apis: ['example.com/v1'] });
    expect(Object.keys(facts.kinds)).toEqual(['example.com/v1']);
    expect(workloads.shop.objects).toMatchObject([
      { kind: 'Cat', sync: 'Missing' },
      { kind: 'Mouse', sync: 'Current', health: 'Progressing' },
    ]);
    expect(requests.filter((each) => !each.startsWith('GET ') || /secret/i.test(each))).toEqual([]);
    expect(
      ['configmaps', 'deployments', 'pods'].map((kind) => requests.filter((each) => each.includes(`/${kind}?`)).length),
    ).toEqual([3, 1, 1]);
  });

  it('records each bad cluster as such, reads the good one meanwhile, and shows no token', async () => {
    let isGoodRead;
    const { root } = await fleetOf({
      'a-slow': (_url, response) => response.on('close', () => (isGoodRead ??= false)),
      'b-refusing': (_url, response) => refuse(response, 401, 'Unauthorized'),
      'c-html': (_url, response) => response.end(`<html>${TOKEN}`),
      'd-garbled': (url, response, usual) =>
        url.pathname.endsWith('/services')
          ? send(response, 200, { items: [{ metadata: TOKEN }] })
          : usual(url, response),
      'e-endless': (url, response, usual) =>
        url.pathname.endsWith('/nodes')
          ? send(response, 200, { items: [], metadata: { continue: 'a' } })
          : usual(url, response),
      'f-unknown': undefined,
      'g-failing': (url, response, usual) =>
        url.pathname.endsWith('/services') ? refuse(response, 500, 'InternalError') : usual(url, response),
      'h-good': (url, response, usual) => {
        isGoodRead ??= true;
        usual(url, response);
      },
    });
    const { code, stdout, stderr } = await fanfold(root, ['collect', '--timeout', '8s', '--json']);
    expect([code, isGoodRead]).toEqual([0, true]);
    expect(JSON.parse(stdout).clusters.map(({ message, workloads }) => [workloads.shop.sync, message])).toEqual([
      ['Unknown', 'the server did not answer in time'],
      ['Unknown', 'the credentials were refused'],
      ['Unknown', "the answer is not a Kubernetes API's"],
      ['Unknown', 'a list holds something that is not of its kind'],
      ['Unknown', "the answer is not a Kubernetes API's"],
      ['Unknown', 'the kubeconfig has no such context'],
      ['Unknown', undefined],
      ['Current', undefined],
    ]);
    expect(stdout + stderr + JSON.stringify(readFiles(root))).not.toContain(TOKEN);
  });

  it('fails without kubectl, and blames no cluster for it', async () => {
    const { root } = await fleetOf({ a: well });
    vi.stubEnv('PATH', makeFolder());
    await expect(collect({ root })).rejects.toThrow('kubectl is not on the PATH');
    expect(Object.keys(readFiles(root)).filter((path) => path.startsWith('status/'))).toEqual([]);
  });

  it('watches through an outage, and on SIGTERM stops without recording the read that it cut short', async () => {
    let mood = 'down';
    const { root } = await fleetOf({
      a: (url, response, usual) => {
        if (mood === 'down') refuse(response, 503, 'ServiceUnavailable');
        else if (mood === 'up') usual(url, response);
        else child.kill('SIGTERM');
      },
    });
    const child = spawn(process.execPath, [bin, 'collect', '--watch', '--interval', '50ms'], { cwd: root });
    const ended = once(child, 'close');
    let stdout = '';
    child.stdout.on('data', (chunk) => {
      stdout += chunk;
      mood = stdout.includes('shop: Healthy on a') ? 'hanging' : 'up';
    });
    expect(await ended).toEqual([0, null]);
    expect(stdout).toMatch(/^a: unreachable\n.*shop: Healthy on a\n.*Stopped after \d+ rounds\.\n$/s);
    expect(reportOf(root, 'a').reachable).toBe(true);
  });
});
