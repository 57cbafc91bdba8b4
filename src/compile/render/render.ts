import { splitBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { fingerprinter } from '../../core/fingerprint.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import type { Bundles } from './bundle.js';
import { contentsOf, type Schemas, schemasFor } from './catalogues.js';
import type { ObjectState } from './engine/object-state.js';
import { type Rendered, renderBatch, type Setting } from './engine/render-batch.js';
import type { Job } from './jobs/jobs.js';
import { checkWhole, gather, type Outcome, type Outcomes } from './outcomes.js';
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
  /** For a caller that has used these already. */
  readonly schemasOf?: (cluster: Cluster) => Schemas;
  readonly fingerprint?: (value: unknown) => string;
}

/** The batches of one rendering, with what they need. */
export interface Work {
  readonly batches: readonly Batch[];
  /** How many jobs they stand for. */
  readonly jobs: number;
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

export async function render(
  input: RenderInput,
  diagnostics: Diagnostics,
  renderBatches?: RenderBatches,
): Promise<Bundles> {
  return bundlesOf(input, await outcomesOf(input, diagnostics, renderBatches), diagnostics);
}

/** The first half of `render`. It reports only what is wrong with the jobs themselves. */
export async function outcomesOf(
  input: RenderInput,
  diagnostics: Diagnostics,
  renderBatches = oneByOne,
): Promise<Outcomes> {
  const { lots, ...work } = divide(input, diagnostics);
  let done = 0;
  const onDone = (index: number): void => input.onProgress?.((done += lots[index]?.places.flat().length ?? 0));
  return byWorkload(lots, await renderBatches({ ...work, batches: lots.map(({ batch }) => batch), onDone }), input);
}

/** The second half. */
export function bundlesOf(
  { fleet, registry, only }: Pick<RenderInput, 'fleet' | 'registry' | 'only'>,
  outcomes: Outcomes,
  diagnostics: Diagnostics,
): Bundles {
  const bundles = gather(fleet, outcomes, diagnostics);
  if (only === undefined) checkWhole(fleet, outcomes, registry, diagnostics);
  return bundles;
}

/** Renders jobs with the same code as a build, and keeps the history of each object. */
export function trace(input: RenderInput, diagnostics: Diagnostics, watch: (trace: Trace) => void): void {
  const { lots, setting, registry } = divide(input, diagnostics);
  const rendered = lots.map(({ batch, jobs, places }) =>
    renderBatch(batch, setting, registry, (variants, objects, steps) => {
      const reached = variants.flatMap((index) => places[index] ?? []).flatMap((place) => jobs[place] ?? []);
      for (const job of reached) watch({ job, steps, objects });
    }),
  );
  gather(input.fleet, byWorkload(lots, rendered, input), diagnostics);
}

function divide(input: RenderInput, diagnostics: Diagnostics): Omit<Work, 'batches' | 'onDone'> & { lots: Lot[] } {
  const { fleet, registry, sources, jobs, only, fingerprint = fingerprinter() } = input;
  const { traitDefinitions, workloadDefinitions, settings } = fleet;
  const { validation, output, paths } = settings;
  const schemasOf = input.schemasOf ?? schemasFor(fleet, jobs, sources, diagnostics);
  return {
    lots: lotsOf(only ? jobs.filter(only) : jobs, { fleet, sources, fingerprint, schemasOf }, diagnostics),
    setting: { traitDefinitions, workloadDefinitions, validation, output, paths },
    ...{ registry, fingerprint, jobs: jobs.length },
  };
}

function byWorkload(lots: readonly Lot[], rendered: readonly Rendered[], { sources }: RenderInput): Outcomes {
  const results = lots.map((lot, index) => ({ ...lot, result: rendered[index] as Rendered }));
  return new Map(
    splitBy(results, ({ batch }) => batch.workload).map((own) => {
      const [{ batch, jobs }] = own;
      const [required, uncertain] = [new Map<string, Step>(), new Set<string>()];
      for (const { steps, isBroken, requests } of jobs) {
        for (const step of steps) {
          if (step.use.optional) continue;
          if (isBroken || requests.some(({ key }) => !sources.has(key))) uncertain.add(step.use.key);
          else required.set(step.use.key, step);
        }
      }
      const outcome: Outcome = {
        ...{ required, uncertain, clusters: jobs.map(({ cluster }) => cluster.name) },
        lots: own.map(({ result, places }) => ({ result, places })),
        hasSource: jobs.some((job) =>
          contentsOf(batch.workload, job, sources).some(({ objects }) => objects.length > 0),
        ),
      };
      return [batch.workload, outcome];
    }),
  );
}
