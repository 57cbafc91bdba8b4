import { stringAt } from '../json.js';
import { groupKindOf, identityKey, type KubeObject } from './object.js';

export const HPA = 'HorizontalPodAutoscaler.autoscaling';
export const KEDA = 'ScaledObject.keda.sh';

/** The key by which an autoscaler names an object: without the group, which it may leave out. */
export function scaleKeyOf({ kind, metadata: { namespace = '', name } }: KubeObject): string {
  return identityKey({ group: '', kind, namespace, name });
}

/** The scale key of what an HPA or KEDA's ScaledObject scales; nothing for any other object. */
export function scaledBy(object: KubeObject): string | undefined {
  if (![HPA, KEDA].includes(groupKindOf(object))) return undefined;
  const [kind = 'Deployment', name = ''] = ['kind', 'name'].map((field) =>
    stringAt(object, 'spec', 'scaleTargetRef', field),
  );
  return identityKey({ group: '', kind, namespace: object.metadata.namespace ?? '', name });
}

export function scales(autoscaler: KubeObject, object: KubeObject): boolean {
  return scaledBy(autoscaler) === scaleKeyOf(object);
}
