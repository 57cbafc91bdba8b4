import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Origin } from '../../core/origin.js';
import type { Trait } from './trait.js';

/** A trait, as one line of the fleet asks for it. One object serves every workload and cluster that the line reaches. */
export interface Use {
  readonly trait: Trait;
  /** Missing when the line names no target. */
  readonly target?: (object: KubeObject) => boolean;
  /** Otherwise it is an error to match no object anywhere. */
  readonly optional: boolean;
  readonly origin: Origin;
  /** What messages call it, when the user did not write it as a trait. */
  readonly title?: string;
  readonly policy?: { readonly name: string; readonly priority: number };
}

/** A use with its properties settled for some cluster. Steps with one use and equal properties are done once. */
export interface Step {
  readonly use: Use;
  readonly properties: JsonObject;
  /** What the trait `reads` of the scope: as its line sees it, and as the workload itself may. */
  readonly scopes?: { readonly full: JsonObject; readonly own: JsonObject };
}
