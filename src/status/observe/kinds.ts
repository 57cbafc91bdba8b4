import type { KubeObject } from '../../core/kube/object.js';

export type Type = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Listed whole, as an autoscaler that is not ours owns a Deployment's replicas all the same. */
export const AUTOSCALER: Type = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
export const NODE: Type = { apiVersion: 'v1', kind: 'Node' };

/** Searched for left-overs even where nothing of the kind is rendered: they run pods, take traffic or hold data. */
export const SWEPT_TYPES: readonly Type[] = [
  { apiVersion: 'apps/v1', kind: 'DaemonSet' },
  { apiVersion: 'apps/v1', kind: 'Deployment' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet' },
  { apiVersion: 'batch/v1', kind: 'CronJob' },
  { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' },
  { apiVersion: 'v1', kind: 'ConfigMap' },
  { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
  { apiVersion: 'v1', kind: 'Service' },
  AUTOSCALER,
];

/** Reads `apps/v1/Deployment`, as a report's `kinds` spell it. */
export function parseType(text: string): Type {
  const slash = text.lastIndexOf('/');
  return { apiVersion: text.slice(0, Math.max(slash, 0)), kind: text.slice(slash + 1) };
}
