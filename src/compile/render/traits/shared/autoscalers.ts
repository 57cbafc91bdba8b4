import { HPA, scales } from '../../../../core/kube/autoscalers.js';
import type { KubeObject } from '../../../../core/kube/object.js';
import type { TraitContext } from '../../trait.js';
import { objectsOfKind } from './neighbours.js';

/** The object's HorizontalPodAutoscaler, unless the `autoscale` trait made it and so keeps it in step. */
export function writtenAutoscalerOf(object: KubeObject, context: TraitContext): KubeObject | undefined {
  if (context.applied.includes('autoscale')) return undefined;
  return objectsOfKind(context.objects, HPA).find((each) => scales(each, object));
}
