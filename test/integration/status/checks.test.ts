import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { collect, watch } from '../../../src/api/collect.js';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { readCredentials } from '../../../src/status/checks/credentials.js';
import { built, errorsOf } from '../../support/builds.js';
import { freePorts } from '../../support/cluster.js';
import { makeDumps, minute, ofKind, reportOf } from '../../support/dumps.js';
import { cluster, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { check, startPrometheus } from '../../support/prometheus.js';
import { drive, inEnv, policy, release } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';

const inDev = (checks, more = {}) => policy(more, [{ name: 'dev', clusters: inEnv('dev'), soak: '10m', checks }]);
const resultsOf = ({ root }, name = 'dev-1') => reportOf(root, name).workloads.shop.checks;
const verdictsOf = (fleet, name = undefined) =>
  Object.fromEntries(resultsOf(fleet, name).map(({ name, outcome, message = '' }) => [name, `${outcome} ${message}`]));
const starting = (objects) => {
  ofKind(objects, 'Deployment').status.availableReplicas = 0;
};

describe('a build', () => {
  const URL = 'http://127.0.0.1:9090';
  const withUrl = (url) => [check('errors', url, 'up')];
  const withPass = (pass) => [check('errors', URL, 'up', pass)];

  it.each([
    ['two of one name', [...withUrl(URL), ...withUrl(URL)], 'name:', 'wave dev has two checks named errors'],
    ['a blank name', [check(' ', URL, 'up')], 'name:', 'cannot name a check'],
    ['a missing property', withUrl('${{ cluster.properties.metrics }}'), 'url:', 'not set (on cluster dev-1)'],
    ['a missing label', [check('a', URL, 'up{team="${{ workload.labels.team }}"}')], 'query:', 'team is not set'],
    ['an unknown variable', [check('a', URL, '${{ value }}')], 'query:', 'unknown variable "value"'],
    ['an empty query', [check('a', URL, ' ')], 'query:', 'the query is empty'],
    ['a url that is no text', withUrl('${{ cluster.labels }}'), 'url:', 'the url is a map'],
    ['a url without a scheme', withUrl('localhost:9090'), 'url:', 'not an http or https address'],
    ['another scheme', withUrl('ftp://${{ cluster.name }}'), 'url:', 'not an http or https address'],
    ['a password', withUrl('https://me:hunter2@localhost'), 'url:', 'holds a user name or a password'],
    ['a token', withUrl('https://localhost/?token=hunter2'), 'url:', 'could hold a credential'],
    ["the API's path", withUrl(`${URL}/api/v1/query`), 'url:', "API's own path"],
    ['a pass that is not CEL', withPass('value <'), 'pass:', 'not valid CEL'],
    ['a pass over another variable', withPass('result < 1'), 'pass:', 'unknown variable "result"'],
    ['a pass that is a number', withPass('value * 2'), 'pass:', 'gives a number, not true or false'],
    ['a pass that compares with text', withPass('value < "1"'), 'pass:', 'mixes types'],
  ])('refuses %s', async (_title, checks, field, cause) => {
    const files = smallFleet(inDev(checks));
    const errors = await errorsOf(makeFolder(files));
    const line = files['policies/rollout.yaml'].split('\n').findLastIndex((each) => each.includes(field)) + 1;
    expect(errors).toEqual([expect.stringContaining(cause)]);
    expect(errors[0]).toMatch(new RegExp(`^policies/rollout.yaml:${line}: .+ \\| .+`));
    expect(errors[0]).not.toContain('hunter2');
  });

  it('asks nothing of a cluster that an earlier wave has taken', async () => {
    const properties = { metrics: URL };
    const { result } = await built({
      'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }), cluster('eu-1', {}, { properties })),
      ...policy({}, [
        { name: 'dev', clusters: inEnv('dev') },
        { name: 'all', checks: withUrl('${{ cluster.properties.metrics }}') },
      ]),
    });
    expect(result).toMatchObject({ outcome: 'written', diagnostics: [] });
  });
});

describeWith(['prometheus'], 'against Prometheus', () => {
  let prometheus, url;
  beforeAll(async () => {
    prometheus = await startPrometheus();
    url = `http://${prometheus.address}`;
  });
  afterAll(() => prometheus?.stop());

  const MINUTES = `(vector(time()) - ${minute(0).getTime() / 1000}) / 60`;
  /** A value that is 0 before minute `bad`, then rises from 1, is absent from minute `quiet`, and 0 from `healed`. */
  const story = (bad, quiet = 999, healed = 999) =>
    `(${MINUTES} < ${bad}) * 0 or (${MINUTES} < ${quiet}) - ${bad - 1} or (${MINUTES} >= ${healed}) * 0`;

  it('judges each kind of answer by itself', async () => {
    const pods = (...values) =>
      values.map((value, index) => `label_replace(vector(${value}), "pod", "p${index}", "", "")`).join(' or ');
    const [closed] = await freePorts(1);
    const cases = {
      vector: ['passed ', 'vector(0.005)'],
      scalar: ['passed ', '0.005'],
      tiny: ['passed ', '1e-30'],
      zero: ['passed ', 'vector(0)', 'value == 0'],
      whole: ['passed ', 'vector(0.5)', 'value < 1 && value != 0'],
      listed: ['passed ', 'vector(1)', 'value in [0, 1] // a comment'],
      all: ['passed ', pods(0, 0.001)],
      own: ['passed ', 'vector(${{ size(cluster.name + workload.name) }})', 'value == 9'],
      time: ['passed ', MINUTES, 'value == 7'],
      high: ['failed value < 0.01 is false at 0.5', '0.5'],
      notZero: ['failed value == 0 is false at 0.5', '0.5', 'value == 0'],
      percent: ['failed value / 100 < 0.01 is false at 5', '5', 'value / 100 < 0.01'],
      some: ['failed value < 0.01 is false at 2 for {pod="p2"}, and in 1 other series', pods(0, 'NaN', 2, 3)],
      empty: ['unknown the query gives no data', 'no_such_metric'],
      nan: ['unknown the value is not finite: NaN for {pod="p1"}', pods(0, '0/0'), '!(value > 1)'],
      infinite: ['unknown the value is not finite: -Infinity', '-1/0'],
      matrix: ['unknown the query gives a matrix, and must give an instant vector or a scalar', 'vector(0)[5m:1m]'],
      string: ['unknown the query gives a string, and must give an instant vector or a scalar', '"0"'],
      syntax: [expect.stringMatching(/^unknown Prometheus answered 400: .*parse error/), 'sum('],
      path: ['unknown Prometheus answered 404', '0', undefined, `${url}/nowhere`],
      down: ['unknown Prometheus cannot be reached: ECONNREFUSED', '0', undefined, `http://127.0.0.1:${closed}`],
    };
    const all = Object.entries(cases);
    const fleet = await drive(inDev(all.map(([name, [, query, pass, at = url]]) => check(name, at, query, pass))));
    const { clusters, diagnostics } = await fleet.collect(7);
    expect(verdictsOf(fleet)).toEqual(Object.fromEntries(all.map(([name, [verdict]]) => [name, verdict])));
    expect(clusters[0].workloads.shop.checks).toMatchObject({ vector: 'passed', high: 'failed', empty: 'unknown' });
    expect(diagnostics.map(({ message }) => message)).toContain(
      'check high of shop failed: value < 0.01 is false at 0.5 (on cluster dev-1)',
    );
    expect(resultsOf(fleet, 'eu-1')).toBeUndefined();
  });

  it('counts the soak from the first pass, and writes a report when it ends', async () => {
    const fleet = await drive(inDev([check('errors', url, `(${MINUTES} >= 5) / 10000`)]));
    await fleet.build(release('2'));
    expect((await fleet.collect(0)).changes).toContain('shop: check errors has no answer on dev-1');
    expect((await fleet.promote(1)).text).toContain('check errors has no answer: the query gives no data');
    expect((await fleet.collect(5)).changes).toEqual(['shop: check errors passed on dev-1']);
    expect((await fleet.collect(14)).files).toEqual([]);
    expect((await fleet.promote(14)).opened).toEqual([]);
    expect((await fleet.collect(15)).changes).toEqual(['dev-1: soak complete']);
    expect((await fleet.promote(15)).opened).toEqual(['rest']);

    await fleet.build(release('3'));
    await fleet.collect(16);
    expect(resultsOf(fleet)).toMatchObject([{ outcome: 'passed', since: '2026-01-01T00:16:00Z' }]);
    await fleet.build(inDev([check('errors', url, '0')]));
    await fleet.collect(17);
    expect(resultsOf(fleet)).toMatchObject([{ outcome: 'passed', since: '2026-01-01T00:17:00Z' }]);
  });

  it('keeps a failure until the check passes', async () => {
    const fleet = await drive(inDev([check('errors', url, story(2, 6, 8))]));
    await fleet.build(release('2'));
    await fleet.collect(0, { change: starting });
    expect(resultsOf(fleet)).toBeUndefined();
    await fleet.collect(1);
    expect((await fleet.collect(2)).changes).toEqual(['shop: check errors failed on dev-1']);
    const failure = resultsOf(fleet);
    expect((await fleet.collect(3)).files, 'only the value has changed').toEqual([]);
    const gone = (objects) => objects.filter(({ kind }) => kind !== 'Service');
    for (const [at, change] of [[4, starting], [5, gone], [6]]) {
      await fleet.collect(at, { change });
      expect(resultsOf(fleet)).toEqual(failure);
      expect((await fleet.promote(at)).text).toContain('check errors failed');
    }
    await fleet.collect(8);
    await fleet.collect(18);
    expect((await fleet.promote(18)).opened).toEqual(['rest']);
  });

  it.each([
    ['rolls back a release that fails', 2, '1.0'],
    ['only halts one if the check had failed before', 0, '2'],
  ])('%s', async (_title, bad, tag) => {
    const fleet = await drive(inDev([check('errors', url, story(bad))], { onFailure: 'rollback' }));
    await fleet.collect(1);
    await fleet.build(release('2'));
    await fleet.collect(2);
    await fleet.promote(2);
    expect(fleet.tags()).toEqual({ 'dev-1': tag, 'eu-1': '1.0', 'us-1': '1.0' });
  });

  it('has no answer for a cluster whose properties have changed since the build', async () => {
    const withProperties = (properties) => ({
      'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }, { properties })),
    });
    const fleet = await drive({
      ...inDev([check('errors', '${{ cluster.properties.url }}', '0')]),
      ...withProperties({ url }),
    });
    fleet.edit(withProperties({}));
    await fleet.collect(0);
    expect(verdictsOf(fleet)).toEqual({ errors: 'unknown cluster.properties.url is not set' });
  });
});

describe('against a server that misbehaves', () => {
  const success = (data, more = {}) => JSON.stringify({ status: 'success', data, ...more });
  const scalar = (value) => ({ resultType: 'scalar', result: [0, value] });
  const ANSWERS = {
    good: (response) => response.end(success(scalar('0'), { infos: ['no matter'] })),
    warned: (response) => response.end(success(scalar('0'), { warnings: ['a store is down'] })),
    partial: (response) => response.end(success(scalar('0'), { isPartial: true })),
    page: (response) => response.end('<html>'),
    blank: (response) => response.end(success(scalar(''))),
    hollow: (response) => response.end(success({ resultType: 'vector', result: [null] })),
    huge: (response) => response.end(' '.repeat(5 * 2 ** 20)),
    moved: (response) => response.writeHead(302, { location: '/elsewhere' }).end(),
    stalled: (response) => response.write('{'),
    echo: (response, { authorization, 'x-scope-orgid': tenant }) =>
      response.writeHead(500).end(JSON.stringify({ error: `${authorization} of ${tenant}\n` })),
  };
  let server, url, requests;
  beforeEach(async () => {
    requests = [];
    server = createServer(({ url: path, headers }, response) => {
      const { pathname, searchParams } = new URL(path, url);
      requests.push({ pathname, headers });
      (ANSWERS[searchParams.get('query')?.split(' ')[0]] ?? ANSWERS.good)(response, headers);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    url = `http://127.0.0.1:${server.address().port}`;
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });

  function asking(...queries) {
    return drive(policy({}, [{ name: 'all', checks: queries.map((query) => check(query, url, query)) }]));
  }

  it('takes no such answer for a pass, and asks each question once', async () => {
    const queries = Object.keys(ANSWERS).filter((name) => name !== 'stalled' && name !== 'echo');
    const fleet = await asking(...queries);
    await fleet.collect(0);
    const garbled = 'unknown the answer is not a result of the Prometheus API';
    expect(verdictsOf(fleet, 'us-1')).toEqual({
      ...{ good: 'passed ', page: garbled, blank: garbled, hollow: garbled },
      warned: 'unknown the answer has a warning: a store is down',
      partial: 'unknown the answer is partial',
      huge: 'unknown the answer is larger than 4 MiB',
      moved: 'unknown Prometheus answered 302, and redirects are not followed',
    });
    expect(requests.map(({ pathname }) => pathname)).toEqual(queries.map(() => '/api/v1/query'));
  });

  it('gives up on an answer that never ends, and on a long queue of them', async () => {
    const { root } = await asking(...Array.from({ length: 48 }, (_, index) => `stalled ${index}`));
    await collect({ root, fromDir: makeDumps(root), timeoutMs: 200 });
    expect(verdictsOf({ root })).toMatchObject({
      'stalled 0': 'unknown Prometheus took more than 200ms',
      'stalled 47': 'unknown other queries used up the time before it could be asked',
    });
  });

  it('records nothing when a watch is stopped during a query', async () => {
    const { root } = await asking('stalled');
    const stop = new AbortController();
    const round = watch({ root, fromDir: makeDumps(root), intervalMs: 1, signal: stop.signal }).next();
    await once(server, 'request');
    stop.abort();
    expect(await round).toMatchObject({ done: true });
    expect(Object.keys(readFiles(root)).filter((path) => path.startsWith('status/'))).toEqual([]);
  });

  it('sends a credential only where it is meant for, and never repeats it', async () => {
    vi.stubEnv('FANFOLD_PROMETHEUS_URL', `${url}/ours`);
    vi.stubEnv('FANFOLD_PROMETHEUS_TOKEN', 'hunter2\n');
    vi.stubEnv('FANFOLD_PROMETHEUS_TENANT', 'retail');
    const fleet = await drive(inDev([check('ours', `${url}/ours`, 'echo'), check('other', url, 'good')]));
    const result = await fleet.collect(0);
    const sent = requests.map(({ pathname, headers }) => [pathname, headers.authorization, headers['x-scope-orgid']]);
    expect(sent.sort()).toEqual([
      ['/api/v1/query', undefined, undefined],
      ['/ours/api/v1/query', 'Bearer hunter2', 'retail'],
    ]);
    expect(verdictsOf(fleet).ours).toBe('unknown Prometheus answered 500: Bearer *** of ***');
    expect(JSON.stringify([result, readFiles(fleet.root)])).not.toMatch(/hunter2|retail/);
  });
});

describe('credentials', () => {
  const variables = (values) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [`FANFOLD_PROMETHEUS_${key}`, value]));

  it.each([
    ['https://a.example.com/', 'Bearer any'],
    ['https://b.c.example.com:443/x/', 'Bearer any'],
    ['https://eu.example.com/', 'Bearer any'],
    ['https://eu.example.com/team/a/', `Basic ${btoa('me:secret')}`],
    ['https://example.org/team/', `Basic ${btoa('me:secret')}`],
    ['https://example.org/teams/', undefined],
    ['https://example.org/team/../other/', undefined],
    ['https://example.org/team/..%2fother/', undefined],
    ['http://a.example.com/', undefined],
    ['https://a.example.com:8443/', undefined],
    ['https://a.example.com.example.net/', undefined],
    ['https://anexample.com/', undefined],
  ])('for %s are %s', (url, authorization) => {
    const env = variables({
      ...{ URL: 'https://*.example.com', TOKEN: 'any' },
      ...{ EU_URL: 'https://eu.example.com/team, https://example.org/team/', EU_USERNAME: 'me', EU_PASSWORD: 'secret' },
    });
    expect(readCredentials(env, new Diagnostics())(url).headers.authorization).toBe(authorization);
  });

  it.each([
    [{ TOKEN: 'hunter2' }, 'FANFOLD_PROMETHEUS_URL must say which servers'],
    [{ URL: 'https://me:hunter2@example.com' }, 'holds a user name or a password'],
    [{ URL: 'https://example.com', TOKEN: 'hunter2', USERNAME: 'me' }, 'not both'],
    [{ URL: 'https://example.com', PASSWORD: 'hunter2' }, 'USERNAME is not set'],
    [{ URL: 'https://example.com', TOKEN: 'hunter2\nmore' }, 'one line'],
    [{ URL: 'https://example.com', TOKN: 'hunter2' }, 'FANFOLD_PROMETHEUS_TOKN: no such variable'],
  ])('are ignored, with a warning, if they are %j', (values, cause) => {
    const diagnostics = new Diagnostics();
    expect(readCredentials(variables(values), diagnostics)('https://example.com/').headers).toEqual({});
    expect(diagnostics.list()).toMatchObject([{ message: expect.stringContaining(cause) }]);
    expect(JSON.stringify(diagnostics.list())).not.toContain('hunter2');
  });
});
