import type { Store } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Workload } from '../../core/model/fleet.js';
import type { Assignment, Placement } from '../place/placement.js';
import type { Outcome, Outcomes } from './outcomes.js';
import type { RenderInput } from './render.js';

interface Input extends Required<Pick<RenderInput, 'fleet' | 'schemasOf' | 'fingerprint'>> {
  readonly placement: Placement;
  readonly store: Store<string, Outcome>;
  /** Those that may be taken from the store. They must be plain manifests, with no jobs made yet. */
  readonly workloads: readonly Workload[];
}

/** Takes from the store each workload whose input is as it was. `render` makes the jobs of the rest, and renders them. */
export async function recallOr(
  input: Input,
  render: (known: Outcomes) => Promise<Outcomes>,
  diagnostics: Diagnostics,
): Promise<Outcomes> {
  const keys = keysOf(input);
  const known = new Map<Workload, Outcome>();
  for (const [workload, key] of keys) {
    const outcome = input.store.get(key);
    if (outcome) known.set(workload, outcome);
  }
  const reported = diagnostics.reports;
  const fresh = await render(known);
  // An outcome does not hold the problems of the jobs themselves.
  const isClean = diagnostics.reports === reported;
  for (const [workload, key] of keys) {
    const outcome = fresh.get(workload);
    if (outcome && isClean) input.store.set(key, outcome);
  }
  return new Map([...known, ...fresh]);
}

/** Each covers the whole fleet but the other workloads, which matter only by their CRDs and through placement. */
function keysOf({ fleet, placement, workloads, schemasOf, fingerprint }: Input): [Workload, string][] {
  if (workloads.length === 0) return [];
  const all = [...placement.assignments.values()];
  const placed = fleet.clusters.filter(({ name }) => all.some((each) => each.has(name)));
  const clusters = placed.map(({ origin: _origin, ...cluster }) => cluster);
  const common = fingerprint([{ ...fleet, root: undefined, workloads: undefined, clusters }, placed.map(schemasOf)]);
  return workloads.map((workload) => {
    const own = placement.assignments.get(workload.name) ?? new Map<string, Assignment>();
    return [workload, fingerprint([common, workload, [...own.keys()].join(), [...own.values()]])];
  });
}
