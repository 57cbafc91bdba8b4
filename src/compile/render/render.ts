import { getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import type { Content, Fleet, Workload } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import { Applier } from './apply.js';
import type { Bundle, Bundles } from './bundle.js';
import { cataloguesFor, contentsOf } from './catalogues.js';
import { Finisher } from './finish.js';
import { explainHiddenAttributes } from './hidden-attributes.js';
import { formsOf, type Item } from './item.js';
import type { Job } from './jobs.js';
import type { Registry } from './registry.js';
import { Starter } from './start.js';
import type { Step, Use } from './step.js';
import type { StepInfo, Trace } from './trace.js';
import { reportUnmatched } from './unmatched.js';

export interface RenderInput {
  readonly fleet: Fleet;
  readonly registry: Registry;
  readonly sources: Sources;
  /** By workload, then by cluster, both in name order. */
  readonly jobs: readonly Job[];
  readonly onProgress?: (jobsDone: number) => void;
}

interface Run extends RenderInput {
  readonly diagnostics: Diagnostics;
  readonly serialiser: Serialiser;
  readonly matched: Set<Use>;
  readonly unknownKinds: Set<string>;
  /** Takes the finished objects of a group of like jobs. */
  done(jobs: readonly Job[], items: readonly Item[], bundle: Bundle | undefined): void;
}

export function render(input: RenderInput, diagnostics: Diagnostics): Bundles {
  const results = new Map<Job, Bundle | undefined>();
  const matched = renderAll(input, diagnostics, (jobs, _items, bundle) => {
    for (const job of jobs) results.set(job, bundle);
    input.onProgress?.(results.size);
  });
  reportUnmatched(input.jobs, input.sources, matched, diagnostics);

  const bundles = new Map(input.fleet.workloads.map(({ name }) => [name, new Map<string, Bundle>()]));
  for (const job of input.jobs) {
    const bundle = results.get(job);
    if (bundle) bundles.get(job.workload.name)?.set(job.cluster.name, bundle);
  }
  return bundles;
}

/** Renders one job with the build's own code, and tells how each object came about. */
export function trace(input: Omit<RenderInput, 'jobs'>, job: Job, diagnostics: Diagnostics): Trace {
  const infos = new Map<Step, StepInfo>();
  const infoOf = (step: Step): StepInfo =>
    getOrCreate(infos, step, () => ({
      type: step.use.trait.type,
      properties: step.properties,
      policy: step.use.policy,
      origin: step.use.origin,
    }));
  let objects: Trace['objects'] = [];
  renderAll({ ...input, jobs: [job] }, diagnostics, (_jobs, items) => {
    objects = items.map((item) =>
      formsOf(item).map(({ object, step, lineage }) => ({
        object,
        origin: step?.use.origin ?? lineage.origin,
        step: step && infoOf(step),
      })),
    );
  });
  return { parameters: job.parameters, steps: job.steps.map(infoOf), objects };
}

function renderAll(input: RenderInput, diagnostics: Diagnostics, done: Run['done']): Set<Use> {
  const run: Run = {
    ...input,
    diagnostics,
    done,
    serialiser: new Serialiser(),
    matched: new Set(),
    unknownKinds: new Set(),
  };
  const catalogueOf = cataloguesFor(input.fleet, input.jobs, input.sources, diagnostics);
  for (const [workload, all] of groupBy(input.jobs, (job) => job.workload)) {
    for (const [catalogue, jobs] of groupBy(all, (job) => catalogueOf(job.cluster)))
      renderWorkload(workload, catalogue, jobs, run);
  }
  return run.matched;
}

/**
 * Clusters travel together for as long as their steps are the same, and part where they differ. So the work
 * grows with the number of different results, not with the number of clusters.
 */
function renderWorkload(workload: Workload, catalogue: Catalogue, jobs: readonly Job[], run: Run): void {
  const { fleet, registry, sources, diagnostics, serialiser } = run;
  const takers = new Map<Step, number>();
  for (const job of jobs) for (const step of job.steps) takers.set(step, (takers.get(step) ?? 0) + 1);

  const starter = new Starter(catalogue, diagnostics);
  const applier = new Applier(
    { catalogue, kinds: registry.kinds },
    registry.traits,
    (step) => (takers.get(step) ?? 0) > 1,
    run.matched,
  );
  const onUnknownKind = (item: Item): void => warnOfUnknownKind(item, run);
  const finisher = new Finisher(workload, {
    catalogue,
    serialiser,
    validation: fleet.settings.validation,
    onUnknownKind,
  });

  const reportingFor = <T>(group: readonly Job[], work: (problems: Diagnostics) => T): T => {
    const problems = new Diagnostics();
    const result = work(problems);
    if (problems.reports > 0) for (const { cluster } of group) diagnostics.include(problems, cluster.name);
    return result;
  };
  const finish = (group: readonly Job[], items: readonly Item[]): void => {
    const final = reportingFor(group, (problems) => applier.applyDeferred(items, problems));
    run.done(
      group,
      final,
      reportingFor(group, (problems) => finisher.bundle(final, problems)),
    );
  };
  const advance = (group: readonly Job[], items: readonly Item[], index: number): void => {
    const untouched: Job[][] = [];
    for (const [step, alike] of groupBy(group, (job) => job.steps[index])) {
      const next = step && reportingFor(alike, (problems) => applier.apply(items, step, problems));
      if (next === undefined) finish(alike, items);
      else if (next === items) untouched.push(alike);
      else advance(alike, next, index + 1);
    }
    if (untouched.length > 0) advance(untouched.flat(), items, index + 1);
  };

  const contentsFor = (job: Job): Content[] => contentsOf(job, sources).filter((content) => content !== undefined);
  for (const group of groupBy(jobs, (job) => starter.keyOf(job, contentsFor(job))).values()) {
    const [first] = group;
    if (!first) continue;
    const items = reportingFor(group, (problems) => {
      const started = starter.start(first, contentsFor(first), problems);
      // A trait may be meant for the very object that could not be made.
      if (started.isPartial) for (const { steps } of group) for (const { use } of steps) run.matched.add(use);
      if (first.assignment.view) explainHiddenAttributes(problems, fleet.settings.paths.templates, diagnostics);
      return started.items;
    });
    advance(group, items, 0);
  }
}

function warnOfUnknownKind({ object, lineage }: Item, { unknownKinds, diagnostics }: Run): void {
  const type = `${object.apiVersion} ${object.kind}`;
  if (unknownKinds.has(type)) return;
  unknownKinds.add(type);
  const remedy = 'Add its CRD to a workload, or run `fanfold schemas pull`.';
  diagnostics.warning(lineage.origin, `there is no schema for ${type}, so it is not validated`, remedy, {
    absentFrom: 'workloads',
  });
}
