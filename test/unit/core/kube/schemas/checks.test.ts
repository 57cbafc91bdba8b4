// test/e2e/validation.test.ts compares the checks with a real server. These are the cases that it cannot make.
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { formatPath, setIn } from '../../../../../src/core/json.js';
import { Catalogue } from '../../../../../src/core/kube/schemas/catalogue.js';
import { ignoredRemovals, refusedUpdates } from '../../../../../src/core/kube/schemas/immutable.js';
import { readShippedSchemas } from '../../../../../src/core/kube/schemas/shipped.js';

const object = (api, text = '', name = 'a') => ({
  apiVersion: api.slice(0, api.lastIndexOf('/')),
  kind: api.split('/').at(-1),
  metadata: { name },
  ...parse(`{${text}}`),
});
const pod = (container, spec = '') =>
  object('v1/Pod', `spec: {containers: [{name: a, image: a, ${container}}], ${spec}}`);
const service = (name, spec = '') => object('v1/Service', `spec: {ports: [{port: 80}], ${spec}}`, name);
const cronJob = (schedule) =>
  object(
    'batch/v1/CronJob',
    `spec: {schedule: "${schedule}", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}`,
  );

const weighed = (given, catalogue = Catalogue.builtIn()) =>
  catalogue
    .validate(given)
    .problems.map(
      ({ path, isWarning, isRecent }) => `${isWarning ? 'warning' : isRecent ? 'recent' : 'error'} ${formatPath(path)}`,
    );
const on = (version) => Catalogue.builtIn(version);

describe('what the server checks in code', () => {
  it('reports every problem of an object, each with its own weight', () => {
    const faulty = pod('ports: [{containerPort: 70000}], volumeMounts: [{name: b, mountPath: /b}]', 'dnsPolicy: Odd');
    expect(weighed(faulty)).toEqual([
      'recent spec.containers[0].ports[0].containerPort',
      'error spec.dnsPolicy',
      'recent spec.containers[0].volumeMounts[0].name',
    ]);
  });

  it('does not judge fields that Flux is still to fill, but is not put off by a script', () => {
    const mount = 'volumeMounts: [{name: data, mountPath: /b}]';
    expect(weighed(pod('', 'hostname: "${HOST}", nodeSelector: {"${KEY}": a}'))).toEqual([]);
    expect(weighed(pod(mount, 'volumes: [{name: "${NAME}"}]'))).toEqual(['error spec.volumes[0].name']);
    expect(weighed(pod(`${mount}, args: ["echo \${HOME}"]`))).toEqual([
      'recent spec.containers[0].volumeMounts[0].name',
    ]);
  });

  it("never shows a Secret's value", () => {
    const secret = object(
      'v1/Secret',
      'type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter2}',
    );
    const { problems } = on().validate(secret);
    expect(problems).toHaveLength(1);
    expect(JSON.stringify(problems)).not.toContain('hunter2');
  });

  it('reports a bad name once, as an error where it always was one', () => {
    const named = (api, name) => weighed(object(api, '', name));
    expect([
      named('v1/LimitRange', 'Keys'),
      named('v1/Secret', 'Keys'),
      named('v1/Secret', 'a..b'),
      named('v1/LimitRange', 'a..b'),
    ]).toEqual([['error metadata.name'], ['error metadata.name'], ['error metadata.name'], ['recent metadata.name']]);
  });

  it('asks for a prefix in a finalizer only where the server does', () => {
    const held = (api) => weighed(setIn(object(api), ['metadata', 'finalizers'], ['hold']));
    expect([held('v1/ConfigMap'), held('policy/v1/PodDisruptionBudget')]).toEqual([
      ['recent metadata.finalizers[0]'],
      [],
    ]);
  });

  it('refuses more data or annotations than the server stores', () => {
    const sized = (size) => ({ ...object('v1/ConfigMap'), data: { a: 'é'.repeat(size / 2) } });
    expect([weighed(sized(2 ** 20)), weighed(sized(2 ** 20 + 2))]).toEqual([[], ['recent ']]);
    const noted = setIn(object('v1/ConfigMap'), ['metadata', 'annotations', 'a'], 'a'.repeat(2 ** 18));
    expect(weighed(noted)).toEqual(['recent metadata.annotations']);
  });

  it.each(['0 0 * * SUN', '5/10 ? 1,15 * *', '@every 1h30m', ' 0  0 * * 1-5/2'])(
    'takes the schedule "%s"',
    (schedule) => {
      expect(weighed(cronJob(schedule))).toEqual([]);
    },
  );

  it.each(['0 0 * * 7', '0 0 0 * * *', '*/0 * * * *', '5-1 * * * *', '0 0 L * *', '@reboot', 'TZ=UTC 0 0 * * *'])(
    'refuses the schedule "%s"',
    (schedule) => {
      expect(weighed(cronJob(schedule))).toEqual(['recent spec.schedule']);
    },
  );

  it.each([
    ['a Service that starts with a digit', service('3d'), '1.35', '1.36'],
    ['a variable that starts with a digit', pod('env: [{name: 1A}]'), '1.31', '1.32'],
    ['a toleration that compares', pod('', 'tolerations: [{key: a, operator: Gt, value: "1"}]'), '1.34', '1.35'],
  ])('takes %s from the version that allows it', (_, given, refusing, allowing) => {
    expect([weighed(given, on(refusing)).length, weighed(given, on(allowing)).length]).toEqual([1, 0]);
  });
});

describe('newer versions', () => {
  const driver = object('storage.k8s.io/v1/CSIDriver', 'spec: {serviceAccountTokenInSecrets: true}');

  it('says which version brought a field', () => {
    expect(weighed(driver, on('1.35'))).toEqual([]);
    expect(on().validate(driver).problems).toMatchObject([
      { remedy: expect.stringContaining('Kubernetes 1.35 added it') },
    ]);
  });

  it('goes easy on what passed while a version had no schemas', () => {
    expect(weighed(object('batch/v1/Pipeline'), on('1.35'))).toEqual(['recent kind']);
    expect(weighed(pod('colour: red'), on('1.35'))).toEqual(['error spec.containers[0].colour']);
  });

  it('only warns of a field or a choice that an unknown version may have', () => {
    expect(weighed(pod('livenessProbe: {quic: {}}', 'dnsPolicy: Odd, hostname: A'), on('1.99'))).toEqual([
      'warning spec.containers[0].livenessProbe.quic',
      'warning spec.dnsPolicy',
      'recent spec.hostname',
    ]);
    const misspelt = object('v1/Pod', 'spec: {containers: [{name: a, imag: a}]}');
    expect(weighed(misspelt, on('1.99'))).toContain('error spec.containers[0].image');
  });

  it("judges exactly by a cluster's own schemas, and renders as without them", () => {
    const field = ['definitions', 'core.v1.PodSpec', 'properties', 'colour'];
    const pulled = on('1.99').withPulled(setIn(readShippedSchemas('1.36'), field, { type: 'string' }));
    expect(weighed(pod('', 'colour: red'), pulled)).toEqual([]);
    expect(weighed(pod('', 'color: red'), pulled)).toEqual(['error spec.color']);
    expect(pulled.schemaOf('v1', 'Pod')).toBe(on('1.99').schemaOf('v1', 'Pod'));
  });
});

describe('updates', () => {
  it.each([
    ['a quantity that is respelt', pod('resources: {limits: {cpu: 0.5}}'), pod('resources: {limits: {cpu: 500m}}')],
    ['a default that is spelt out', pod(''), pod('imagePullPolicy: Always', 'dnsPolicy: ClusterFirst')],
    [
      'data that moves to stringData',
      object('v1/Secret', 'immutable: true, data: {a: a2V5}'),
      object('v1/Secret', 'immutable: true, stringData: {a: key}'),
    ],
  ])('takes %s for no change', (_, before, after) => {
    expect(refusedUpdates(before, after)).toEqual([]);
  });

  it('names a field that the cluster keeps when it is removed', () => {
    expect(ignoredRemovals(service('a', 'clusterIP: None'), service('a'))).toEqual([['spec', 'clusterIP']]);
    expect(ignoredRemovals(pod('', 'serviceAccountName: a'), pod(''))).toEqual([['spec', 'serviceAccountName']]);
    const secret = (keys) => object('v1/Secret', `stringData: {${keys}}`);
    expect(ignoredRemovals(secret('a: x, b: y'), secret('a: z'))).toEqual([['stringData', 'b']]);
  });
});
