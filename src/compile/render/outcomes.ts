import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import type { Bundle, Bundles } from './bundle.js';
import { stepCompiler } from './engine/compile-steps.js';
import { titleOf } from './engine/refusals.js';
import type { Rendered } from './engine/render-batch.js';
import type { Registry } from './registry.js';
import type { Step } from './step.js';

/** What one workload gives on its clusters. It has all that is needed of the workload's jobs. */
export interface Outcome<Result = Rendered> {
  /** In name order. */
  readonly clusters: readonly string[];
  /** For each batch, its result and the clusters of each variant, by their place in that list. */
  readonly lots: readonly { readonly result: Result; readonly places: readonly (readonly number[])[] }[];
  /** By key, a step of each use that must match an object somewhere. */
  readonly required: ReadonlyMap<string, Step>;
  /** The keys of those that an error may have kept from matching. */
  readonly uncertain: ReadonlySet<string>;
  /** It has objects before any trait has run. */
  readonly hasSource: boolean;
}

export type Outcomes = ReadonlyMap<Workload, Outcome>;

/** Gives each cluster its variant's Bundle and problems. */
export function gather({ workloads }: Fleet, outcomes: Outcomes, diagnostics: Diagnostics): Bundles {
  const unknown = new Set<string>();
  const bundlesOf = (workload: Workload): Map<string, Bundle> => {
    const { clusters = [], lots = [] } = outcomes.get(workload) ?? {};
    const found = clusters.map((): Bundle | undefined => undefined);
    for (const { result, places } of lots) {
      for (const [variant, bundle] of result.bundles.entries())
        for (const place of places[variant] ?? []) found[place] = bundle;
      for (const { reports, variants } of result.problems) {
        const reached = variants?.flatMap((variant) => places[variant] ?? []).map((place) => clusters[place]);
        for (const cluster of reached ?? [undefined]) diagnostics.addAll(reports, cluster, workload.name);
      }
      for (const [type, origin] of result.unknownKinds) {
        if (unknown.has(type)) continue;
        unknown.add(type);
        const remedy = 'Add its CRD to a workload, or run `fanfold schemas pull`.';
        diagnostics.warning(origin, `there is no schema for ${type}, so it is not validated`, remedy, {
          absentFrom: 'workloads',
        });
      }
    }
    const bundles = new Map<string, Bundle>();
    found.forEach((bundle, place) => bundle && bundles.set(clusters[place] ?? '', bundle));
    return bundles;
  };
  return new Map(workloads.map((workload) => [workload.name, bundlesOf(workload)]));
}

/** The checks that need every job's result. */
export function checkWhole(fleet: Fleet, outcomes: Outcomes, registry: Registry, diagnostics: Diagnostics): void {
  const inOrder = fleet.workloads.flatMap((workload) => {
    const outcome = outcomes.get(workload);
    return outcome ? { workload, ...outcome } : [];
  });
  reportUnmatched(inOrder, registry, diagnostics);
  if (diagnostics.hasErrors) return;
  // A chart's value that is misspelt can switch everything off.
  for (const { workload, lots, hasSource } of inOrder) {
    if (lots.some(({ result }) => result.bundles.some(Boolean))) continue;
    const remedy = hasSource
      ? 'Check its traits, and the objects that its PlacementPolicies select.'
      : `Check its ${workload.spec.helm ? "chart's values" : 'files'}, or take it out of its PlacementPolicy.`;
    const message = `workload ${workload.name} is placed, but renders no object on any cluster`;
    diagnostics.warning(workload.origin, message, remedy, { absentFrom: 'clusters' });
  }
}

/** Reports each use that matched no object on any cluster, unless another error may be to blame. */
function reportUnmatched(
  outcomes: readonly (Outcome & { readonly workload: Workload })[],
  registry: Registry,
  diagnostics: Diagnostics,
): void {
  const excused = new Set(
    outcomes.flatMap(({ lots, uncertain }) => [...uncertain, ...lots.flatMap(({ result }) => [...result.matched])]),
  );
  const uses = new Map(
    outcomes.flatMap(({ workload, required }) =>
      [...required].map(([key, step]) => [key, { step, workload }] as const),
    ),
  );
  for (const [key, { step, workload }] of uses) {
    if (excused.has(key)) continue;
    const { use } = stepCompiler(registry)(step);
    const { trait, target, origin, title } = use;
    const remedy = [
      trait.appliesTo && `It applies to: ${trait.appliesTo}`,
      target ? 'Correct the target.' : 'Narrow it to workloads that have such an object, or remove it.',
      title === undefined && 'A trait that need not match takes optional: true.',
    ];
    diagnostics.error(origin, `${titleOf(use)} matches no object`, remedy.filter(Boolean).join(' '), {
      absentFrom: 'workloads',
      // A parameter's target is the workload's own, even where a policy gives the value.
      ...(use.internal?.name === 'parameter' && { workload: workload.name }),
    });
  }
}
