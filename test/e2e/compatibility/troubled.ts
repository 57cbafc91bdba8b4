import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { makeDumps } from '../../support/dumps.js';
import { cluster, configMap, deployment, service, serviceExport, workload, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { makeRepository } from '../../support/git.js';
import { only } from '../../support/multicluster.js';
import { failingOn, inEnv, release, waves } from '../../support/rollouts.js';
import { at, place } from './releases.js';

// A fleet in which as much as possible has gone wrong, so that its stored files use their rarer fields.

const namespace = 'shop';
const on = (...names) => ({ names });
const ports = (port) => [{ name: 'http', port }];
const exported = (name, spec, addresses) => [
  service(name, { namespace, ...spec }),
  serviceExport(name, { namespace, addresses }),
];

const clusters = [cluster('dev-1', { env: 'dev' }), cluster('eu-1', { env: 'prod' }), cluster('us-1', { env: 'prod' })];

const shopAt = (tag) => ({
  ...release(tag),
  'templates/shop/namespace.yaml': yaml({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'front', labels: { tag } },
  }),
  'templates/shop/secret.yaml': yaml({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'key', namespace: 'front' },
    stringData: { key: `ENC[AES256_GCM,data:${btoa(tag)},type:str]` },
    sops: { mac: 'ENC[AES256_GCM,data:bWFj,type:str]' },
  }),
});

/** The workload `shop` before the update that halted. */
export const SHOP = shopAt('1.0');

const apiOn = (...names) =>
  place('api', {
    clusters: on(...names),
    pick: { count: 2, handover: true, spread: [{ label: 'env', maxSkew: 2 }] },
    replicas: [{ total: 9, weights: [{ clusters: on('us-1'), weight: 3 }] }],
  });
const pausedNear = (name) =>
  place('paused', {
    clusters: inEnv('prod'),
    pick: { count: 1, prefer: [{ clusters: on(name), weight: 1 }] },
    createOnly: true,
  });

const sourceOf = (url) => ({
  'clusters/all.yaml': yaml(...clusters, cluster('edge-1')),

  'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'front' })),
  ...SHOP,
  ...place('shop', { clusters: on('dev-1', 'eu-1') }),
  ...waves([
    { name: 'dev', clusters: inEnv('dev'), maxUnknown: 1 },
    { name: 'prod', clusters: inEnv('prod'), manual: true },
  ]),

  'templates/api.yaml': yaml(deployment('api', { namespace })),
  ...apiOn('dev-1', 'eu-1'),

  'templates/db.yaml': yaml({ ...deployment('db', { namespace }), status: { replicas: 0 } }),
  ...place('db', { clusters: on('eu-1'), wantSingletonReportedState: true }),

  'templates/paused/workload.yaml': yaml(workload('paused', { namespace, kustomize: {} })),
  'templates/paused/kustomization.yaml': yaml({
    resources: [`${url}/git/bases//paused?ref=main`, `${url}/settings.yaml`],
    patches: [{ target: { kind: 'Deployment' }, patch: '- {op: add, path: /spec/paused, value: true}' }],
  }),
  ...pausedNear('us-1'),

  'templates/data.yaml': yaml({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace },
    spec: {},
  }),
  'policies/data.yaml': yaml({
    apiVersion: 'control.kubestellar.io/v1alpha1',
    kind: 'BindingPolicy',
    metadata: { name: 'data' },
    spec: {
      clusterSelectors: [inEnv('prod')],
      downsync: [{ resources: ['persistentvolumeclaims'], wantMultiWECReportedState: true }],
    },
  }),

  ...only('us-1', ...exported('door', { ports: ports(80) }, '192.0.2.1'), ...exported('peers')),
});

const changes = {
  ...shopAt('broken'),
  ...apiOn('eu-1', 'us-1'),
  ...pausedNear('eu-1'),
  // eu-1 would win by name, but us-1 was first. The export of `lost` has no Service.
  ...only('eu-1', ...exported('door', { ports: ports(81) }), serviceExport('lost', { namespace })),
  ...only('us-1', ...exported('door', { ports: ports(80) }, '192.0.2.1'), ...exported('peers', { clusterIP: 'None' })),
};

/** Removes a cluster, a workload and a claim, changes a selector and a SOPS file, and ends the conflict. */
export const RISKY_CHANGE = {
  'clusters/all.yaml': yaml(...clusters),
  'templates/data.yaml': null,
  'policies/data.yaml': null,
  'templates/db.yaml': yaml(deployment('db', { namespace })).replaceAll('app: db', 'app: store'),
  ...shopAt('1.2'),
  ...only('eu-1'),
};

/** `shop` fails on dev-1. On eu-1 it has drifted, an object is left over and a Namespace is missing. */
export const troubledDumps = (root) =>
  makeDumps(root, (objects, name) => {
    if (name === 'edge-1') return null;
    const web = objects.filter(({ metadata }) => metadata.name === 'web');
    failingOn('dev-1')(web, name);
    if (name !== 'eu-1') return objects;
    web.find(({ kind }) => kind === 'Service').spec.selector.app = 'other';
    return [
      ...objects.filter(({ metadata }) => metadata.name !== 'front'),
      configMap('old', {}, { namespace, labels: { 'fanfold.dev/workload': 'shop' } }),
      {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'one', labels: { 'kubernetes.io/arch': 'arm64' } },
        status: {
          capacity: { 'nvidia.com/gpu': '1' },
          allocatable: { 'nvidia.com/gpu': '1' },
          nodeInfo: { kubeletVersion: 'v1.34.0' },
        },
      },
    ];
  });

export async function makeTroubledFleet(remotes) {
  const base = {
    'paused/kustomization.yaml': 'resources: [app.yaml]\n',
    'paused/app.yaml': yaml(deployment('paused')),
  };
  remotes.addRepository('bases', makeRepository(base));
  remotes.addFile('/settings.yaml', yaml(configMap('settings')));
  const tools = makeFolder({ kubectl: '#!/bin/sh\necho "connection refused" >&2\nexit 1\n' });
  chmodSync(join(tools, 'kubectl'), 0o755);
  const env = { PATH: `${tools}${delimiter}${process.env.PATH}` };
  const root = makeFolder(sourceOf(remotes.url));
  const run = async (...args) => {
    const { code, stdout, stderr } = await fanfold(root, args, { env });
    expect(code, stdout + stderr).toBe(0);
  };

  await run('vendor');
  await run('build');
  writeFiles(root, changes);
  await run('build');
  await run('collect', '--from-dir', troubledDumps(root), at(0));
  await run('collect', '--cluster=edge-1', at(0));
  return root;
}
