import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../src/core/json.js';
import type { Case, Measurement } from '../support/case.js';
import { describeMeasurement, inTurns, makeCold, timeFanfold } from '../support/measure.js';
import { ours, WORKLOADS, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';

const POD = 'object.spec.template.spec';
const each = (test: string): string => `${POD}.containers.all(c, ${test})`;

/** What platform teams commonly demand of a Deployment. */
const DEMANDS = [
  'object.spec.replicas <= 20',
  "'app' in object.metadata.labels",
  "object.metadata.labels.region.startsWith('region-')",
  "object.metadata.namespace != 'default'",
  "object.spec.strategy.type == 'RollingUpdate'",
  'object.spec.selector.matchLabels.all(key, key in object.spec.template.metadata.labels)',
  `!${POD}.?hostNetwork.orValue(false)`,
  `!has(${POD}.volumes) || ${POD}.volumes.all(v, !has(v.hostPath))`,
  `${POD}.securityContext.runAsUser >= 1000`,
  `${POD}.terminationGracePeriodSeconds <= 60`,
  each("c.image.startsWith('example.com/')"),
  each("c.image.matches(':[0-9]+[.][0-9]+[.][0-9]+$')"),
  each("c.imagePullPolicy != 'Never'"),
  each("quantity(c.resources.limits.memory).isLessThan(quantity('4Gi'))"),
  each("'cpu' in c.resources.requests"),
  each('has(c.readinessProbe) && has(c.livenessProbe)'),
  each('c.securityContext.readOnlyRootFilesystem'),
  each('c.ports.all(p, p.containerPort > 1024)'),
  each("c.env.all(e, !e.name.contains('PASSWORD') || !has(e.value))"),
  each('c.env.all(e, has(e.value) != has(e.valueFrom))'),
];

/** It reads the one value that differs on every cluster, so none of its verdicts can be reused. */
const COSTLY = each("c.env.all(e, !e.?value.orValue('').contains('PRIVATE KEY'))");

function policyFor(expression: string, index: number): JsonObject[] {
  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: `demand-${index}` }];
  const rule = {
    apiGroups: ['apps'],
    apiVersions: ['v1'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['deployments'],
  };
  const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression }] };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ];
}

/** Adds to the plain case. Its CRDs go to one cluster and judge all: on every one they would be five times the output. */
function writeChecks(root: string, crds: string, demands: readonly string[]): void {
  cpSync(crds, join(root, 'templates/gateway-api'), { recursive: true, filter: (path) => !path.includes('_vap_') });
  writeDocuments(root, 'templates/demands.yaml', demands.flatMap(policyFor));
  writeDocuments(root, 'policies/placement.yaml', [
    ours('PlacementPolicy', 'everywhere', { workloads: { names: ['shop-*', 'demands'] }, clusters: {} }),
    ours('PlacementPolicy', 'crds', { workloads: { names: ['gateway-api'] }, clusters: { names: ['cluster-00000'] } }),
  ]);
  const patch = { spec: { template: { spec: { securityContext: { seccompProfile: { type: 'RuntimeDefault' } } } } } };
  writeDocuments(root, 'policies/rules.yaml', [
    ours('TraitPolicy', 'confined', {
      priority: -1,
      traits: [{ type: 'mergePatch', target: { kind: 'Deployment' }, properties: { patch } }],
    }),
    ...demands.map((check, index) => ours('Rule', `demand-${index}`, { objects: [{ kind: 'Deployment' }], check })),
  ]);
  for (const name of WORKLOADS) {
    const rules = [{ matches: [{ path: { value: `/${name}` } }], backendRefs: [{ name: 'front', port: 7006 }] }];
    writeDocuments(root, `templates/${name}/more.yaml`, [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
      },
      {
        apiVersion: 'gateway.networking.k8s.io/v1',
        kind: 'HTTPRoute',
        metadata: { name },
        spec: { parentRefs: [{ name: 'edge' }], rules },
      },
    ]);
  }
}

export const admission: Case = {
  name: 'admission',
  run(bench) {
    const crds = process.env.GATEWAY_API_CRDS;
    if (!crds) return bench.note('skipped', "set GATEWAY_API_CRDS to the Gateway API's config/crd/standard folder");
    const coldBuildWith = (demands?: readonly string[]): (() => Measurement) => {
      const root = bench.scratch();
      writePlainFleet(root);
      if (demands) writeChecks(root, crds, demands);
      return () => {
        makeCold(root);
        return timeFanfold(root, ['build']);
      };
    };
    const [plain, checked, costly] = inTurns(
      11,
      coldBuildWith(),
      coldBuildWith(DEMANDS),
      coldBuildWith(DEMANDS.with(-1, COSTLY)),
    );
    bench.note('the plain case; with all the checks', [plain, checked].map(describeMeasurement).join('; '));
    bench.target('with the checks, over plain', checked.seconds / plain.seconds, { atMost: 1.3 });
    bench.note(
      'with a policy and a Rule that read what differs on every cluster',
      (costly.seconds / plain.seconds).toFixed(2),
    );
  },
};
