import { equal, getIn, type Path } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Flags } from '../../core/model/flags.js';
import type { SealedFile, SourceObject } from '../../core/model/fleet.js';
import { at, type Origin } from '../../core/origin.js';
import type { CompiledStep } from './step.js';
import type { Emitted } from './trait.js';

/** One form of an object on its way through the traits. Its earlier forms are its provenance. */
export interface Item {
  readonly object: KubeObject;
  readonly lineage: Lineage;
  /** The step that made this form, or that emitted the object. */
  readonly step: CompiledStep | undefined;
  readonly previous: Item | undefined;
  /** Several clusters may come to this very form, so work on it is worth remembering. */
  readonly isShared: boolean;
  /** Steps that another trait asked for, and that run after all others. */
  readonly deferred: readonly CompiledStep[] | undefined;
  /** How a trait last emitted it. */
  readonly emission: { readonly step: CompiledStep; readonly emitted: Emitted } | undefined;
}

/** What stays the same through all of an object's forms. */
export interface Lineage {
  readonly origin: Origin;
  readonly flags: Flags;
  readonly source?: SourceObject;
  readonly sealed?: SealedFile;
  /** It is the Namespace that Fanfold made up for the workload. */
  readonly created?: boolean;
  /** The object that it was emitted for. */
  readonly owner?: Lineage;
}

export function firstForm(object: KubeObject, lineage: Lineage, isShared: boolean, emission?: Item['emission']): Item {
  return { object, lineage, step: emission?.step, previous: undefined, isShared, deferred: undefined, emission };
}

export function nextForm(item: Item, object: KubeObject, step: CompiledStep, isShared: boolean): Item {
  const { lineage, deferred, emission } = item;
  return { object, lineage, step, previous: item, isShared, deferred, emission };
}

/** Oldest first. */
export function formsOf(item: Item): Item[] {
  const forms: Item[] = [];
  for (let form: Item | undefined = item; form; form = form.previous) forms.push(form);
  return forms.reverse();
}

/** The line that gave a field its present value. */
export function originOfField(item: Item, path: Path): Origin {
  let form = item;
  while (form.previous && equal(getIn(form.object, path), getIn(form.previous.object, path))) form = form.previous;
  if (form.step) return form.step.use.origin;
  return form.lineage.source ? at(form.lineage.origin, ...path) : form.lineage.origin;
}
