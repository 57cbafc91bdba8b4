import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { LAST_APPLIED, leftoversIn, withoutClusterValues } from '../../../../src/core/kube/copied.js';
import { object } from '../../../support/traits.js';

const made = (type, text, metadata = {}) => {
  const [apiVersion, kind] = type.split(' ');
  const fields = parse(text) ?? {};
  return object(apiVersion, kind, 'shop/it', { ...fields, metadata: { ...fields.metadata, ...metadata } });
};
const copied = (type, text) => made(type, text, { uid: 'u' });
const applied = (spec) => `metadata: {annotations: {${LAST_APPLIED}: '${JSON.stringify({ spec })}'}}`;
const WEBHOOKS = 'admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration';

describe.each([
  [
    'allocated addresses and ports',
    'v1 Service',
    'spec: {type: LoadBalancer, clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], healthCheckNodePort: 31000, ports: [{port: 80, nodePort: 30001}]}',
    'spec: {type: LoadBalancer, ports: [{port: 80}]}',
  ],
  [
    'only the port that was not applied',
    'v1 Service',
    `${applied({ clusterIP: '10.0.0.9', ports: [{ nodePort: 30001 }] })}\nspec: {type: NodePort, clusterIP: 10.0.0.9, ports: [{nodePort: 30001}, {port: 2, nodePort: 30002}]}`,
    `${applied({ clusterIP: '10.0.0.9', ports: [{ nodePort: 30001 }] })}\nspec: {type: NodePort, clusterIP: 10.0.0.9, ports: [{nodePort: 30001}, {port: 2}]}`,
  ],
  [
    'its owner, and what controllers noted',
    'apps/v1 Deployment',
    'metadata: {ownerReferences: [{uid: a}], finalizers: [foregroundDeletion, example.com/mine, orphan], annotations: {deployment.kubernetes.io/revision: "4"}}',
    'metadata: {finalizers: [example.com/mine]}',
  ],
  [
    'its binding',
    'v1 PersistentVolumeClaim',
    'metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes"}}\nspec: {volumeName: pvc-1, volumeMode: Block}',
    'spec: {volumeMode: Block}',
  ],
  [
    'its binding, but not a volume that it asked for',
    'v1 PersistentVolumeClaim',
    'metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}\nspec: {volumeName: archive}',
    'spec: {volumeName: archive}',
  ],
  ["its claim's uid", 'v1 PersistentVolume', 'spec: {claimRef: {name: a, uid: b}}', 'spec: {claimRef: {name: a}}'],
  [
    'its token',
    'v1 ServiceAccount',
    'secrets: [{name: it-token-x7k2p}, {name: ci-token-admin}]',
    'secrets: [{name: ci-token-admin}]',
  ],
  [
    'its token',
    'v1 Secret',
    'type: kubernetes.io/service-account-token\ndata: {token: YQ==}',
    'type: kubernetes.io/service-account-token',
  ],
  [
    'its node and token',
    'v1 Pod',
    'spec: {nodeName: n, priority: 0, volumes: [{name: kube-api-access-abcde}, {name: a}], containers: [{name: c, volumeMounts: [{name: kube-api-access-abcde}]}]}',
    'spec: {volumes: [{name: a}], containers: [{name: c}]}',
  ],
  [
    'aggregated rules',
    'rbac.authorization.k8s.io/v1 ClusterRole',
    'aggregationRule: {}\nrules: [{}]',
    'aggregationRule: {}',
  ],
  [
    'an injected CA',
    WEBHOOKS,
    'metadata: {annotations: {cert-manager.io/inject-ca-from: a/b}}\nwebhooks: [{clientConfig: {url: a, caBundle: YQ==}}]',
    'metadata: {annotations: {cert-manager.io/inject-ca-from: a/b}}\nwebhooks: [{clientConfig: {url: a}}]',
  ],
])('%s, in a %s', (_name, type, before, after) => {
  it('go from a copy, and stay where they were written by hand', () => {
    expect(withoutClusterValues(copied(type, before))).toEqual(copied(type, after));
    expect(leftoversIn(copied(type, before))).toEqual([]);
    expect(withoutClusterValues(made(type, before))).toEqual(made(type, before));
  });
});

it("drops a Job's generated selector, unless it is manual", () => {
  const labels = '{controller-uid: a, batch.kubernetes.io/job-name: it, team: b}';
  const spec = `selector: {matchLabels: {controller-uid: a}}, template: {metadata: {labels: ${labels}}}`;
  expect(withoutClusterValues(made('batch/v1 Job', `spec: {${spec}}`)).spec).toEqual({
    template: { metadata: { labels: { team: 'b' } } },
  });
  const manual = copied('batch/v1 Job', `spec: {manualSelector: true, ${spec}}`);
  expect(withoutClusterValues(manual)).toEqual(manual);
});

it.each([
  [
    'spec.ports.0.nodePort',
    copied('v1 Service', 'spec: {type: NodePort, clusterIP: None, ports: [{nodePort: 30001}]}'),
  ],
  ['webhooks.0.clientConfig.caBundle', copied(WEBHOOKS, 'webhooks: [{clientConfig: {caBundle: YQ==}}]')],
  ['metadata.ownerReferences', made('v1 ConfigMap', 'metadata: {ownerReferences: [{uid: a}]}')],
  ['metadata.name', copied('v1 PersistentVolume', 'metadata: {annotations: {pv.kubernetes.io/provisioned-by: a}}')],
])('keeps and names %s, which may be meant', (path, written) => {
  expect(withoutClusterValues(written)).toEqual(written);
  expect(leftoversIn(written).map((each) => each.path.join('.'))).toEqual([path]);
});
