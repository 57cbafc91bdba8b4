import { describe, expect, it } from 'vitest';
import { formatPath } from '../../../../src/core/json.js';
import { Catalogue } from '../../../../src/core/kube/schemas/catalogue.js';
import { autoscaledIn, driftOf } from '../../../../src/status/judge/drift.js';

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
  driftOf(rendered, live, { catalogue: Catalogue.builtIn(), autoscaled: autoscaledIn(others) }).map(({ path }) =>
    formatPath(path),
  );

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
