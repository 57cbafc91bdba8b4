import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, stringAt } from '../../../core/json.js';
import { describeObject, groupOf, type KubeObject } from '../../../core/kube/object.js';
import { checkShape } from '../../../core/model/check.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import type { TargetSpec } from '../../../core/model/targets.js';
import { at } from '../../../core/origin.js';
import { type Shape, shape } from '../../../core/shape.js';

export const OAM_VERSION = 'core.oam.dev/v1alpha2';

export function isOam(value: Json, ...kinds: readonly string[]): boolean {
  return stringAt(value, 'apiVersion') === OAM_VERSION && kinds.includes(stringAt(value, 'kind') ?? '');
}

/** An OAM object whose spec has passed its shape. */
export interface Checked<Spec> extends SourceObject {
  readonly spec: Spec;
}

export function checked<Spec>(
  source: SourceObject,
  spec: Shape<Spec>,
  diagnostics: Diagnostics,
): Checked<Spec> | undefined {
  const { object, origin } = source;
  const fits = checkShape(spec, object.spec ?? {}, at(origin, 'spec'), describeObject(object), diagnostics);
  return fits ? { ...source, spec: (object.spec ?? {}) as Spec } : undefined;
}

export const text = shape.string('');
export const texts = shape.strings('');
export const flag = shape.boolean('');
export const whole = shape.integer('');
export const anything = shape.json('');

const metadata = shape.stored({ name: text, labels: shape.stringMap(''), annotations: shape.stringMap('') });
/** An object inside another. Its name is optional, since it can be derived from the outer one. */
export const embedded = shape.stored({ apiVersion: text, kind: text, metadata }, ['apiVersion', 'kind']);

export const reference = shape.object('', { apiVersion: text, kind: text, name: text, uid: text }, [
  'apiVersion',
  'kind',
  'name',
]);

/** The target that picks just this object. */
export function targetOf({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): TargetSpec {
  return { group: groupOf(apiVersion), kind, name, ...(typeof namespace === 'string' && { namespace }) };
}
