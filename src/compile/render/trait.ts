import type { JsonObject, Path } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Origin } from '../../core/origin.js';
import type { Shape } from '../../core/shape.js';

/**
 * A change to objects that a workload or a policy can ask for. Every method must be pure, as results are cached and
 * shared between clusters. Never modify an argument, and return the object itself when there is nothing to do.
 */
export interface Trait<Properties = JsonObject> {
  readonly type: string;
  readonly description: string;
  /** The JSON Schema of its properties, which are checked, and given their defaults, before any method sees them. */
  readonly schema: JsonObject;
  /** In words, the objects that it suits. */
  readonly appliesTo?: string;
  /** A use of it that `fanfold describe` shows. */
  readonly example?: { readonly target?: JsonObject; readonly properties?: JsonObject };
  /** Traits that may not touch the same object. */
  readonly conflictsWith?: readonly string[];
  /** Without a target, it is an error for several objects of a workload to suit. */
  readonly single?: boolean;
  /** It is applied only to the first object that it suits. What it emits belongs to the workload, not that object. */
  readonly once?: boolean;
  /** It runs after all other traits, because it looks at their result. */
  readonly last?: boolean;
  /** The paths of `context.scope` that it reads, such as `['cluster', 'labels']`. It runs once for each value. */
  readonly reads?: readonly Path[];
  /** Even in a policy, it sees of a cluster only what the workload itself may see. */
  readonly seesAsWorkload?: boolean;

  /** Default: it suits every object. An object that does not suit is skipped. */
  suits?(object: KubeObject, properties: Properties, context: TraitContext): boolean;
  /** Looks at all of one workload's matching objects together, before any is changed. */
  check?(objects: readonly KubeObject[], properties: Properties, context: TraitContext): Refusal | undefined;
  apply(object: KubeObject, properties: Properties, context: TraitContext): TraitResult;
  /** Looks at each of the workload's objects afterwards, targeted or not, for what the trait could not safely change. */
  doubts?(object: KubeObject, properties: Properties, context: TraitContext, isTarget: boolean): readonly Doubt[];
}

export interface TraitContext {
  readonly catalogue: Catalogue;
  readonly kinds: WorkloadKinds;
  /** `cluster`, `workload` and `parameters`, cut down to the trait's `reads`. */
  readonly scope: JsonObject;
  /** All of the workload's objects before this trait, SOPS ones included. If read, the result is not cached. */
  readonly objects: readonly KubeObject[];
  /** The objects that the trait's target picks, whether or not they suit it; all of them without a target. */
  readonly targets: readonly KubeObject[];
  /** The types of the traits that have been applied to this object. */
  readonly applied: readonly string[];
  /** The properties with which this same trait has been applied to this object before. */
  readonly earlier: readonly JsonObject[];
  /** The object is the Namespace that Fanfold generated for the workload, and the use has no target. */
  readonly isIncidental: boolean;
}

export type TraitResult = KubeObject | Outcome | Refusal;

export interface Outcome {
  /** The changed object, or `null` to drop it, and with it what was emitted for it. */
  readonly object: KubeObject | null;
  /** New objects. One that is namespaced and names no namespace gets the object's. */
  readonly emit?: readonly Emitted[];
  /** Further traits to apply to the object, in order, straight after this one. */
  readonly traits?: readonly {
    readonly type: string;
    readonly properties?: JsonObject;
    readonly target?: JsonObject;
  }[];
}

export type NestedUse = NonNullable<Outcome['traits']>[number];

export interface Emitted {
  readonly object: KubeObject;
  /** Called whenever a later trait changes the object that this one was emitted for. */
  follow?(
    emitted: KubeObject,
    owner: { before: KubeObject; after: KubeObject },
    context: TraitContext,
  ): KubeObject | Refusal;
}

/** Why a trait cannot do as asked. The engine adds the trait, the object, the cluster and the line. */
export interface Refusal {
  readonly refused: string;
  readonly remedy: string;
  /** Within the trait's properties. */
  readonly path?: Path;
  /** Where the mistake is, if it is in a definition and not in the use. */
  readonly origin?: Origin;
}

/** A field that may be wrong now. It becomes a warning, unless a later trait changes the field. */
export interface Doubt {
  /** Within the object. */
  readonly path: Path;
  /** Follows the names of one or more fields, as in "may hold an image". */
  readonly doubt: string;
  readonly remedy: string;
}

export function isRefusal(result: TraitResult): result is Refusal {
  return !('apiVersion' in result) && 'refused' in result;
}

export function isOutcome(result: TraitResult): result is Outcome {
  return !('apiVersion' in result) && 'object' in result;
}

/** The resulting object; undefined if it is dropped or the trait refused. */
export function objectAfter(result: TraitResult): KubeObject | undefined {
  return isRefusal(result) ? undefined : isOutcome(result) ? (result.object ?? undefined) : result;
}

/** Ties the type of a trait's properties to its schema. */
export function defineTrait<Properties>(
  trait: Trait<NoInfer<Properties>> & { readonly schema: Shape<Properties> },
): Trait {
  return trait as Trait;
}
