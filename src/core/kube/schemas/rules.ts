// API server rules that its schemas do not state. These are the ones that patches and traits most often break.

import { getIn, isList, type JsonObject, objectAt, own, type StringMap, stringAt } from '../../json.js';
import { listSome } from '../../words.js';
import { DNS_LABEL, isLabelKey, isLabelValue, LABEL_FORM, type LabelSelector, matchesLabels } from '../labels.js';
import type { Fault } from './problem.js';

/** Runs only after the object's fields have passed their type checks. */
export type ValidationRule = (object: JsonObject) => Fault | undefined;

const KEY_REMEDY = `Use ${LABEL_FORM}, after an optional prefix such as "example.com/".`;

const labels: ValidationRule = (metadata) => {
  for (const [key, value] of Object.entries(objectAt(metadata, 'labels') ?? {})) {
    if (!isLabelKey(key)) return { at: ['labels', key], says: 'is not a valid label name', remedy: KEY_REMEDY };
    if (typeof value === 'string' && !isLabelValue(value)) {
      return { at: ['labels', key], says: 'is not a valid label value', remedy: `Use ${LABEL_FORM}.` };
    }
  }
  return undefined;
};

const annotations: ValidationRule = (metadata) => {
  const key = Object.keys(objectAt(metadata, 'annotations') ?? {}).find((each) => !isLabelKey(each.toLowerCase()));
  if (key === undefined) return undefined;
  return { at: ['annotations', key], says: 'is not a valid annotation name', remedy: KEY_REMEDY };
};

/** A name of one DNS label, or of several with dots between them. */
function dnsName(
  at: readonly string[],
  parts: 'label' | 'dotted',
  most = parts === 'label' ? 63 : 253,
): ValidationRule {
  const characters = parts === 'label' ? 'digits and "-"' : 'digits, "-" and "."';
  const remedy = `Use at most ${most} lower-case letters, ${characters}, with a letter or digit at each end.`;
  return (object) => {
    const name = stringAt(object, ...at);
    if (name === undefined) return undefined;
    const isValid =
      DNS_LABEL.test(name) || (parts === 'dotted' && name.split('.').every((part) => DNS_LABEL.test(part)));
    return isValid && name.length <= most ? undefined : { at, says: 'is not a valid name', remedy };
  };
}

/** Of the fields that `isMember` picks, only one may be set. */
function exclusive(isMember: (name: string) => boolean): ValidationRule {
  return (object) => {
    const members = Object.keys(object).filter((name) => isMember(name) && (object[name] ?? '') !== '');
    if (members.length < 2) return undefined;
    const remedy = 'Keep just one. In a mergePatch, null removes a field.';
    return { says: `has ${listSome(members)} together`, remedy };
  };
}

const recreateAlone: ValidationRule = ({ type, rollingUpdate }) =>
  type === 'Recreate' && rollingUpdate
    ? { at: ['rollingUpdate'], says: 'cannot go with the type Recreate', remedy: 'Remove it, or change the type.' }
    : undefined;

export const selectsOwnPods: ValidationRule = (spec) => {
  const selector = objectAt(spec, 'selector') as LabelSelector;
  const podLabels = objectAt(spec, 'template', 'metadata', 'labels') as StringMap | undefined;
  const { matchLabels, matchExpressions } = selector;
  // The server reads a null label as an empty one.
  const isCarried = (key: string): boolean => {
    const label = own(podLabels, key);
    return label !== undefined && (label ?? '') === (matchLabels?.[key] ?? '');
  };
  const meetsExpressions = !matchExpressions || matchesLabels({ matchExpressions }, podLabels);
  if (meetsExpressions && Object.keys(matchLabels ?? {}).every(isCarried)) return undefined;
  return {
    at: ['selector'],
    says: "does not match the pod template's labels",
    remedy: 'Give the template every label that the selector asks for.',
  };
};

const jobRestartPolicy: ValidationRule = (spec) => {
  const at = ['template', 'spec', 'restartPolicy'];
  const policy = getIn(spec, at);
  if (policy === 'Never' || policy === 'OnFailure') return undefined;
  return { at, says: 'must be Never or OnFailure in a Job', remedy: 'Set it to one of the two.' };
};

const portsNamed: ValidationRule = ({ ports }) => {
  const index = isList(ports) && ports.length > 1 ? ports.findIndex((port) => !stringAt(port, 'name')) : -1;
  if (index < 0) return undefined;
  return { at: ['ports', index, 'name'], says: 'is required when a Service has several ports', remedy: 'Add it.' };
};

const HANDLERS = new Set(['exec', 'grpc', 'httpGet', 'tcpSocket']);
const objectName = dnsName(['metadata', 'name'], 'dotted');

export const RULES: ReadonlyMap<string, readonly ValidationRule[]> = new Map(
  Object.entries({
    'apps.v1.DaemonSet': [objectName],
    'apps.v1.DaemonSetSpec': [selectsOwnPods],
    'apps.v1.Deployment': [objectName],
    'apps.v1.DeploymentSpec': [selectsOwnPods],
    'apps.v1.DeploymentStrategy': [recreateAlone],
    'apps.v1.StatefulSet': [objectName],
    'apps.v1.StatefulSetSpec': [selectsOwnPods],
    'batch.v1.CronJob': [dnsName(['metadata', 'name'], 'dotted', 52)],
    'batch.v1.Job': [objectName],
    'batch.v1.JobSpec': [jobRestartPolicy],
    'core.v1.ConfigMap': [objectName],
    'core.v1.Container': [dnsName(['name'], 'label')],
    'core.v1.EnvVar': [exclusive((name) => name !== 'name')],
    'core.v1.Namespace': [dnsName(['metadata', 'name'], 'label')],
    'core.v1.Probe': [exclusive((name) => HANDLERS.has(name))],
    'core.v1.Secret': [objectName],
    'core.v1.Service': [dnsName(['metadata', 'name'], 'label')],
    'core.v1.ServiceAccount': [objectName],
    'core.v1.ServiceSpec': [portsNamed],
    'core.v1.Volume': [dnsName(['name'], 'label'), exclusive((name) => name !== 'name')],
    'meta.v1.ObjectMeta': [labels, annotations],
    'networking.v1.Ingress': [objectName],
  }),
);
