import { stringAt } from '../json.js';
import { groupKindOf, identityKey, type KubeObject } from './object.js';

export const HPA = 'HorizontalPodAutoscaler.autoscaling';
export const KEDA = 'ScaledObject.keda.sh';

/** The key by which an autoscaler refers to an object. It has no group, since the autoscaler may omit that. */
export function scaleKeyOf({ kind, metadata: { namespace = '', name } }: KubeObject): string {
  return identityKey({ group: '', kind, namespace, name });
}

/** The scale key of what an HPA or KEDA's ScaledObject scales; nothing for any other object. */
export function scaledBy(object: KubeObject): string | undefined {
  if (![HPA, KEDA].includes(groupKindOf(object))) return undefined;
  const kind = stringAt(object, 'spec', 'scaleTargetRef', 'kind') ?? 'Deployment';
  const name = stringAt(object, 'spec', 'scaleTargetRef', 'name') ?? '';
  return identityKey({ group: '', kind, namespace: object.metadata.namespace ?? '', name });
}

export function scales(autoscaler: KubeObject, object: KubeObject): boolean {
  return scaledBy(autoscaler) === scaleKeyOf(object);
}
