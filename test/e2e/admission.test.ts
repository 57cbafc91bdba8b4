// Holds the rehearsal of admission to what a real API server does.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { formatPath, getIn, isList, isObject, keysOf, mergeDeep } from '../../src/core/json.js';
import { asStored, withChosenFields } from '../../src/core/kube/admission/stored.js';
import { Catalogue, resourceOf } from '../../src/core/kube/schemas/catalogue.js';
import { readDocuments } from '../../src/core/kube/yaml/read.js';
import { UNKNOWN } from '../../src/core/model/rules/reads.js';
import { binding, built, deployment, namespace, policy, rulesFor } from '../support/admission.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { describeWith, repository } from '../support/tools.js';

const fixture = (path) => readFileSync(join(repository, 'test/fixtures', path), 'utf8');
const objectsIn = (path) =>
  readDocuments(fixture(path), path, new Diagnostics()).flatMap(({ value }) => value.items ?? value);

const [crates] = objectsIn('admission/crd.yaml');
const samples = {
  ...crates,
  metadata: { name: 'samples.orchard.example.com' },
  spec: {
    ...crates.spec,
    names: { kind: 'Sample', plural: 'samples' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};
const catalogue = Catalogue.builtIn('1.34').withDefinitions([crates, samples]);
const custom = (kind, name, spec) => ({
  apiVersion: 'orchard.example.com/v1',
  kind,
  metadata: { name, namespace: 'default' },
  spec,
});

/** What the server adds or rewrites, and the manual says that a build does not. The last is a plugin that is off here. */
const NOT_REHEARSED =
  /finalizers$|volumeClaimTemplates\.(apiVersion|kind|status)|DaemonSet.metadata.annotations|dataSource$|binaryData|openAPIV3Schema|^Pod.spec.(tolerations|serviceAccountName)$/;

describeWith(clusterTools, 'admission, beside a real API server', () => {
  let clusters;
  async function apply(object, query = '') {
    const { apiVersion, kind, metadata } = object;
    const within = catalogue.kindInfo(apiVersion, kind).namespaced
      ? `/namespaces/${metadata.namespace ?? 'default'}`
      : '';
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${within}/${resourceOf(object, catalogue)}/${metadata.name}`;
    const call = { method: 'PATCH', contentType: 'application/apply-patch+yaml', body: JSON.stringify(object) };
    const { status, body } = await clusters.request('one', `${path}?fieldManager=test&force=true${query}`, call);
    return { isAccepted: status < 300, body };
  }
  const tryOut = (object) => apply(object, '&dryRun=All');
  async function create(object) {
    const { isAccepted, body } = await apply(object);
    expect(isAccepted, body).toBe(true);
  }
  const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

  beforeAll(async () => {
    clusters = await startClusters(['one']);
    for (const crd of [crates, samples]) await create(crd);
    for (const kind of ['Crate', 'Sample']) await eventually(() => create(custom(kind, 'first', {})));
  });
  afterAll(() => clusters?.stop());

  it('gives each expression the same result', async () => {
    const spec = {
      count: 3,
      ratio: 1.5,
      name: 'web-b01',
      numbers: [3, 1, 2],
      map: { a: 'x', b: 'y' },
      items: [{ name: 'a', port: 80 }, { name: 'b' }],
    };
    const variables = [
      { name: 'double', expression: 'object.spec.count * 2' },
      { name: 'broken', expression: 'object.spec.missing' },
    ];
    const expressions = fixture('admission/expressions.txt').trim().split('\n').slice(1);
    // Each expression has a policy that refuses one object in any case, and says how.
    const trials = expressions.map((expression, index) => {
      const name = `e${index}`;
      const validations = [
        { expression, message: 'gave-false' },
        { expression: 'false', message: 'gave-true' },
      ];
      const resourceRules = [
        { apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['samples'], resourceNames: [name] },
      ];
      return [
        policy(name, { matchConstraints: { resourceRules }, variables, validations }),
        binding(name),
        custom('Sample', name, spec),
      ];
    });
    const resultIn = (text) =>
      /resulted in error|cannot be evaluated/.test(text)
        ? 'error'
        : /gave-false/.test(text)
          ? 'false'
          : /not checked/.test(text)
            ? text
            : /gave-true/.exec(text) && 'true';

    for (const [own, bound] of trials) await Promise.all([own, bound].map(create));
    const { diagnostics } = await built([samples, namespace('default'), ...trials.flat()]);
    const [ours, theirs] = [{}, {}];
    for (const [index, expression] of expressions.entries()) {
      await eventually(async () => {
        theirs[expression] = resultIn((await tryOut(trials[index][2])).body);
        expect(theirs[expression], expression).not.toBeNull();
      });
      ours[expression] = resultIn(diagnostics.filter((line) => new RegExp(`\\be${index}\\b`).test(line)).join());
    }
    expect(ours).toEqual(theirs);
    expect(new Set(Object.values(theirs))).toEqual(new Set(['true', 'false', 'error']));
  });

  const trays = (...counts) => ({ trays: counts.map(([name, count]) => ({ name, ...(count && { count }) })) });
  it.each(
    [
      ...[
        { min: 5 },
        { min: 6 },
        { max: 0 },
        { note: null },
        { note: 'no' },
        { strict: true },
        { strict: true, note: null },
        { strict: true, note: 'yes' },
      ],
      ...[
        { 'x-y': 0 },
        { 'x-y': 1 },
        { namespace: 'kube-system' },
        { prefix: 'c' },
        { prefix: 'x' },
        { weight: 1 },
        { weight: 0.5 },
      ],
      ...[
        { wait: '59m' },
        { wait: '1h1s' },
        { picked: '2019-12-31T00:00:00Z' },
        { picked: '2020-01-01T00:00:00Z' },
        { size: '5%' },
        { size: '5' },
        { size: 10 },
      ],
      ...[{ batch: 1 }, { batch: 2 }, trays(['a', 100]), { prices: { a: 1, b: 0 } }],
    ]
      .map((spec) => [undefined, spec])
      .concat([
        [{ fruit: 'pear' }, { fruit: 'plum' }],
        [{ fruit: 'pear' }, {}],
        [{}, { fruit: 'pear' }],
        [{ seal: 'red' }, {}],
        [{ batch: 1 }, { batch: 2 }],
        [{ batch: 1 }, { batch: 0 }],
        [{ tags: ['a', 'b'] }, { tags: ['b', 'a'] }],
        [{ tags: ['a', 'b'] }, { tags: ['a', 'c'] }],
        [trays(['a', 5], ['b', 1]), trays(['b', 1], ['a', 5])],
        [trays(['a', 5], ['b', 1]), trays(['b', 5], ['a', 4])],
        [trays(['a', 5]), trays(['a'])],
      ])
      .map((pair, index) => [...pair, `c${index}`]),
  )("agrees on a CRD's rules, from %j to %j", async (before, after, name) => {
    if (before) await create(custom('Crate', name, before));
    const earlier = before && (await built([crates, custom('Crate', name, before)]));
    const ours = await built([crates, custom('Crate', name, after)], { after: earlier });
    const theirs = await tryOut(custom('Crate', name, after));
    expect(ours.diagnostics.length === 0, `${ours.diagnostics} ${theirs.body}`).toBe(theirs.isAccepted);
    expect(ours.failed).toBe(!theirs.isAccepted);
  });

  it('agrees on Pod Security, where the server accepts a Deployment and refuses its Pod', async () => {
    const strict = namespace('strict', { 'pod-security.kubernetes.io/enforce': 'restricted' });
    await create(strict);
    const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] }, runAsNonRoot: true };
    for (const type of ['RuntimeDefault', 'Unconfined']) {
      const web = deployment('web', {
        namespace: 'strict',
        container: { securityContext: { ...securityContext, seccompProfile: { type } } },
      });
      const pod = { apiVersion: 'v1', kind: 'Pod', metadata: web.metadata, spec: web.spec.template.spec };
      expect(await tryOut(web)).toMatchObject({ isAccepted: true });
      expect([(await tryOut(pod)).isAccepted, !(await built([strict, web])).failed]).toEqual(
        Array(2).fill(type === 'RuntimeDefault'),
      );
    }
  });

  const role = (name, more) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    metadata: { name },
    ...more,
  });
  it.each([
    ["request.namespace == 'asked'", 'namespaces', namespace('asked')],
    ['has(object.rules) && object.rules == null', 'roles', role('unset')],
    ['object.rules == []', 'roles', role('empty', { rules: [] })],
  ])('shows a policy that %s', async (fact, resource, object) => {
    const { name } = object.metadata;
    const matchConstraints = { resourceRules: rulesFor(resource, { resourceNames: [name] }) };
    const validations = [{ expression: 'false', messageExpression: `'gave-' + string(${fact})` }];
    const guard = [policy(name, { matchConstraints, validations }), binding(name)];
    await Promise.all(guard.map(create));
    await eventually(async () => expect((await tryOut(object)).isAccepted).toBe(false));
    expect((await tryOut(object)).body).toContain('gave-true');
    expect((await built([...guard, object])).diagnostics).toContainEqual(expect.stringContaining('gave-true'));
  });

  it('fills in the same defaults', async () => {
    const web = deployment('plain', {
      container: {
        resources: {
          limits: { cpu: 0.5, memory: '1.5Gi', 'example.com/a': '1e3' },
          requests: { cpu: '0.0001', memory: '1000Ki' },
        },
      },
    });
    const sparse = [
      ...['Role', 'ClusterRole'].map((kind) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind })),
      { apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', addressType: 'IPv4' },
      deployment('sparse', { pod: { volumes: [{ name: 'a', projected: {} }] } }),
    ].map((object) => ({ ...object, metadata: { name: 'sparse' } }));
    const objects = [
      web,
      ...sparse,
      ...['validation/built-in.yaml', 'drift/pods.yaml', 'drift/others.yaml'].flatMap(objectsIn),
    ];
    const differences = new Set();
    const compare = (ours, theirs, path) => {
      if (ours === UNKNOWN || ours === theirs) return;
      const isSameSort = (isList(ours) && isList(theirs)) || (isObject(ours) && isObject(theirs));
      if (!isSameSort) return differences.add(formatPath(path.filter((step) => typeof step === 'string')));
      for (const key of new Set([...keysOf(ours), ...keysOf(theirs)]))
        compare(getIn(ours, [key]), getIn(theirs, [key]), [...path, key]);
    };
    const isJudged = (apiVersion, kind) => catalogue.schemaOf(apiVersion, kind) && !/AdmissionPolicy|^Node$/.test(kind);
    let compared = 0;
    for (const written of objects.filter(({ apiVersion, kind }) => isJudged(apiVersion, kind))) {
      const object = mergeDeep(written, { metadata: { labels: { 'fanfold.dev/workload': 'app' } } });
      const { isAccepted, body } = await tryOut(object);
      if (!isAccepted) continue;
      compared++;
      const theirs = JSON.parse(body);
      const given = {
        ...object,
        metadata: { ...object.metadata, ...(theirs.metadata.namespace && { namespace: theirs.metadata.namespace }) },
      };
      compare(withChosenFields(asStored(given, catalogue.schemaOf(object.apiVersion, object.kind))), theirs, [
        object.kind,
      ]);
    }
    expect(compared).toBeGreaterThan(50);
    expect([...differences].filter((field) => !NOT_REHEARSED.test(field))).toEqual([]);
  });
});
