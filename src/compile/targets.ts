import { getOrCreate } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import type { KubeObject } from '../core/kube/object.js';
import { compileTarget, type TargetSpec } from '../core/model/targets.js';
import { fileOrigin } from '../core/origin.js';

const compiled = new WeakMap<TargetSpec, (object: KubeObject) => boolean>();

/** For a target that has already been checked, and is stored as written. No target matches every object. */
export function matchesTarget(target: TargetSpec | undefined, object: KubeObject): boolean {
  if (target === undefined) return true;
  return getOrCreate(compiled, target, () => compileTarget(target, fileOrigin(''), new Diagnostics()))(object);
}
