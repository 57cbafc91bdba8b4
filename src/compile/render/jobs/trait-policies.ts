import type { Diagnostics } from '../../../core/diagnostics.js';
import type { Json } from '../../../core/json.js';
import { compileTemplate, type Template } from '../../../core/model/expressions/template.js';
import type { Declared, Fleet, Workload } from '../../../core/model/fleet.js';
import type { TraitPolicySpec } from '../../../core/model/kinds/trait-policy.js';
import { emptySelectionHint, select } from '../../../core/model/selectors.js';
import { compareRanks, type Owned } from '../../../core/model/teams.js';
import { at, type Origin } from '../../../core/origin.js';
import { suggest } from '../../../core/words.js';
import type { Registry } from '../registry.js';
import { PARAMETER_VARIABLES, VARIABLES } from '../scopes.js';
import { compileStepTemplate, type StepTemplate } from './step-template.js';

/** A TraitPolicy, checked and compiled. */
export interface TraitPolicy extends Owned {
  readonly name: string;
  readonly priority: number;
  readonly workloads: ReadonlySet<string>;
  readonly clusters: ReadonlySet<string>;
  readonly parameters: ReadonlyMap<string, ValueTemplate>;
  readonly values: ValueTemplate | undefined;
  /** Undefined for a trait that could not be compiled. */
  readonly traitTemplates: readonly (StepTemplate | undefined)[];
}

export interface ValueTemplate {
  readonly template: Template;
  readonly origin: Origin;
}

/** In the order in which they apply. */
export function compileTraitPolicies(fleet: Fleet, registry: Registry, diagnostics: Diagnostics): TraitPolicy[] {
  return fleet.traitPolicies.map((policy) => compilePolicy(policy, fleet, registry, diagnostics)).sort(compareRanks);
}

function compilePolicy(
  declared: Declared<TraitPolicySpec>,
  fleet: Fleet,
  registry: Registry,
  diagnostics: Diagnostics,
): TraitPolicy {
  const { name, spec, team } = declared;
  const origin = at(declared.origin, 'spec');
  const ranked = { name, priority: spec.priority ?? 0, ...(team !== undefined && { team }) };
  const workloads = select(spec.workloads, 'workload', fleet.workloads, at(origin, 'workloads'), diagnostics);
  const clusters = select(spec.clusters, 'cluster', fleet.clusters, at(origin, 'clusters'), diagnostics);
  if (workloads.length === 0) reportEmptySelection(declared, 'workloads', fleet, diagnostics);
  else checkRecipients(declared, workloads, diagnostics);
  if (clusters.length === 0) reportEmptySelection(declared, 'clusters', fleet, diagnostics);

  const setting = (value: Json, variables: readonly string[], field: Origin): ValueTemplate => ({
    template: compileTemplate(value, variables, field, diagnostics),
    origin: field,
  });
  const parameters = Object.entries(spec.parameters ?? {}).map(
    ([key, value]) => [key, setting(value ?? null, PARAMETER_VARIABLES, at(origin, 'parameters', key))] as const,
  );
  const traitTemplates = (spec.traits ?? []).map((use, index) =>
    compileStepTemplate({ spec: use, origin: at(origin, 'traits', index) }, { policy: ranked }, registry, diagnostics),
  );
  return {
    ...ranked,
    workloads: new Set(workloads.map((workload) => workload.name)),
    clusters: new Set(clusters.map((cluster) => cluster.name)),
    parameters: new Map(parameters),
    values: spec.values && setting(spec.values, VARIABLES, at(origin, 'values')),
    traitTemplates,
  };
}

/** A misspelt label would silently disable the policy, so it may select nothing only if all its traits are optional. */
function reportEmptySelection(
  { name, spec, origin }: Declared<TraitPolicySpec>,
  part: 'workloads' | 'clusters',
  fleet: Fleet,
  diagnostics: Diagnostics,
): void {
  const place = at(origin, 'spec', part);
  const message = `TraitPolicy ${name} selects no ${part.slice(0, -1)}`;
  const hint = emptySelectionHint(spec[part] ?? {}, fleet[part]);
  const details = { absentFrom: part };
  if (spec.traits?.some(({ optional }) => !optional))
    diagnostics.error(place, message, `${hint} If that is meant, mark its traits optional: true.`, details);
  else if (spec.parameters || spec.values || spec.sync) diagnostics.warning(place, message, hint, details);
}

function checkRecipients(
  { name, spec, origin }: Declared<TraitPolicySpec>,
  workloads: readonly Workload[],
  diagnostics: Diagnostics,
): void {
  const details = { absentFrom: 'workloads' } as const;
  const known = workloads.flatMap((workload) => workload.spec.parameters ?? []).map((parameter) => parameter.name);
  for (const parameter of Object.keys(spec.parameters ?? {}).filter((key) => !known.includes(key))) {
    const message = `no workload that TraitPolicy ${name} selects declares the parameter "${parameter}"`;
    const remedy = suggest(parameter, known, "Declare it under the Workload's spec.parameters, or remove it here.");
    diagnostics.error(at(origin, 'spec', 'parameters', parameter), message, remedy, details);
  }
  if (spec.values === undefined) return;
  const place = at(origin, 'spec', 'values');
  if (spec.workloads === undefined) {
    diagnostics.error(
      place,
      `TraitPolicy ${name} has values but no workloads`,
      'Say whose chart they are for, in spec.workloads.',
    );
  } else if (!workloads.some((workload) => workload.spec.helm)) {
    const remedy = 'Select a Helm chart, or use parameters or traits instead.';
    diagnostics.error(place, `TraitPolicy ${name} has values but selects no Helm chart`, remedy, details);
  }
}
