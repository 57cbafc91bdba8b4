import type { Json } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Origin } from '../../core/origin.js';

/** How one workload came to be what it is on one cluster, as replayed by the build's own code. */
export interface Trace {
  /** Every value that each parameter was given, in order; the last one stands. */
  readonly parameters: readonly ParameterSetting[];
  /** In the order in which they ran. */
  readonly steps: readonly StepInfo[];
  readonly objects: readonly ObjectTrace[];
}

export interface ParameterSetting {
  readonly name: string;
  readonly value: Json;
  /** Missing for the workload's own default. */
  readonly policy?: string;
  readonly origin: Origin;
}

export interface StepInfo {
  readonly type: string;
  /** With expressions evaluated. They may hold a Secret's values. */
  readonly properties: Json;
  /** The TraitPolicy that asked for it; missing for the workload's own, and for what placement asks. */
  readonly policy?: { readonly name: string; readonly priority: number };
  readonly origin: Origin;
}

/** Every form that one object took. The first is as read or emitted, the last as written. */
export type ObjectTrace = readonly { readonly object: KubeObject; readonly origin: Origin; readonly step?: StepInfo }[];
