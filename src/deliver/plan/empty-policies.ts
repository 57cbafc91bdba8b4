import type { Placement } from '../../compile/place/placement.js';
import type { Bundles } from '../../compile/render/bundle.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';

/** What a chart or an overlay holds is known only once it has run, so a slip in `objects` may show only now. */
export function checkEmptyPolicies(
  fleet: Fleet,
  { bindings }: Placement,
  bundles: Bundles,
  diagnostics: Diagnostics,
): void {
  // A workload that failed to render has no bundle either.
  if (diagnostics.hasErrors) return;
  const byPolicy = new Map(bindings.map((binding) => [binding.policy, binding]));
  for (const { name, spec, origin } of fleet.placementPolicies) {
    const binding = byPolicy.get(name);
    if (binding === undefined || spec.allowEmpty || (spec.objects ?? spec.rules) === undefined) continue;
    const isDelivered = (workload: string): boolean =>
      binding.destinations.some((cluster) => bundles.get(workload)?.has(cluster.name));
    if (binding.workloads.some(isDelivered)) continue;
    diagnostics.error(
      at(origin, 'spec', spec.rules ? 'rules' : 'objects'),
      `policy ${name} selects no object`,
      'Nothing that its workloads render matches it. Correct it, or remove it.',
      { absentFrom: 'workloads' },
    );
  }
}
