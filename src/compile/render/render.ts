import { getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import type { Content, Fleet, Workload } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import { type SyncSettings, syncSettings } from '../sync/settings.js';
import { isFilledByFlux } from '../sync/variables.js';
import type { Bundle, Bundles } from './bundle.js';
import { cataloguesFor, contentsOf } from './catalogues.js';
import { Bundler } from './engine/bundler.js';
import { stepCompiler } from './engine/compile-steps.js';
import { InitialObjects } from './engine/initial-objects.js';
import type { ObjectState } from './engine/object-state.js';
import { titleOf } from './engine/refusals.js';
import { StepRunner } from './engine/step-runner.js';
import { explainHiddenAttributes } from './hidden-attributes.js';
import type { Job } from './jobs/jobs.js';
import type { Registry } from './registry.js';
import type { CompiledStep, CompiledUse, Step } from './step.js';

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

/** How one job was rendered, for `explain`. The steps' properties may hold a Secret's values. */
export interface Trace {
  readonly job: Job;
  /** In the order in which they ran. */
  readonly steps: readonly CompiledStep[];
  /** The final state of each object, which links to its earlier ones. */
  readonly objects: readonly ObjectState[];
}

interface Run extends RenderInput {
  readonly diagnostics: Diagnostics;
  readonly serialiser: Serialiser;
  readonly compile: (step: Step) => CompiledStep;
  readonly syncOf: ReturnType<typeof syncSettings>;
  readonly matched: Set<CompiledUse>;
  readonly unknownKinds: Set<string>;
  /** Called for each group of jobs that have the same result. */
  done(jobs: readonly Job[], states: readonly ObjectState[], bundle: Bundle | undefined): void;
}

export function render(input: RenderInput, diagnostics: Diagnostics): Bundles {
  const results = new Map<Job, Bundle | undefined>();
  const run = renderAll(input, diagnostics, (jobs, _states, bundle) => {
    for (const job of jobs) results.set(job, bundle);
    input.onProgress?.(results.size);
  });
  // Both need every job's result.
  if (input.only === undefined) {
    reportUnmatched(run);
    warnOfEmpty(input.jobs, run, results);
  }

  const bundles = new Map(input.fleet.workloads.map(({ name }) => [name, new Map<string, Bundle>()]));
  for (const job of input.jobs) {
    const bundle = results.get(job);
    if (bundle) bundles.get(job.workload)?.set(job.cluster.name, bundle);
  }
  return bundles;
}

/** Renders one job with the same code as a build, and keeps the history of each object. */
export function trace(input: Omit<RenderInput, 'jobs'>, job: Job, diagnostics: Diagnostics): Trace {
  let objects: readonly ObjectState[] = [];
  const { compile } = renderAll({ ...input, jobs: [job] }, diagnostics, (_jobs, states) => (objects = states));
  return { job, steps: job.steps.map(compile), objects };
}

export function renderAll(input: RenderInput, diagnostics: Diagnostics, done: Run['done']): Run {
  const [serialiser, compile] = [new Serialiser(), stepCompiler(input.registry)];
  const run: Run = {
    ...input,
    diagnostics,
    done,
    serialiser,
    compile,
    syncOf: syncSettings(input.fleet),
    matched: new Set(),
    unknownKinds: new Set(),
  };
  const catalogueOf = cataloguesFor(input.fleet, input.jobs, input.sources, diagnostics);
  const byWorkload = groupBy(input.only ? input.jobs.filter(input.only) : input.jobs, (job) => job.workload);
  for (const workload of input.fleet.workloads) {
    for (const [catalogue, jobs] of groupBy(byWorkload.get(workload.name) ?? [], (job) => catalogueOf(job.cluster)))
      renderWorkload(workload, catalogue, jobs, run);
  }
  return run;
}

/**
 * Renders clusters as one group while their steps are the same, and splits the group where they differ. So the work
 * grows with the number of different results, not with the number of clusters.
 */
function renderWorkload(workload: Workload, catalogue: Catalogue, jobs: readonly Job[], run: Run): void {
  const { fleet, registry, sources, serialiser, compile } = run;
  const diagnostics = run.diagnostics.about(workload.name);
  const stepCounts = new Map<CompiledStep, number>();
  for (const job of jobs)
    for (const step of job.steps.map(compile)) stepCounts.set(step, (stepCounts.get(step) ?? 0) + 1);
  const isShared = (step: CompiledStep): boolean => (stepCounts.get(step) ?? 0) > 1;

  const initial = new InitialObjects(workload, catalogue, diagnostics, ({ cluster }) =>
    isFilledByFlux({ settings: run.syncOf(workload.name, cluster.name), output: fleet.settings.output }),
  );
  const runner = new StepRunner({ catalogue, kinds: registry.kinds }, registry.traits, isShared, run.matched);
  const onUnknownKind = (state: ObjectState): void => warnOfUnknownKind(state, run);
  const { validation, output } = fleet.settings;
  const inspection = { catalogue, serialiser, validation, onUnknownKind };
  const bundlers = new Map<SyncSettings, Bundler>();
  const bundlerFor = (settings: SyncSettings): Bundler =>
    getOrCreate(bundlers, settings, () => {
      const sync = { settings, output, catalogue };
      return new Bundler(workload, { ...inspection, isFilledLater: isFilledByFlux(sync) }, sync);
    });

  const reportingFor = <T>(group: readonly Job[], work: (problems: Diagnostics) => T): T => {
    const problems = new Diagnostics();
    const result = work(problems);
    if (problems.reports > 0) for (const { cluster } of group) diagnostics.include(problems, cluster.name);
    return result;
  };
  const finish = (group: readonly Job[], states: readonly ObjectState[]): void => {
    const final = reportingFor(group, (problems) => runner.applyDeferred(states, problems));
    for (const [settings, alike] of groupBy(group, ({ cluster }) => run.syncOf(workload.name, cluster.name))) {
      const bundle = reportingFor(alike, (problems) =>
        bundlerFor(settings).bundle(final, alike[0]?.variables, problems),
      );
      run.done(alike, final, bundle);
    }
  };
  const advance = (group: readonly Job[], states: readonly ObjectState[], index: number): void => {
    const untouched: Job[][] = [];
    for (const [step, alike] of groupBy(group, ({ steps }) => steps[index] && compile(steps[index]))) {
      const next = step && reportingFor(alike, (problems) => runner.apply(states, step, problems));
      if (next === undefined) finish(alike, states);
      else if (next === states) untouched.push(alike);
      else advance(alike, next, index + 1);
    }
    if (untouched.length > 0) advance(untouched.flat(), states, index + 1);
  };

  const contentsFor = (job: Job): Content[] => contentsOf(workload, job, sources);
  for (const group of groupBy(jobs, (job) => initial.keyOf(job, contentsFor(job))).values()) {
    const [first] = group;
    if (!first) continue;
    const states = reportingFor(group, (problems) => {
      const started = initial.start(first, contentsFor(first), problems);
      // A trait may target the object that failed, so it must not be reported as unmatched.
      if (started.isPartial)
        for (const { steps } of group) for (const step of steps) run.matched.add(compile(step).use);
      if (first.assignment.visibleFacts) explainHiddenAttributes(problems, fleet.settings.paths.templates, diagnostics);
      return started.states;
    });
    advance(group, states, 0);
  }
}

function warnOfUnknownKind({ object, lineage }: ObjectState, { unknownKinds, diagnostics }: Run): void {
  const type = `${object.apiVersion} ${object.kind}`;
  if (unknownKinds.has(type)) return;
  unknownKinds.add(type);
  const remedy = 'Add its CRD to a workload, or run `fanfold schemas pull`.';
  diagnostics.warning(lineage.origin, `there is no schema for ${type}, so it is not validated`, remedy, {
    absentFrom: 'workloads',
  });
}

/** A chart's value that is misspelt can switch everything off. */
function warnOfEmpty(
  jobs: readonly Job[],
  { fleet, sources, diagnostics }: Run,
  results: ReadonlyMap<Job, Bundle | undefined>,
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
function reportUnmatched({ jobs, sources, compile, matched, diagnostics }: Run): void {
  const unmatched = new Map<CompiledUse, string>();
  const uncertain = new Set<CompiledUse>();
  for (const job of jobs) {
    for (const { use } of job.steps.map(compile)) {
      if (use.optional || matched.has(use)) continue;
      if (job.isBroken || job.requests.some(({ key }) => !sources.has(key))) uncertain.add(use);
      else unmatched.set(use, job.workload);
    }
  }
  for (const [use, workload] of unmatched) {
    if (uncertain.has(use)) continue;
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
