import { sha256 } from '../../core/hash.js';
import { canonicalJson, type Json, type JsonObject, type Path } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { FieldRemoval } from '../../core/model/fleet.js';
import type { TargetSpec } from '../../core/model/targets.js';
import type { Origin } from '../../core/origin.js';
import type { Division } from '../place/placement.js';
import type { Trait } from './trait.js';

/** One place in the fleet that asks for a trait, as plain data. */
export interface Use {
  /** Stands for the rest of the content: uses with equal keys are the same use. */
  readonly key: string;
  /** The name of a trait in the registry, unless the trait is internal. */
  readonly type: string;
  readonly internal?: InternalTrait;
  readonly target?: TargetSpec;
  /** If false, it is an error to match no object on any cluster. */
  readonly optional: boolean;
  readonly origin: Origin;
  /** What messages call it, when the user did not write it as a trait. */
  readonly title?: string;
  readonly policy?: { readonly name: string; readonly priority: number; readonly team?: string };
}

/** A trait that users cannot name, with the data that it is made from. */
type InternalTrait =
  | { readonly name: 'parameter'; readonly paths: readonly Path[]; readonly declaredAt: Origin }
  | { readonly name: 'removeFields'; readonly removal: FieldRemoval }
  | { readonly name: 'divide' | 'divideBounds'; readonly division: Division }
  | { readonly name: 'expand' };

/** A use with its properties evaluated for one cluster. Clusters share the work of steps with equal keys. */
export interface Step {
  readonly key: string;
  readonly use: Use;
  readonly properties: JsonObject;
  /** The parts of the scopes that the trait `reads`. */
  readonly scopes?: { readonly full: JsonObject; readonly own: JsonObject };
}

/** A use joined to its code. Unlike a Use, it never leaves the render that made it, and is compared by identity. */
export interface CompiledUse extends Omit<Use, 'key' | 'type' | 'target'> {
  readonly trait: Trait;
  readonly target?: (object: KubeObject) => boolean;
}

export interface CompiledStep extends Omit<Step, 'key' | 'use'> {
  readonly use: CompiledUse;
}

/** `details` is whatever else tells the use from others, such as its properties as written. */
export function makeUse(use: Omit<Use, 'key'>, details: Json = null): Use {
  const { type, target = null, optional, policy = null, origin } = use;
  const position = [origin.source.file, origin.source.firstLine, origin.offset, origin.path];
  return { ...use, key: sha256(canonicalJson([type, target, optional, policy, position, details])) };
}

export function makeStep(use: Use, properties: JsonObject, scopes?: Step['scopes']): Step {
  return { key: use.key + canonicalJson([properties, scopes ?? null]), use, properties, scopes };
}
