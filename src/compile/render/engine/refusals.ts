import type { Diagnostics } from '../../../core/diagnostics.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { at, fileAndLine } from '../../../core/origin.js';
import type { CompiledUse } from '../step.js';
import type { Refusal } from '../trait.js';

export function titleOf({ title, trait }: CompiledUse): string {
  return title ?? `trait ${trait.type}`;
}

export function reportRefusal(
  { refused, remedy, path = [], origin }: Refusal,
  use: CompiledUse,
  object: KubeObject | undefined,
  problems: Diagnostics,
): void {
  const what = `${titleOf(use)}${origin ? ` (${fileAndLine(use.origin)})` : ''}${object ? ` on ${describeObject(object)}` : ''}`;
  const place = origin ?? (path.length > 0 ? at(use.origin, 'properties', ...path) : use.origin);
  problems.error(place, `${what}: ${refused}`, remedy);
}
