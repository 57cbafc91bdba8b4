import { objectAt, own, type Path, setIn, toText, updateIn } from '../../../../core/json.js';
import { isLabelKey } from '../../../../core/kube/labels.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../../../../core/kube/marks.js';
import type { KubeObject } from '../../../../core/kube/object.js';
import type { Refusal } from '../../trait.js';
import { type Kinds, podTemplateOf } from './pods.js';
import type { Text } from './text.js';

export interface SetAndUnset {
  readonly set?: Readonly<Record<string, Text>>;
  readonly unset?: readonly string[];
  readonly pods?: boolean;
}

export function refuseSetAndUnset({ set, unset = [] }: SetAndUnset): Refusal | undefined {
  const index = unset.findIndex((key) => own(set, key) !== undefined);
  if (index < 0) return undefined;
  return { refused: `"${unset[index]}" is both set and unset`, remedy: 'Keep one of the two.', path: ['unset', index] };
}

/** The rules for the key of a label, and of an annotation once it is in lower case. */
export function refuseKey(key: string, checked = key): Refusal | undefined {
  const path = ['set', key];
  if (key === WORKLOAD_LABEL || key === DIGEST_ANNOTATION) {
    return { refused: `Fanfold sets ${key} itself`, remedy: 'Use another key.', path };
  }
  if (isLabelKey(checked)) return undefined;
  const remedy = 'Use at most 63 letters, digits, "-", "_" and ".", after an optional prefix such as example.com/.';
  return { refused: `"${key}" is not a valid key`, remedy, path };
}

/** Changes the object's labels or annotations, and with `pods` those of its pod template. */
export function editMetadata(object: KubeObject, field: string, edit: SetAndUnset, context: Kinds): KubeObject {
  const changed = editMap(object, ['metadata', field], edit);
  const template = edit.pods && podTemplateOf(object, context) && context.kinds.of(object)?.podTemplate;
  return template ? editMap(changed, [...template, 'metadata', field], edit) : changed;
}

/** A map that ends up empty is removed. */
function editMap(object: KubeObject, path: Path, { set = {}, unset = [] }: SetAndUnset): KubeObject {
  const before = objectAt(object, ...path) ?? {};
  let after = before;
  for (const key of unset) after = setIn(after, [key], undefined);
  for (const [key, value] of Object.entries(set)) after = setIn(after, [key], toText(value));
  if (after === before) return object;
  return updateIn(object, path, () => (Object.keys(after).length === 0 ? undefined : after));
}
