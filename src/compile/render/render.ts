import { groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { fingerprinter } from '../../core/fingerprint.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import type { Bundle, Bundles } from './bundle.js';
import { contentsOf, schemasFor } from './catalogues.js';
import { stepCompiler } from './engine/compile-steps.js';
import type { ObjectState } from './engine/object-state.js';
import { titleOf } from './engine/refusals.js';
import { type Rendered, renderBatch, type Setting } from './engine/render-batch.js';
import type { Job } from './jobs/jobs.js';
import type { Registry } from './registry.js';
import type { CompiledStep, Step } from './step.js';
import { type Batch, type Lot, lotsOf } from './variants.js';

export interface RenderInput {
  readonly fleet: Fleet;
  readonly registry: Registry;
  readonly sources: Sources;
  /** By workload, then by cluster, both in name order. */
  readonly jobs: readonly Job[];
  /** Renders only these jobs. The others still bring their CRDs. */
  readonly only?: (job: Job) => unknown;
  readonly onProgress?: (jobsDone: number) => void;
}

/** The batches of one rendering, with what they need. */
export interface Work {
  readonly batches: readonly Batch[];
  readonly setting: Setting;
  readonly registry: Registry;
  readonly fingerprint: (value: unknown) => string;
  readonly onDone: (index: number) => void;
}

/** Gives what `renderBatch` gives for each batch. It may take that from a cache or from other threads. */
export type RenderBatches = (work: Work) => Promise<readonly Rendered[]> | readonly Rendered[];

const oneByOne: RenderBatches = ({ batches, setting, registry }) =>
  batches.map((batch) => renderBatch(batch, setting, registry));

/** How one job was rendered, for `explain`. The steps' properties may hold a Secret's values. */
export interface Trace {
  readonly job: Job;
  /** In the order in which they ran. */
  readonly steps: readonly CompiledStep[];
  /** The final state of each object, which links to its earlier ones. */
  readonly objects: readonly ObjectState[];
}

export async function render(input: RenderInput, diagnostics: Diagnostics, renderBatches = oneByOne): Promise<Bundles> {
  const { lots, ...work } = divide(input, diagnostics);
  let done = 0;
  const onDone = (index: number): void => input.onProgress?.((done += lots[index]?.jobs.flat().length ?? 0));
  const rendered = await renderBatches({ ...work, batches: lots.map(({ batch }) => batch), onDone });
  const results = gather(lots, rendered, diagnostics);
  // Both need every job's result.
  if (input.only === undefined) {
    reportUnmatched(input, new Set(rendered.flatMap(({ matched }) => [...matched])), diagnostics);
    warnOfEmpty(input, results, diagnostics);
  }

  const bundles = new Map(input.fleet.workloads.map(({ name }) => [name, new Map<string, Bundle>()]));
  for (const job of input.jobs) {
    const bundle = results.get(job);
    if (bundle) bundles.get(job.workload)?.set(job.cluster.name, bundle);
  }
  return bundles;
}

/** Renders jobs with the same code as a build, and keeps the history of each object. */
export function trace(input: RenderInput, diagnostics: Diagnostics, watch: (trace: Trace) => void): void {
  const { lots, setting, registry } = divide(input, diagnostics);
  const rendered = lots.map(({ batch, jobs }) =>
    renderBatch(batch, setting, registry, (variants, objects, steps) => {
      for (const job of variants.flatMap((index) => jobs[index] ?? [])) watch({ job, steps, objects });
    }),
  );
  gather(lots, rendered, diagnostics);
}

function divide(
  { fleet, registry, sources, jobs, only }: RenderInput,
  diagnostics: Diagnostics,
): Omit<Work, 'batches' | 'onDone'> & { lots: Lot[] } {
  const { traitDefinitions, workloadDefinitions, settings } = fleet;
  const { validation, output, paths } = settings;
  const [ofCluster, fingerprint] = [schemasFor(fleet, jobs, sources, diagnostics), fingerprinter()];
  const input = { fleet, sources, fingerprint, schemasOf: ({ cluster }: Job) => ofCluster(cluster) };
  return {
    lots: lotsOf(only ? jobs.filter(only) : jobs, input, diagnostics),
    setting: { traitDefinitions, workloadDefinitions, validation, output, paths },
    ...{ registry, fingerprint },
  };
}

/** Gives each job its variant's Bundle and problems. */
function gather(
  lots: readonly Lot[],
  rendered: readonly Rendered[],
  diagnostics: Diagnostics,
): Map<Job, Bundle | undefined> {
  const results = new Map<Job, Bundle | undefined>();
  const unknown = new Set<string>();
  for (const [index, { bundles, problems, unknownKinds }] of rendered.entries()) {
    const { jobs = [], batch } = lots[index] ?? {};
    for (const [variant, bundle] of bundles.entries()) for (const job of jobs[variant] ?? []) results.set(job, bundle);
    for (const { reports, variants } of problems) {
      const clusters = variants?.flatMap((variant) => jobs[variant] ?? []).map(({ cluster }) => cluster.name);
      for (const cluster of clusters ?? [undefined]) diagnostics.addAll(reports, cluster, batch?.workload.name);
    }
    for (const [type, origin] of unknownKinds) {
      if (unknown.has(type)) continue;
      unknown.add(type);
      const remedy = 'Add its CRD to a workload, or run `fanfold schemas pull`.';
      diagnostics.warning(origin, `there is no schema for ${type}, so it is not validated`, remedy, {
        absentFrom: 'workloads',
      });
    }
  }
  return results;
}

/** A chart's value that is misspelt can switch everything off. */
function warnOfEmpty(
  { fleet, sources, jobs }: RenderInput,
  results: ReadonlyMap<Job, Bundle | undefined>,
  diagnostics: Diagnostics,
): void {
  if (diagnostics.hasErrors) return;
  const byWorkload = groupBy(jobs, (job) => job.workload);
  for (const workload of fleet.workloads) {
    const own = byWorkload.get(workload.name);
    if (!own || own.some((job) => results.get(job))) continue;
    const hasSource = own.some((job) => contentsOf(workload, job, sources).some(({ objects }) => objects.length > 0));
    const remedy = hasSource
      ? 'Check its traits, and the objects that its PlacementPolicies select.'
      : `Check its ${workload.spec.helm ? "chart's values" : 'files'}, or take it out of its PlacementPolicy.`;
    const message = `workload ${workload.name} is placed, but renders no object on any cluster`;
    diagnostics.warning(workload.origin, message, remedy, { absentFrom: 'clusters' });
  }
}

/** Reports each use that matched no object on any cluster, unless another error may be to blame. */
function reportUnmatched(
  { jobs, sources, registry }: RenderInput,
  matched: ReadonlySet<string>,
  diagnostics: Diagnostics,
): void {
  const unmatched = new Map<string, { step: Step; workload: string }>();
  const uncertain = new Set<string>();
  for (const job of jobs) {
    for (const step of job.steps) {
      const { optional, key } = step.use;
      if (optional || matched.has(key)) continue;
      if (job.isBroken || job.requests.some((request) => !sources.has(request.key))) uncertain.add(key);
      else unmatched.set(key, { step, workload: job.workload });
    }
  }
  for (const [key, { step, workload }] of unmatched) {
    if (uncertain.has(key)) continue;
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
      ...(use.internal?.name === 'parameter' && { workload }),
    });
  }
}
