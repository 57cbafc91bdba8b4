import type { Path } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { ignoredRemovals, namesIn, refusedFields } from '../../core/kube/schemas/immutable.js';

/** Whether one of the paths lies above or below the field at `names`. */
function touches(paths: readonly Path[], names: readonly string[]): boolean {
  return paths.some((path) => namesIn(path).every((step, index) => step === (names[index] ?? step)));
}

/** Whether Kubernetes refuses the change to the field at `names`. */
export function isImmutable(before: KubeObject, after: KubeObject, names: readonly string[]): boolean {
  return touches(refusedFields(before, after), names);
}

/** Whether Kubernetes accepts the removal of the field at `names`, and keeps its value. */
export function isKept(before: KubeObject, after: KubeObject, names: readonly string[]): boolean {
  return touches(ignoredRemovals(before, after), names);
}
