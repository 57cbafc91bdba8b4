import { afterAll, beforeAll, expect, it } from 'vitest';
import { diff } from '../../src/api/diff.js';
import { parseFieldPath } from '../../src/core/field-path.js';
import { setIn } from '../../src/core/json.js';
import { Catalogue } from '../../src/core/kube/schemas/catalogue.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { configMap, deployment, service, smallFleet, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { reviewOfObjects } from '../support/reviews.js';
import { describeWith } from '../support/tools.js';

const object = (apiVersion, kind, body) => ({ apiVersion, kind, metadata: { name: 'a' }, ...body });
const { selector, template } = deployment('a').spec;
const wideTemplate = setIn(template, ['metadata', 'labels', 'tier'], 'x');
const controller = (kind) => object('apps/v1', kind, { spec: { selector, template: wideTemplate } });
const job = object('batch/v1', 'Job', { spec: { template: setIn(template, ['spec', 'restartPolicy'], 'Never') } });
const accessModes = ['ReadWriteOnce'];
const claim = { accessModes, storageClassName: 'a', resources: { requests: { storage: '2Gi' } } };
const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' };

/** An object, and updates to try on it one at a time. */
const UPDATES = [
  [controller('Deployment'), { 'spec.selector.matchLabels.tier': 'x', 'spec.replicas': 2 }],
  [controller('DaemonSet'), { 'spec.selector.matchLabels.tier': 'x', 'spec.minReadySeconds': 2 }],
  [controller('ReplicaSet'), { 'spec.selector.matchLabels.tier': 'x' }],
  [
    controller('StatefulSet'),
    {
      'spec.serviceName': 'b',
      'spec.podManagementPolicy': 'Parallel',
      'spec.volumeClaimTemplates': [{ metadata: { name: 'a' }, spec: claim }],
      'spec.minReadySeconds': 2,
    },
  ],
  [controller('StatefulSet'), { 'spec.podManagementPolicy': 'OrderedReady' }],
  [
    job,
    {
      'spec.template.spec.containers[0].image': 'b',
      'spec.completions': 2,
      'spec.parallelism': 2,
      'spec.managedBy': 'example.com/b',
      'spec.backoffLimit': 1,
    },
  ],
  [
    object('v1', 'Pod', { spec: template.spec }),
    { 'spec.containers[0].image': 'b', 'spec.containers[0].args': ['b'], 'spec.nodeSelector': { a: 'b' } },
  ],
  [service('a'), { 'spec.clusterIP': 'None', 'spec.type': 'NodePort', 'spec.selector.tier': 'x' }],
  [service('a', { clusterIP: '10.96.0.9' }), { 'spec.clusterIP': '10.96.0.8' }],
  [service('a', { clusterIP: 'None' }), { 'spec.clusterIP': undefined }],
  [
    { ...configMap('a'), immutable: true },
    { 'data.key': 'b', immutable: false, 'metadata.labels.a': 'b' },
  ],
  [object('v1', 'Secret', {}), { type: 'example.com/b', 'stringData.a': 'b' }],
  [object('v1', 'Secret', {}), { type: 'Opaque' }],
  [
    object('v1', 'PersistentVolumeClaim', { spec: claim }),
    {
      'spec.storageClassName': 'b',
      'spec.accessModes': ['ReadWriteMany'],
      'spec.volumeMode': 'Block',
      'spec.resources.requests.storage': '1Gi',
      'spec.volumeName': 'b',
    },
  ],
  [
    object('v1', 'PersistentVolume', { spec: { accessModes, capacity: { storage: '1Gi' }, hostPath: { path: '/a' } } }),
    { 'spec.hostPath.path': '/b', 'spec.volumeMode': 'Block', 'spec.capacity.storage': '2Gi' },
  ],
  [
    object('rbac.authorization.k8s.io/v1', 'RoleBinding', { roleRef }),
    { 'roleRef.name': 'edit', subjects: [{ kind: 'User', name: 'b' }] },
  ],
  [object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', { roleRef }), { 'roleRef.name': 'edit' }],
  [
    object('storage.k8s.io/v1', 'StorageClass', { provisioner: 'a' }),
    {
      provisioner: 'b',
      'parameters.a': 'b',
      reclaimPolicy: 'Retain',
      volumeBindingMode: 'WaitForFirstConsumer',
      allowVolumeExpansion: true,
    },
  ],
  [
    object('scheduling.k8s.io/v1', 'PriorityClass', { value: 1 }),
    { value: 2, preemptionPolicy: 'Never', description: 'b' },
  ],
  [
    object('networking.k8s.io/v1', 'IngressClass', { spec: { controller: 'example.com/a' } }),
    { 'spec.controller': 'example.com/b' },
  ],
  [object('node.k8s.io/v1', 'RuntimeClass', { handler: 'a' }), { handler: 'b' }],
];

describeWith(clusterTools, 'diff and a real API server', () => {
  let clusters;
  beforeAll(async () => {
    clusters = await startClusters(['eu-1']);
  });
  afterAll(() => clusters?.stop());

  function apply(manifest, query = '') {
    const { apiVersion, kind, metadata } = manifest;
    const { plural, namespaced } = Catalogue.builtIn().kindInfo(apiVersion, kind);
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespaced ? '/namespaces/default' : ''}/${plural}`;
    const call = { method: 'PATCH', contentType: 'application/apply-patch+yaml', body: JSON.stringify(manifest) };
    return clusters.request('eu-1', `${path}/${metadata.name}?fieldManager=test&force=true${query}`, call);
  }

  it('calls immutable exactly the updates that the server refuses', async () => {
    const [ours, servers] = [{}, {}];
    for (const [index, [base, updates]] of UPDATES.entries()) {
      const before = setIn(base, ['metadata', 'name'], `case-${index}`);
      expect(await apply(before)).toMatchObject({ status: 201 });
      for (const [field, value] of Object.entries(updates)) {
        const [after, name] = [setIn(before, parseFieldPath(field), value), `${index} ${base.kind} ${field}`];
        ours[name] = reviewOfObjects([before], [after]).changes[0].risk === 'immutable' ? 422 : 200;
        servers[name] = (await apply(after, '&dryRun=All')).status;
      }
    }
    expect(ours).toEqual(servers);
  });

  it('finds no change in objects that were applied by hand, and then the one that was made', async () => {
    const objects = [deployment('web', { namespace: 'shop' }), service('web', { namespace: 'shop' })];
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
    const root = makeFolder(smallFleet({ 'templates/shop/web.yaml': yaml(namespace, ...objects) }));
    const live = makeFolder();
    const changes = async () => {
      const dump = await clusters.kubectl('eu-1', ['get', 'namespaces,deployments,services', '-A', '-o', 'json']);
      writeFiles(live, { 'eu-1.json': dump });
      return (await diff({ root, live })).review.changes;
    };
    await clusters.kubectl('eu-1', ['apply', '-f', '-'], yaml(namespace, ...objects));
    expect(await changes()).toEqual([]);
    await clusters.kubectl('eu-1', ['-n', 'shop', 'set', 'image', 'deployment/web', 'web=other:2']);
    expect(await changes()).toMatchObject([
      { risk: 'restart', items: [{ fields: [{ before: 'other:2', after: 'example.com/web:1.0' }] }] },
    ]);
  });
});
