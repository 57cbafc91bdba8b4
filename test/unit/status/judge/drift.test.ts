import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { parseFieldPath } from '../../../../src/core/field-path.js';
import { formatPath, getIn, keysOf, setIn, updateIn } from '../../../../src/core/json.js';
import { annotate, IGNORED_ANNOTATION } from '../../../../src/core/kube/marks.js';
import { readDocuments } from '../../../../src/core/kube/yaml/read.js';
import { driftOf, driftRulesFor, withDrift } from '../../../../src/status/judge/drift.js';
import { repository } from '../../../support/tools.js';

const object = (apiVersion, kind, body, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', ...metadata },
  ...body,
});
const app = (spec) => object('apps/v1', 'Deployment', { spec });
const pods = (...containers) => app({ template: { spec: { containers } } });
const one = (fields) => pods({ name: 'a', ...fields });
const widget = (spec) => object('example.com/v1', 'Widget', { spec });
const service = (spec) => object('v1', 'Service', { spec });
const map = (data, metadata = {}) => object('v1', 'ConfigMap', { data }, metadata);
const role = (body) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', body);
const first = 'spec.template.spec.containers[0]';

const drift = (rendered, live, others = []) =>
  driftOf(rendered, live, driftRulesFor([], others)).map(({ path }) => formatPath(path));

describe('ordinary life is no drift', () => {
  it.each([
    ['defaults', one({}), one({ imagePullPolicy: 'Always' })],
    [
      'a quantity spelt otherwise',
      one({ resources: { limits: { cpu: 0.5, memory: '1024Mi' } } }),
      one({ resources: { limits: { cpu: '500m', memory: '1Gi' } } }),
    ],
    ['a sidecar injected in front', one({ image: 'a' }), pods({ name: 'proxy' }, { name: 'a', image: 'a' })],
    [
      'a port whose protocol was filled in',
      service({ ports: [{ port: 80 }] }),
      service({ ports: [{ port: 80, protocol: 'TCP' }] }),
    ],
    [
      'empty values that the server leaves out',
      one({ args: [], stdin: false, env: [{ name: 'A', value: '' }], resources: { limits: {} } }),
      one({ env: [{ name: 'A' }] }),
    ],
    [
      'an empty value that asks for a default',
      service({ clusterIP: '', ports: [{ port: 80, nodePort: 0 }] }),
      service({ clusterIP: '10.0.0.1', ports: [{ port: 80, nodePort: 30001 }] }),
    ],
    [
      'a variable that is set twice',
      one({
        env: [
          { name: 'A', value: '1' },
          { name: 'A', value: '2' },
        ],
      }),
      one({
        env: [
          { name: 'A', value: '1' },
          { name: 'A', value: '2' },
        ],
      }),
    ],
    [
      "others' labels and annotations",
      map({}, { labels: { a: '1' } }),
      map({}, { labels: { a: '1', b: '2' }, annotations: { c: '3' } }),
    ],
    ['an injected authority', widget({ caBundle: 'Cg==' }), widget({ caBundle: 'LS0t' })],
    [
      "an aggregated role's rules",
      role({ aggregationRule: {}, rules: [] }),
      role({ aggregationRule: {}, rules: [{ verbs: ['get'] }] }),
    ],
    [
      "a pod's added tolerations",
      object('v1', 'Pod', { spec: { tolerations: [{ key: 'a' }] } }),
      object('v1', 'Pod', { spec: { tolerations: [{ key: 'a' }, { key: 'b' }] } }),
    ],
    [
      'named items in another order, with no schema',
      widget({ steps: [{ name: 'a' }, { name: 'b' }] }),
      widget({ steps: [{ name: 'b' }, { name: 'a' }] }),
    ],
    ['an integer that JSON rounds', widget({ id: 9007199254740993n }), widget({ id: 9007199254740992 })],
    ['another version of the kind', widget({ size: 1 }), { ...widget({ sizes: [1] }), apiVersion: 'example.com/v2' }],
  ])('%s', (_title, rendered, live) => {
    expect(drift(rendered, live)).toEqual([]);
  });
});

describe('drift names the fields', () => {
  it.each([
    ['an image', one({ image: 'a:1' }), one({ image: 'a:2' }), [`${first}.image`]],
    ['replicas', app({ replicas: 2 }), app({ replicas: 5 }), ['spec.replicas']],
    ['replicas that were rendered as zero', app({ replicas: 0 }), app({ replicas: 1 }), ['spec.replicas']],
    [
      'a quantity',
      one({ resources: { limits: { memory: '1G' } } }),
      one({ resources: { limits: { memory: '1Gi' } } }),
      [`${first}.resources.limits.memory`],
    ],
    ['text that only looks like a quantity', map({ version: '1.10' }), map({ version: '1.1' }), ['data.version']],
    [
      'a key that is only named like an injected field',
      map({ caBundle: 'a' }),
      map({ caBundle: 'b' }),
      ['data.caBundle'],
    ],
    ['an empty value that was filled', map({ type: '' }), map({ type: 'x' }), ['data.type']],
    [
      'a flag that was turned on',
      one({ securityContext: { privileged: false } }),
      one({ securityContext: { privileged: true } }),
      [`${first}.securityContext.privileged`],
    ],
    [
      'a removed variable',
      one({ env: [{ name: 'A', value: '1' }] }),
      one({ env: [{ name: 'B', value: '1' }] }),
      [`${first}.env[0]`],
    ],
    ['an added argument', one({ args: ['a'] }), one({ args: ['a', 'b'] }), [`${first}.args`]],
    [
      'arguments in another order',
      one({ args: ['a', 'b'] }),
      one({ args: ['b', 'a'] }),
      [`${first}.args[0]`, `${first}.args[1]`],
    ],
    ['a rule added to a role', role({ rules: [] }), role({ rules: [{ verbs: ['*'] }] }), ['rules']],
    ['a label', map({}, { labels: { 'a.b/c': '1' } }), map({}, { labels: {} }), ["metadata.labels['a.b/c']"]],
    ['a value of another type', widget({ a: { b: 1 } }), widget({ a: 'b' }), ['spec.a']],
  ])('%s', (_title, rendered, live, fields) => {
    expect(drift(rendered, live)).toEqual(fields);
  });
});

it('leaves replicas to the autoscaler that targets the object, and to no other', () => {
  const scaler = (name) =>
    object(
      'autoscaling/v2',
      'HorizontalPodAutoscaler',
      { spec: { scaleTargetRef: { kind: 'Deployment', name } } },
      { namespace: 'default' },
    );
  expect(drift(app({ replicas: 2 }), app({ replicas: 5 }), [scaler('a')])).toEqual([]);
  expect(drift(app({ replicas: 2 }), app({ replicas: 5 }), [scaler('b')])).toEqual(['spec.replicas']);
});

const del = (source, path) => setIn(source, parseFieldPath(path), undefined);
const podSpec = (spec) => app({ template: { spec } });
const named = (...names) => names.map((name) => ({ name }));
const account = (...names) => object('v1', 'ServiceAccount', { imagePullSecrets: named(...names) });
const notIn = (key, ...values) => ({ key, operator: 'NotIn', values });
const hooks = (kind, ...webhooks) =>
  object('admissionregistration.k8s.io/v1', `${kind}WebhookConfiguration`, { webhooks });
const gate = (...matchExpressions) =>
  hooks('Validating', { name: 'a', namespaceSelector: matchExpressions.length > 0 ? { matchExpressions } : {} });
const aks = [notIn('control-plane', 'true'), notIn('kubernetes.azure.com/managedby', 'aks')];
const exempt = (...names) => notIn('kubernetes.io/metadata.name', ...names);
const cpu = (amount) => one({ resources: { requests: { cpu: amount } } });
const raised = (amount) => {
  const side = (each) => ({ containers: [{ name: 'a', requests: { cpu: each } }] });
  const record = JSON.stringify({ input: side('100m'), output: side('250m'), modified: true });
  return setIn(cpu(amount), ['metadata', 'annotations', 'autopilot.gke.io/resource-adjustment'], record);
};
const hpa = (version, spec) => object(`autoscaling/${version}`, 'HorizontalPodAutoscaler', { spec });
const policy = (spec) => object('networking.k8s.io/v1', 'NetworkPolicy', { spec });
const variables = (...pairs) => one({ env: pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) })) });

describe('what a platform does is no drift, and the like by a person is', () => {
  it.each([
    ['pull secrets', account('a'), account('b', 'a'), account('b')],
    ["AKS's exemptions", gate(exempt('shop')), gate(exempt('shop'), ...aks), gate(exempt('shop', 'pay'), ...aks)],
    ['the same in an empty selector', gate(), gate(...aks), gate(...aks, notIn('team', 'pay'))],
    ["GKE's exemptions", gate(), gate(exempt('kube-system', 'gke-gmp-system')), gate(exempt('kube-system', 'pay'))],
    ["Autopilot's resources", cpu(0.1), raised('250m'), raised('300m')],
    [
      "Autopilot's toleration",
      podSpec({ tolerations: [{ key: 'a' }] }),
      podSpec({ tolerations: [{ key: 'a' }, { key: 'kubernetes.io/arch' }] }),
      podSpec({ tolerations: [{ key: 'a' }, { operator: 'Exists' }] }),
    ],
    [
      "Argo Rollouts' label",
      service({ selector: { app: 'a' } }),
      service({ selector: { app: 'a', 'rollouts-pod-template-hash': 'b' } }),
      service({ selector: { app: 'a', track: 'b' } }),
    ],
    [
      "Istio's webhook",
      hooks('Validating', { name: 'validation.istio.io', failurePolicy: 'Ignore' }),
      hooks('Validating', { name: 'validation.istio.io', failurePolicy: 'Fail' }),
      hooks('Validating'),
    ],
    [
      'init containers',
      podSpec({ initContainers: named('a', 'b') }),
      podSpec({ initContainers: named('mesh', 'a', 'keys', 'b') }),
      podSpec({ initContainers: named('b', 'mesh', 'a') }),
    ],
    [
      'init containers of a custom kind',
      widget({ initContainers: named('a', 'b') }),
      widget({ initContainers: named('mesh', 'a', 'b') }),
      widget({ initContainers: named('b', 'a') }),
    ],
    [
      'mutating webhooks',
      hooks('Mutating', ...named('a', 'b')),
      hooks('Mutating', ...named('a', 'b', 'c')),
      hooks('Mutating', ...named('b', 'a')),
    ],
    [
      'variables that refer to others',
      variables('A=1', 'B=$(A)'),
      variables('C=1', 'A=1', 'B=$(A)'),
      variables('B=$(A)', 'A=1'),
    ],
    ['a variable that is set again', variables('A=1', 'B=2'), variables('B=2', 'A=1'), variables('A=1', 'B=2', 'A=3')],
    ['rounding', cpu('0.0625'), cpu('63m'), cpu('62m')],
    ['a duration', widget({ wait: '720h' }), widget({ wait: '720h0m0s' }), widget({ wait: '720h30m0s' })],
    ['a short duration', widget({ wait: '0.1ms' }), widget({ wait: '100µs' }), widget({ wait: '200µs' })],
    [
      'a time',
      widget({ at: '2026-01-31T12:00:00.5+01:00' }),
      widget({ at: '2026-01-31T11:00:00Z' }),
      widget({ at: '2026-01-31T12:00:00Z' }),
    ],
    ['a quantity with no schema', widget({ most: '16384Mi' }), widget({ most: '16Gi' }), widget({ most: '16G' })],
    ['a number that became a quantity', widget({ most: 2 }), widget({ most: '2' }), widget({ most: '3' })],
    [
      'a version beside a quantity',
      widget({ cpu: '1.0', version: '1.0' }),
      widget({ cpu: '1', version: '1.0' }),
      widget({ cpu: '1', version: '1' }),
    ],
    [
      "text in a custom kind's variable",
      widget({ wait: '1h', env: [{ name: 'A', value: '1h' }] }),
      widget({ wait: '1h0m0s', env: [{ name: 'A', value: '1h' }] }),
      widget({ wait: '1h', env: [{ name: 'A', value: '1h0m0s' }] }),
    ],
    [
      'empty values that Go drops',
      widget({ paused: false, tls: { retries: 0 }, securityContext: { privileged: false } }),
      widget({ securityContext: { privileged: false } }),
      widget({ paused: false, tls: { retries: 0 } }),
    ],
    [
      "a custom kind's selector",
      widget({ selector: { matchLabels: { a: 'b' } } }),
      widget({ selector: { matchLabels: { a: 'b' }, matchExpressions: [] }, mode: 'fast' }),
      widget({ selector: { matchLabels: { a: 'b' }, matchExpressions: [notIn('c', 'd')] } }),
    ],
    [
      "Istio's selector, beside one that holds no labels",
      widget({ workloadSelector: { labels: { a: 'b' } }, secretKeySelector: { name: 'a' } }),
      widget({ workloadSelector: { labels: { a: 'b' } }, secretKeySelector: { name: 'a', key: 'b' } }),
      widget({ workloadSelector: { labels: { a: 'b', c: 'd' } }, secretKeySelector: { name: 'a' } }),
    ],
    [
      "a route's backends",
      widget({ backendRefs: named('a') }),
      widget({ backendRefs: [{ name: 'a', weight: 1 }] }),
      widget({ backendRefs: named('a', 'b') }),
    ],
    [
      'a value that only looks like an amount',
      widget({ averageValue: '1.0', value: '1.0' }),
      widget({ averageValue: '1', value: '1.0' }),
      widget({ averageValue: '1', value: '1' }),
    ],
    [
      'a policy that denies all by having no rules',
      policy({ podSelector: {} }),
      policy({ podSelector: {}, policyTypes: ['Ingress'] }),
      policy({ podSelector: {}, ingress: [{}] }),
    ],
    [
      'another version of a built-in kind',
      hpa('v1', { maxReplicas: 3, targetCPUUtilizationPercentage: 70 }),
      hpa('v2', { maxReplicas: 3, metrics: [{}] }),
      hpa('v2', { maxReplicas: 9, metrics: [{}] }),
    ],
  ])('%s', (_title, rendered, byPlatform, byPerson) => {
    expect(drift(rendered, byPlatform)).toEqual([]);
    expect(drift(rendered, byPerson)).toHaveLength(1);
  });
});

it('ignores an added or a removed field that ignoreDifferences names', () => {
  const ignoring = (source, path) => annotate(source, IGNORED_ANNOTATION, path);
  const narrow = ignoring(service({ selector: { app: 'a' } }), 'spec.selector.track');
  expect(drift(narrow, setIn(narrow, ['spec', 'selector', 'track'], 'b'))).toEqual([]);
  expect(drift(narrow, setIn(narrow, ['spec', 'selector', 'tier'], 'b'))).toEqual(['spec.selector.tier']);
  const nested = ignoring(widget({ scale: { size: 1 } }), 'spec.scale.size');
  expect(drift(nested, del(nested, 'spec.scale'))).toEqual([]);
});

it('gives the rendered object with its drift, and without what was injected', () => {
  const rendered = podSpec({ initContainers: [{ name: 'a', image: '1' }, ...named('b', 'c')] });
  const live = podSpec({ initContainers: [...named('c', 'mesh'), { name: 'a', image: '2', tty: true }] });
  expect(withDrift(rendered, driftOf(rendered, live, driftRulesFor([], [])))).toEqual(
    podSpec({ initContainers: [{ name: 'c' }, { name: 'a', image: '2' }] }),
  );
});

it('compares a live object of any shape', () => {
  const deep = Array.from({ length: 50_000 }).reduce((inner) => ({ not: inner, items: [inner] }), {});
  const shapes = [null, true, 0, '1e-999999999', [], [null, 1, [], { name: deep }], { toString: 1 }, deep];
  const folder = join(repository, 'test/fixtures/drift');
  const objects = readdirSync(folder).flatMap((file) =>
    readDocuments(readFileSync(join(folder, file)), file, new Diagnostics()).map(({ value }) => value),
  );
  const rules = driftRulesFor(objects, []);
  const pathsIn = (value) =>
    keysOf(value).flatMap((step) => [[step], ...pathsIn(value[step]).map((path) => [step, ...path])]);
  for (const rendered of objects) {
    for (const path of pathsIn(rendered).filter(([top]) => !['apiVersion', 'kind', 'metadata'].includes(top))) {
      const verdicts = shapes.map((shape) =>
        driftOf(
          rendered,
          updateIn(rendered, path, () => shape),
          rules,
        ),
      );
      const isJudged =
        getIn(rendered, path) !== null && !/caBundle|^Lease|status/.test([rendered.kind, ...path].join());
      if (isJudged) expect(verdicts.flat().length, `${rendered.kind} ${formatPath(path)}`).toBeGreaterThan(0);
    }
  }
});
