import { describe, expect, it } from 'vitest';
import { configMap, deployment, service, workload, yaml } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, object, use } from '../../../../support/traits.js';

const RBAC = 'rbac.authorization.k8s.io';
const own = [
  object('v1', 'Namespace', 'old'),
  object('v1', 'ServiceAccount', 'old/web'),
  object(
    'v1',
    'PersistentVolumeClaim',
    'old/web',
    'spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}',
  ),
  object('cert-manager.io/v1', 'Certificate', 'old/web'),
  service('web', { namespace: 'old' }),
];
const move = (more = {}, target = undefined) => [use('namespace', { name: 'new', ...more }, target)];
const binding = (kind, id, subjects) =>
  object(`${RBAC}/v1`, kind, id, { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' }, subjects });
const account = (name, namespace) => ({ kind: 'ServiceAccount', name, namespace });

describe('a reference', () => {
  // Each holder is made with a namespace and a name to refer to.
  const holders = {
    'a ClusterRoleBinding subject': (ns, name) => binding('ClusterRoleBinding', 'it', [account(name, ns)]),
    'a RoleBinding subject': (ns, name) => binding('RoleBinding', 'new/it', [account(name, ns)]),
    'a ServiceAccount as a user': (ns, name) =>
      binding('ClusterRoleBinding', 'it', [{ kind: 'User', name: `system:serviceaccount:${ns}:${name}` }]),
    "a webhook's Service": (ns, name) =>
      object(
        'admissionregistration.k8s.io/v1',
        'ValidatingWebhookConfiguration',
        'it',
        `webhooks: [{name: a.b.c, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: ${name}, namespace: ${ns}}}}]`,
      ),
    "a webhook's CA": (ns, name) =>
      object(
        'admissionregistration.k8s.io/v1',
        'MutatingWebhookConfiguration',
        'it',
        `metadata: {annotations: {cert-manager.io/inject-ca-from: ${ns}/${name}}}`,
      ),
    "an APIService's Service": (ns, name) =>
      object(
        'apiregistration.k8s.io/v1',
        'APIService',
        'v1.a.io',
        `spec: {group: a.io, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: ${name}, namespace: ${ns}}}`,
      ),
    "a CRD's conversion Service": (ns, name) =>
      object(
        'apiextensions.k8s.io/v1',
        'CustomResourceDefinition',
        'as.a.io',
        `spec: {group: a.io, scope: Cluster, names: {kind: A, plural: as}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: ${name}, namespace: ${ns}}}}}}`,
      ),
    "a volume's claim": (ns, name) =>
      object(
        'v1',
        'PersistentVolume',
        'it',
        `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}, claimRef: {name: ${name}, namespace: ${ns}}}`,
      ),
    "a certificate's host": (ns, name) =>
      object(
        'cert-manager.io/v1',
        'Certificate',
        'new/it',
        `spec: {dnsNames: [${name}.${ns}.svc, ${name}.${ns}.svc.cluster.local, web.old.example.com]}`,
      ),
    "a Prometheus's Alertmanager": (ns, name) =>
      object(
        'monitoring.coreos.com/v1',
        'Prometheus',
        'new/it',
        `spec: {alerting: {alertmanagers: [{name: ${name}, namespace: ${ns}}]}}`,
      ),
    "a route's backend": (ns, name) =>
      object(
        'gateway.networking.k8s.io/v1',
        'HTTPRoute',
        'new/it',
        `spec: {rules: [{backendRefs: [{name: ${name}, namespace: ${ns}}]}]}`,
      ),
  };
  const after = async (holder) =>
    (await applyTraits([...own, holder], move()))[`${holder.kind}/${holder.metadata.name}`];

  it.each(Object.entries(holders))("in %s moves only when it is to the workload's own object", async (_name, make) => {
    expect(await after(make('old', 'web'))).toEqual(make('new', 'web'));
    expect(await after(make('old', 'stranger'))).toEqual(make('old', 'stranger'));
    expect(await after(make('monitoring', 'web'))).toEqual(make('monitoring', 'web'));
  });

  it("to the workload's own Namespace moves, and to another does not", async () => {
    const key = 'kubernetes.io/metadata.name';
    const policy = (ns) =>
      object(
        'networking.k8s.io/v1',
        'NetworkPolicy',
        'new/it',
        `spec: {podSelector: {}, ingress: [{from: [{namespaceSelector: {matchLabels: {${key}: ${ns}, team: old}, matchExpressions: [{key: ${key}, operator: In, values: [${ns}, other]}, {key: team, operator: In, values: [old]}]}}]}]}`,
      );
    expect(await after(policy('old'))).toEqual(policy('new'));
  });

  it('to an object that names no namespace moves with it', async () => {
    const objects = [
      object('v1', 'ServiceAccount', 'web'),
      binding('ClusterRoleBinding', 'it', [account('web', 'default'), account('web'), account('default', 'default')]),
    ];
    expect((await applyTraits(objects, move()))['ClusterRoleBinding/it'].subjects).toEqual([
      account('web', 'new'),
      account('web', 'new'),
      account('default', 'default'),
    ]);
  });
});

it('moves namespaced objects, renames their Namespace and leaves the rest unscoped', async () => {
  const result = await applyTraits(
    [...own, object('v1', 'Namespace', 'tenant'), object(`${RBAC}/v1`, 'ClusterRole', 'reader')],
    move(),
  );
  expect(
    Object.fromEntries(Object.entries(result).map(([id, { metadata }]) => [id, metadata.namespace])),
  ).toStrictEqual({
    'Namespace/new': undefined,
    'Namespace/tenant': undefined,
    'ClusterRole/reader': undefined,
    'ServiceAccount/web': 'new',
    'PersistentVolumeClaim/web': 'new',
    'Certificate/web': 'new',
    'Service/web': 'new',
  });
});

it("creates the new namespace in place of the Workload's", async () => {
  const files = { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'old' })) };
  expect(Object.keys(await applyTraits([deployment('web')], move(), { files }))).toEqual([
    'Deployment/web',
    'Namespace/new',
  ]);
});

describe('with several namespaces', () => {
  const objects = [...own, binding('RoleBinding', 'kube-system/auth', [account('web', 'old')])];

  it('moves the one in "from", and references from the others', async () => {
    const result = await applyTraits(objects, move({ from: 'old' }));
    expect(result['RoleBinding/auth']).toEqual(binding('RoleBinding', 'kube-system/auth', [account('web', 'new')]));
  });
  it('moves all when asked', async () => {
    expect((await applyTraits(objects, move({ from: '*' })))['RoleBinding/auth'].metadata.namespace).toBe('new');
  });
  it('keeps the Namespace while objects stay in it', async () => {
    expect(await applyTraits(own, move({}, [{ kind: 'Service' }, { kind: 'Namespace' }]))).toHaveProperty([
      'Namespace/old',
    ]);
  });

  const sealed = object('v1', 'Secret', 'old/key', {
    data: { a: 'ENC[AES256_GCM,data:YQ==,type:str]' },
    sops: { mac: 'ENC[x]' },
  });
  itRefuses([
    [
      'to guess which one moves',
      objects,
      move(),
      'kube-system and old (on cluster eu-1) Say which one moves with "from", such as from: old',
    ],
    [
      'to leave a reference behind',
      objects,
      move({}, { namespace: 'old' }),
      'RoleBinding kube-system/auth refers to ServiceAccount old/web',
    ],
    [
      'to part pods from a SOPS Secret',
      own,
      move(),
      'Secret old/key is encrypted',
      { files: { 'templates/shop/key.yaml': yaml(sealed) } },
    ],
    ['a "from" that the workload does not have', own, move({ from: 'odl' }), 'no object'],
    ['a bad name', [configMap('a')], move({ name: 'New_One' }), 'name'],
  ]);
});
