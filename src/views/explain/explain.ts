import type { Prepared } from '../../compile/compile.js';
import { hasGeneratedObjects } from '../../compile/place/object-selection.js';
import { schedulerOf } from '../../compile/place/scheduler.js';
import { syncSettings } from '../../compile/sync/settings.js';
import { catchFailure, type Diagnostic, type Diagnostics, FanfoldError, failure } from '../../core/diagnostics.js';
import { canonicalJson } from '../../core/json.js';
import type { Workload } from '../../core/model/fleet.js';
import { select } from '../../core/model/selectors.js';
import { at } from '../../core/origin.js';
import { listSome, suggest } from '../../core/words.js';
import type { BuildOptions, Planner, PlanOptions } from '../../deliver/plan/plan.js';
import { explainServices, type ServiceExplanation } from '../../deliver/services/explain.js';
import { readRollouts } from '../../output/state/rollouts.js';
import { SERVICE } from '../../output/state/services.js';
import { readReports } from '../../status/find.js';
import { type ApprovalExplanation, approvalsOf } from './approvals.js';
import { type CapacityExplanation, capacityOf } from './capacity.js';
import { type Funnel, funnelsOf } from './funnels.js';
import { historyOf, type ObjectHistory } from './history.js';
import { type ParameterExplanation, parametersOf, type TraitExplanation, traitsOf } from './parameters-and-traits.js';
import { explainPlacement, type PlacementExplanation } from './placement.js';
import { type RolloutExplanation, rolloutOf } from './rollout.js';
import { type RuleExplanation, rulesOf } from './rules.js';
import { SecretRedactor } from './secret-redactor.js';
import type { ExplainContext } from './section.js';
import { type SyncExplanation, syncLayersOf } from './sync.js';
import { layersOf, type ValuesLayer } from './values.js';

export interface ExplainOptions extends Pick<BuildOptions, 'root' | 'traits'> {
  readonly workload: string;
  readonly cluster?: string;
  /** `Kind/name` or `Kind/namespace/name`. Needs `cluster`. */
  readonly object?: string;
  /** A path such as `spec.replicas`. Needs `object`. */
  readonly field?: string;
  /** The time at which a rollout's reports are judged. Default: the clock's. */
  readonly now?: Date;
}

/** What `explain` found. Each optional key is a section, which `text.ts` lists with its wording. */
export interface Explanation {
  readonly workload: string;
  /** The team that owns it. Missing for the platform's. */
  readonly team?: string;
  readonly cluster?: string;
  /** Without a cluster: each policy that selects the workload. */
  readonly policies?: readonly Funnel[];
  readonly placement?: PlacementExplanation;
  readonly capacity?: CapacityExplanation;
  readonly parameters?: readonly ParameterExplanation[];
  readonly values?: readonly ValuesLayer[];
  readonly traits?: readonly TraitExplanation[];
  readonly sync?: readonly SyncExplanation[];
  readonly rules?: readonly RuleExplanation[];
  readonly history?: ObjectHistory;
  readonly rollout?: RolloutExplanation;
  readonly approvals?: readonly ApprovalExplanation[];
  readonly services?: readonly ServiceExplanation[];
}

export interface ExplainResult extends Explanation {
  /** Includes errors: a fleet that does not build is explained as far as possible. */
  readonly diagnostics: readonly Diagnostic[];
}

interface Stages {
  readonly prepare: (options: PlanOptions) => Promise<Prepared>;
  readonly plan: Planner;
}

export async function explainWorkload(options: ExplainOptions, stages: Stages): Promise<ExplainResult> {
  const { root, traits, cluster, object, field } = options;
  if (object !== undefined && cluster === undefined)
    throw failure('an object can differ on each cluster', 'Name a cluster.');
  if (field !== undefined && object === undefined) throw failure('a field belongs to an object', 'Name the object.');
  const prepared = await stages.prepare({ root, traits });
  const { fleet, placement, diagnostics } = prepared;
  const workload = find('workload', options.workload, fleet.workloads, diagnostics);
  const context = { placement, scheduler: schedulerOf(fleet, placement), workload };
  if (cluster !== undefined) find('cluster', cluster, fleet.clusters, diagnostics);
  const sections =
    cluster === undefined
      ? { policies: funnelsOf(context) }
      : await onCluster(context, { cluster, object, field }, prepared);
  const services = object === undefined ? await servicesOf(context, options, prepared, stages) : [];
  const rollout = object === undefined ? await rolloutIn(prepared, options) : undefined;
  const approvals = object === undefined ? approvalsOf(prepared, workload.name, cluster) : [];
  return {
    workload: workload.name,
    ...(workload.team !== undefined && { team: workload.team }),
    ...sections,
    ...(rollout && { rollout }),
    ...(approvals.length > 0 && { approvals }),
    ...(services.length > 0 && { services }),
    diagnostics: diagnostics.list(),
  };
}

async function onCluster(
  context: ExplainContext,
  { cluster, object, field }: Pick<ExplainOptions, 'object' | 'field'> & { readonly cluster: string },
  prepared: Prepared,
): Promise<Omit<Explanation, 'workload'>> {
  const placed = { cluster, placement: explainPlacement(context, cluster) };
  const trace = await prepared.trace(context.workload, cluster);
  if (trace === undefined) return placed;
  const redactor = new SecretRedactor(prepared.fleet, context.workload, trace);
  if (object === undefined) {
    const traits = traitsOf(trace, prepared.registry, redactor);
    const chart = trace.job.requests.find((request) => request.type === 'chart');
    const rules = rulesOf(prepared.fleet, trace);
    const parameters = parametersOf(trace, redactor);
    const sync = syncLayersOf(syncSettings(prepared.fleet)(context.workload.name, cluster), redactor);
    const capacity = capacityOf(trace, prepared);
    return {
      ...placed,
      ...(capacity && { capacity }),
      parameters,
      ...(chart && { values: layersOf(chart, redactor) }),
      traits,
      ...(sync.length > 0 && { sync }),
      ...(rules.length > 0 && { rules }),
    };
  }
  if (trace.objects.length === 0) prepared.diagnostics.stopOnErrors();
  return { ...placed, history: historyOf(trace, object, field, redactor) };
}

async function rolloutIn(
  { previous, fleet, diagnostics }: Prepared,
  options: ExplainOptions,
): Promise<RolloutExplanation | undefined> {
  if (!previous.rollouts.includes(options.workload)) return undefined;
  return rolloutOf(readRollouts(previous, diagnostics), options, {
    output: previous,
    reports: await readReports(fleet, { severity: 'warning' }, diagnostics),
    freshness: { now: options.now?.getTime() ?? Date.now(), heartbeat: fleet.settings.collect.heartbeat },
  });
}

/** A service depends on other clusters' exports, so this is the only section that needs the whole plan. */
async function servicesOf(
  { workload }: ExplainContext,
  { root, traits, cluster }: ExplainOptions,
  prepared: Prepared,
  stages: Stages,
): Promise<ServiceExplanation[]> {
  const { previous, fleet, diagnostics } = prepared;
  const { name, spec, content } = workload;
  const policies = fleet.traitPolicies.filter(({ spec, origin }) =>
    select(spec.workloads, 'workload', fleet.workloads, at(origin, 'spec', 'workloads'), diagnostics).includes(
      workload,
    ),
  );
  const wasExported = (on: string): boolean =>
    previous.documents(on, name).some((text) => /^kind: ServiceExport$/m.test(text));
  const mayExport =
    content.objects.some(({ object }) => object.kind === 'ServiceExport') ||
    [spec, ...policies.map((policy) => policy.spec)].some((each) =>
      each.traits?.some(({ type }) => type === 'export'),
    ) ||
    (previous.stateNames(SERVICE).length > 0 && previous.clusters.some(wasExported)) ||
    (await generatesExport(workload, cluster, prepared));
  if (!mayExport || diagnostics.hasErrors) return [];
  const plan = await catchFailure(diagnostics, () => stages.plan({ root, traits, previous: previous.tree }));
  return plan ? explainServices(plan.services, name, cluster) : [];
}

/** The exports of a chart or a definition are known only after rendering, so one cluster is rendered. */
async function generatesExport(workload: Workload, cluster: string | undefined, prepared: Prepared): Promise<boolean> {
  const { fleet, placement } = prepared;
  const definitions = [...fleet.traitDefinitions, ...fleet.workloadDefinitions];
  const mayEmit = definitions.some(({ spec }) => /"(ServiceExport|export)"/.test(canonicalJson(spec)));
  const [first] = placement.assignments.get(workload.name)?.keys() ?? [];
  if (first === undefined || !(mayEmit || hasGeneratedObjects(workload))) return false;
  const trace = await prepared.trace(workload, cluster ?? first);
  return trace?.objects.some(({ object }) => object.kind === 'ServiceExport') ?? false;
}

function find<T extends { readonly name: string }>(
  what: string,
  name: string,
  all: readonly T[],
  diagnostics: Diagnostics,
): T {
  const found = all.find((each) => each.name === name);
  if (found) return found;
  const known = all.map((each) => each.name);
  const otherwise = known.length > 0 ? `The fleet has ${listSome(known, 8)}.` : 'The fleet has none.';
  // The fleet's other errors are included, since one of them may be why it is missing.
  diagnostics.error(undefined, `there is no ${what} named "${name}"`, suggest(name, known, otherwise));
  throw new FanfoldError(diagnostics.list());
}
