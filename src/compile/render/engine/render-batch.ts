import { getOrCreate, groupBy, splitBy, withFields } from '../../../core/collections.js';
import { Diagnostics, type Report } from '../../../core/diagnostics.js';
import { Serialiser } from '../../../core/kube/yaml/write.js';
import type { Fleet } from '../../../core/model/fleet.js';
import type { Settings } from '../../../core/model/settings.js';
import type { Origin } from '../../../core/origin.js';
import type { SyncSettings } from '../../sync/settings.js';
import { isFilledByFlux } from '../../sync/variables.js';
import type { Bundle } from '../bundle.js';
import { catalogueOf } from '../catalogues.js';
import { explainHiddenAttributes } from '../hidden-attributes.js';
import type { Registry } from '../registry.js';
import type { CompiledStep, CompiledUse } from '../step.js';
import type { Batch, Variant } from '../variants.js';
import { Bundler } from './bundler.js';
import { stepCompiler } from './compile-steps.js';
import { InitialObjects } from './initial-objects.js';
import type { ObjectState } from './object-state.js';
import { StepRunner } from './step-runner.js';

/** All of the fleet that rendering can see, beside the batch. The cache's keys cover both, and so miss nothing. */
export interface Setting
  extends Pick<Fleet, 'traitDefinitions' | 'workloadDefinitions'>,
    Pick<Settings, 'validation' | 'output' | 'paths'> {}

/** What a batch gives, as plain data. Variants are named by their place in the batch. */
export interface Rendered {
  readonly bundles: (Bundle | undefined)[];
  /** Problems that depend on no cluster have no variants. */
  readonly problems: { readonly reports: readonly Report[]; readonly variants?: readonly number[] }[];
  /** The keys of the uses that matched an object, or may have but for an error. */
  readonly matched: Set<string>;
  /** By apiVersion and kind, the first object that has no schema. */
  readonly unknownKinds: Map<string, Origin>;
}

/** Is shown each result with the history of its objects, which a Bundle forgets. */
export type Watcher = (variants: readonly number[], states: readonly ObjectState[], steps: CompiledStep[]) => void;

type Group = readonly (Variant & { readonly index: number; readonly compiled: CompiledStep[] })[];

/** Renders variants as one group while their steps are the same, and splits the group where they differ. */
export function renderBatch(batch: Batch, setting: Setting, registry: Registry, watch?: Watcher): Rendered {
  const [{ workload }, { validation, output }] = [batch, setting];
  const [catalogue, compile] = [catalogueOf(batch.schemas), stepCompiler(registry)];
  const all = batch.variants.map((variant, index) =>
    withFields(variant, { index, compiled: variant.steps.map(compile) }),
  );
  const result: Rendered = {
    bundles: all.map(() => undefined),
    problems: [],
    matched: new Set(),
    unknownKinds: new Map(),
  };

  const stepCounts = new Map<CompiledStep, number>();
  for (const { compiled } of all) for (const step of compiled) stepCounts.set(step, (stepCounts.get(step) ?? 0) + 1);
  const isShared = (step: CompiledStep): boolean => (stepCounts.get(step) ?? 0) > 1;
  const matched = new Set<CompiledUse>();
  const runner = new StepRunner({ catalogue, kinds: registry.kinds }, registry.traits, isShared, matched);

  const onUnknownKind = ({ object, lineage }: ObjectState): void =>
    void getOrCreate(result.unknownKinds, `${object.apiVersion} ${object.kind}`, () => lineage.origin);
  const inspection = { catalogue, serialiser: new Serialiser(), validation, onUnknownKind };
  const bundlers = new Map<SyncSettings, Bundler>();
  const bundlerFor = (settings: SyncSettings): Bundler =>
    getOrCreate(bundlers, settings, () => {
      const sync = { settings, output, catalogue };
      return new Bundler(workload, { ...inspection, isFilledLater: isFilledByFlux(sync) }, sync);
    });

  const reportingFor = <T>(group: Group | undefined, work: (problems: Diagnostics) => T): T => {
    const problems = new Diagnostics();
    const made = work(problems);
    if (problems.reports > 0)
      result.problems.push({ reports: problems.all(), variants: group?.map(({ index }) => index) });
    return made;
  };
  const finish = (group: Group, states: readonly ObjectState[]): void => {
    const final = reportingFor(group, (problems) => runner.applyDeferred(states, problems));
    for (const alike of splitBy(group, ({ sync }) => sync)) {
      const [{ sync, start, compiled }] = alike;
      const bundle = reportingFor(alike, (problems) => bundlerFor(sync).bundle(final, start.variables, problems));
      for (const { index } of alike) result.bundles[index] = bundle;
      watch?.(
        alike.map(({ index }) => index),
        final,
        compiled,
      );
    }
  };
  const advance = (group: Group, states: readonly ObjectState[], index: number): void => {
    const untouched: Group[] = [];
    for (const [step, alike] of groupBy(group, ({ compiled }) => compiled[index])) {
      const next = step && reportingFor(alike, (problems) => runner.apply(states, step, problems));
      if (next === undefined) finish(alike, states);
      else if (next === states) untouched.push(alike);
      else advance(alike, next, index + 1);
    }
    if (untouched.length > 0) advance(untouched.flat(), states, index + 1);
  };

  const initial = new InitialObjects(workload, catalogue);
  for (const [start, group] of groupBy(all, (variant) => variant.start)) {
    const states = reportingFor(group, (problems) => {
      const started = initial.start(start, problems);
      // A trait may target the object that failed, so it must not be reported as unmatched.
      if (started.isPartial) for (const { compiled } of group) for (const { use } of compiled) matched.add(use);
      if (start.isPartlyHidden)
        reportingFor(undefined, (general) => explainHiddenAttributes(problems, setting.paths.templates, general));
      return started.states;
    });
    advance(group, states, 0);
  }
  for (const { steps, compiled } of all)
    for (const [index, { use }] of compiled.entries())
      if (matched.has(use)) result.matched.add(steps[index]?.use.key ?? '');
  return result;
}
