import { getIn, type Json, listAt, stringAt } from '../json.js';
import { type Amounts, amountIn, byResource, type Resource } from './amounts.js';

/** What admission adds to a pod. */
export interface PodDefaults {
  /** From its namespace's LimitRange, for a container that states nothing. */
  readonly request?: Partial<Amounts>;
  /** From its RuntimeClass. */
  readonly overhead?: Json;
}

/** What the scheduler sets aside for one pod. NaN where a quantity cannot be read. */
export function podRequest(spec: Json, defaults: PodDefaults = {}): Amounts {
  return byResource((resource) => {
    const ofPod = (part: string): number | undefined => amountIn(getIn(spec, ['resources', part]), resource);
    const own = ofPod('requests') ?? ofContainers(spec, resource, defaults) ?? ofPod('limits') ?? 0;
    return own + (amountIn(getIn(spec, ['overhead']) ?? defaults.overhead, resource) ?? 0);
  });
}

/** The most that the containers need at one time; nothing if none of them asks for the resource. */
function ofContainers(spec: Json, resource: Resource, defaults: PodDefaults): number | undefined {
  let isStated = false;
  const requestOf = (container: Json): number => {
    const amount =
      amountIn(getIn(container, ['resources', 'requests']), resource) ??
      amountIn(getIn(container, ['resources', 'limits']), resource) ??
      defaults.request?.[resource];
    isStated ||= amount !== undefined;
    return amount ?? 0;
  };
  // Init containers run one by one. A sidecar is one that stays, beside all that start after it.
  let [running, peak] = [0, 0];
  for (const container of listAt(spec, 'initContainers')) {
    const amount = requestOf(container);
    peak = Math.max(peak, running + amount);
    if (stringAt(container, 'restartPolicy') === 'Always') running += amount;
  }
  for (const container of listAt(spec, 'containers')) running += requestOf(container);
  return isStated ? Math.max(peak, running) : undefined;
}
