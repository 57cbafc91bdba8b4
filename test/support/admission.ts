// Small fleets for the tests of admission, planned in memory.
import { FanfoldError } from '../../src/core/diagnostics.js';
import { toYaml } from '../../src/core/kube/yaml/write.js';
import { planInMemory } from './compile.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const yaml = (documents) => documents.map((each) => (typeof each === 'string' ? each : toYaml(each))).join('---\n');

export const ours = (kind, name, spec, labels = {}) => ({
  apiVersion: 'fanfold.dev/v1',
  kind,
  metadata: { name, labels },
  spec,
});

export const namespace = (name, labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });

export function deployment(name, { namespace = 'default', container = {}, pod = {}, ...spec } = {}) {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name, image: 'web:1', ...container }], ...pod },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export const rulesFor = (resource, more = {}) => [
  { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [resource], ...more },
];

/** It judges Deployments, unless `spec` says otherwise. */
export const policy = (name, spec) => ({
  apiVersion: ADMISSION,
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name },
  spec: { matchConstraints: { resourceRules: rulesFor('deployments') }, ...spec },
});

export const binding = (name, spec = {}) => ({
  apiVersion: ADMISSION,
  kind: 'ValidatingAdmissionPolicyBinding',
  metadata: { name },
  spec: { policyName: name, validationActions: ['Deny'], ...spec },
});

/**
 * Builds one workload of `objects` for every cluster. Each diagnostic comes back as `severity file: the line's text:
 * message`. `after` is the result of the build before.
 */
export async function built(
  objects,
  { policies = [], clusters = [ours('Cluster', 'one', {})], files = {}, after, validation, output } = {},
) {
  const all = {
    'templates/app.yaml': yaml(objects),
    'clusters/all.yaml': yaml(clusters),
    'policies/all.yaml': yaml([ours('PlacementPolicy', 'all', { workloads: {}, clusters: {} }), ...policies]),
    ...files,
  };
  const result = await planInMemory(all, [], { after, validation, output }).catch((error) => {
    if (error instanceof FanfoldError) return error;
    throw error;
  });
  const lineOf = ({ file, line }) => all[file]?.split('\n')[line - 1].trim();
  return {
    files: result.files,
    raw: result.diagnostics,
    failed: result instanceof FanfoldError,
    diagnostics: result.diagnostics.map((each) => `${each.severity} ${each.file}: ${lineOf(each)}: ${each.message}`),
    remedies: result.diagnostics.map(({ remedy }) => remedy),
  };
}
