import type { KubeObject } from '../../core/kube/object.js';

export type ResourceType = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Listed without our label selector, because someone else's autoscaler can own the replicas of our Deployment. */
export const AUTOSCALER: ResourceType = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
export const STORAGE_CLASS: ResourceType = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
export const NODE: ResourceType = { apiVersion: 'v1', kind: 'Node' };

/**
 * Always searched for left-over objects, even if none of the kind is rendered: they run pods, take traffic or hold
 * data.
 */
export const ALWAYS_LISTED: readonly ResourceType[] = [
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
export function parseType(text: string): ResourceType {
  const slash = text.lastIndexOf('/');
  return { apiVersion: text.slice(0, Math.max(slash, 0)), kind: text.slice(slash + 1) };
}
