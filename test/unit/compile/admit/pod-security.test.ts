import { expect, it } from 'vitest';
import { mergeDeep } from '../../../../src/core/json.js';
import { podProblems } from '../../../../src/core/kube/admission/pod-security.js';
import { built, deployment, namespace, ours } from '../../../support/admission.js';

const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
const safe = { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } };
const context = (fields) => ({ securityContext: fields });

it.each([
  ['restricted', Infinity, {}, {}, []],
  [
    'baseline',
    Infinity,
    { hostPID: true, hostIPC: false },
    { ports: [{ hostPort: 0 }, { hostPort: 80 }] },
    ['hostPID', 'hostPort'],
  ],
  [
    'baseline',
    Infinity,
    { volumes: [{ hostPath: {} }, { nfs: {} }] },
    context({ privileged: true }),
    ['privileged', 'hostPath'],
  ],
  [
    'restricted',
    Infinity,
    {
      volumes: [
        { name: 'a', hostPath: {} },
        { name: 'b', nfs: {} },
        { name: 'c', csi: {}, nfs: null },
      ],
    },
    {},
    ['hostPath', 'nfs'],
  ],
  ['baseline', Infinity, {}, context({ capabilities: { add: ['CHOWN', 'SYS_ADMIN'] } }), [1]],
  [
    'restricted',
    Infinity,
    {},
    context({ capabilities: { add: ['CHOWN', 'NET_BIND_SERVICE'], drop: [] } }),
    ['drop', 0],
  ],
  ['restricted', 21, {}, context({ capabilities: { drop: [] } }), []],
  ['baseline', 33, {}, { livenessProbe: { httpGet: { host: 'a' } } }, []],
  ['baseline', 34, {}, { livenessProbe: { httpGet: { host: 'a' } } }, ['host']],
  [
    'baseline',
    31,
    context({ sysctls: [{ name: 'net.ipv4.tcp_rmem' }], seLinuxOptions: { type: 'container_engine_t' } }),
    {},
    ['name'],
  ],
  [
    'baseline',
    32,
    context({ sysctls: [{ name: 'net.ipv4.tcp_rmem' }], seLinuxOptions: { type: 'spc_t' } }),
    {},
    ['type'],
  ],
  ['restricted', Infinity, context({ runAsNonRoot: null, seccompProfile: null }), {}, ['runAsNonRoot', 'type']],
  ['restricted', 34, { hostUsers: false }, context({ runAsUser: 0 }), ['runAsUser']],
  ['restricted', 35, { hostUsers: false }, context({ runAsUser: 0, procMount: 'Unmasked' }), ['procMount']],
  ['baseline', 35, { hostUsers: false }, context({ procMount: 'Unmasked' }), []],
  ['restricted', 25, { os: { name: 'windows' } }, { securityContext: null }, []],
  ['restricted', 24, { os: { name: 'windows' } }, { securityContext: null }, ['allowPrivilegeEscalation', 'drop']],
])('%s at 1.%d, on a pod with %j and a container with %j, faults %j', (level, version, pod, container, fields) => {
  const spec = { ...mergeDeep(safe, pod), initContainers: [mergeDeep({ name: 'a', securityContext }, container)] };
  expect(podProblems({ spec }, { level, version }).map(({ path }) => path.at(-1))).toEqual(fields);
});

const shop = (labels) =>
  namespace(
    'shop',
    Object.fromEntries(Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value])),
  );
const onHost = deployment('web', { namespace: 'shop', pod: { hostNetwork: true } });
const probing = deployment('web', {
  namespace: 'shop',
  container: { livenessProbe: { httpGet: { host: 'a', port: 80 } } },
});
const nightly = {
  ...onHost,
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  spec: {
    schedule: '@daily',
    jobTemplate: { spec: { template: mergeDeep(onHost.spec.template, { spec: { restartPolicy: 'Never' } }) } },
  },
};

it.each([
  [
    { enforce: 'baseline' },
    onHost,
    /^error .*: hostNetwork: true: Deployment shop\/web: spec.template.spec.hostNetwork must not be true, since Namespace shop enforces/,
  ],
  [{ enforce: 'baseline', warn: 'baseline' }, nightly, /^error .*: hostNetwork: true: CronJob/],
  [{ warn: 'baseline' }, onHost, /^warning .*warns by the Pod Security level baseline/],
  [{ audit: 'restricted', enforce: 'privileged' }, onHost],
  [{ enforce: 'baseline' }, probing, /^error .*host must not be set/],
  [{ enforce: 'baseline', 'enforce-version': 'v1.33' }, probing],
  [
    { enforce: 'privileged', 'enforce-version': '1.33' },
    onHost,
    /^error .*enforce-version: "1.33": .*is not a version of Pod Security/,
  ],
  [{ enforce: 'strict' }, onHost, /^error .*is not a level of Pod Security/],
])('with the labels %j', async (labels, object, expected) => {
  expect((await built([shop(labels), object])).diagnostics).toEqual(expected ? [expect.stringMatching(expected)] : []);
});

it("takes the latest to be the cluster's own version", async () => {
  const clusters = ['1.33', '1.34'].map((kubernetesVersion, index) =>
    ours('Cluster', `c${index}`, { kubernetesVersion }),
  );
  expect((await built([shop({ enforce: 'baseline' }), probing], { clusters })).diagnostics).toEqual([
    expect.stringMatching(/on cluster c1\)$/),
  ]);
});

it("judges by another workload's Namespace, and blames the trait that added a container", async () => {
  const web = deployment('web', { namespace: 'shop', pod: safe, container: { securityContext } });
  const container = { name: 'proxy', image: 'proxy:1', securityContext: { capabilities: { drop: ['ALL'] } } };
  const policies = [
    ours('TraitPolicy', 'proxy', {
      workloads: { names: ['app'] },
      traits: [{ type: 'sidecar', properties: { container } }],
    }),
  ];
  const files = { 'templates/base.yaml': JSON.stringify(shop({ enforce: 'restricted' })) };
  expect((await built([web], { files, policies })).diagnostics).toEqual([
    expect.stringMatching(/^error policies\/all.yaml: .*allowPrivilegeEscalation must be false/),
  ]);
});

it('warns of what is published, and refuses a label that would stop it', async () => {
  const strict = [shop({ enforce: 'baseline' }), onHost];
  expect(await built(strict, { after: await built(strict, { validation: 'off' }) })).toMatchObject({
    failed: false,
    diagnostics: [expect.any(String)],
  });
  expect(await built(strict, { after: await built([shop({}), onHost]) })).toMatchObject({ failed: true });
});

it("only warns on OpenShift, which fills in a pod's securityContext", async () => {
  const objects = [namespace('default', { 'pod-security.kubernetes.io/enforce': 'restricted' }), deployment('web')];
  const clusters = [ours('Cluster', 'one', { apis: ['security.openshift.io/v1'] })];
  const { failed, remedies } = await built(objects, { clusters });
  expect([failed, remedies[0]]).toEqual([false, expect.stringContaining('what OpenShift does to it first')]);
});
