import type { ServiceId } from '../../output/state/services.js';
import type { HeldType } from './decide.js';

/** `service shop/web`, with its cluster set unless that is the default one. */
export function describeService({ clusterSet, namespace, name }: ServiceId): string {
  return `service ${namespace}/${name}${clusterSet === 'default' ? '' : ` of cluster set ${clusterSet}`}`;
}

export function heldTypeLine(held: HeldType): string {
  return `Held: ${describeService(held)} stays ${held.from}; --approve ${held.approval} makes it ${held.to}.`;
}
