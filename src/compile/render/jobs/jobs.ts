import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, type StringMap } from '../../../core/json.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Cluster, FieldRemoval, Fleet, Workload } from '../../../core/model/fleet.js';
import type { SourceRequest } from '../../../core/model/sources.js';
import { at } from '../../../core/origin.js';
import { isNamespaceName } from '../../namespaces.js';
import type { Assignment, Division, Share } from '../../place/placement.js';
import { divisionUses } from '../division.js';
import { explainHiddenAttributes } from '../hidden-attributes.js';
import type { Registry } from '../registry.js';
import { type Scopes, scopesFor, VARIABLES } from '../scopes.js';
import { makeStep, makeUse, type Step } from '../step.js';
import { compileParameters, type ParameterSetting } from './parameters.js';
import { compileRequests } from './requests.js';
import { compileStepTemplate } from './step-template.js';
import { compileTraitPolicies, type TraitPolicy } from './trait-policies.js';
import { compileVariables } from './variables.js';

/** What to render for one workload on one cluster, as plain data, with the expressions of its traits evaluated. */
export interface Job {
  readonly workload: string;
  readonly cluster: Cluster;
  readonly assignment: Assignment;
  readonly scopes: Scopes;
  readonly namespace: string | undefined;
  /** Set for a workload that has `substitute`. */
  readonly variables?: StringMap;
  readonly parameters: readonly ParameterSetting[];
  readonly requests: readonly SourceRequest[];
  readonly steps: readonly Step[];
  /** Part of it has errors. The rest is still rendered, to find further errors. */
  readonly isBroken: boolean;
}

export type MakeJob = (workload: Workload, cluster: Cluster, assignment: Assignment, diagnostics: Diagnostics) => Job;

type WorkloadJobs = (cluster: Cluster, assignment: Assignment, problems: Diagnostics) => Job;

/** Compiles every TraitPolicy and workload once, and reports the errors that depend on no cluster. */
export function compileJobs(fleet: Fleet, registry: Registry, diagnostics: Diagnostics): MakeJob {
  const policies = compileTraitPolicies(fleet, registry, diagnostics);
  const [byWorkload, byCluster] = [policiesByName(policies, 'workloads'), policiesByName(policies, 'clusters')];
  const removals = fleet.fieldRemovals.map(removalStep);
  const divisions = new Map<Division, ReturnType<typeof divisionUses>>();
  const stepsOfShare = ({ division, replicas, weighting }: Share): Step[] => {
    const uses = getOrCreate(divisions, division, () => divisionUses(division));
    return [makeStep(uses.replicas, { replicas }), makeStep(uses.bounds, weighting)];
  };
  const runsLast = ({ use }: Step): boolean => !use.internal && registry.traits.get(use.type)?.last === true;

  const compileWorkload = (workload: Workload): WorkloadJobs => {
    const { spec, origin, facts } = workload;
    const reaching = byWorkload.get(workload.name) ?? [];
    const uses = (spec.traits ?? []).map((use, index) => ({ spec: use, origin: at(origin, 'spec', 'traits', index) }));
    const ownTemplates = [...workload.content.traits, ...uses].map((use) =>
      compileStepTemplate(use, { workload: workload.name }, registry, diagnostics),
    );
    const resolveParameters = compileParameters(workload, diagnostics);
    const resolveNamespace = compileNamespace(workload, diagnostics);
    const resolveVariables = compileVariables(workload, diagnostics);
    const requestsFor = compileRequests(workload, fleet, diagnostics);

    return (cluster, assignment, problems) => {
      const here = byCluster.get(cluster.name) ?? [];
      const applying = (here.length < reaching.length ? here : reaching).filter(
        (policy) => policy.clusters.has(cluster.name) && policy.workloads.has(workload.name),
      );
      const scopesWith = (parameters: Scopes['full']): Scopes => {
        const full = { cluster: cluster.facts, workload: facts, parameters };
        return { full, own: assignment.visibleFacts ? { ...full, cluster: assignment.visibleFacts } : full };
      };
      const bare = scopesWith({});
      const parameters = resolveParameters(applying, bare, problems);
      const scopes = spec.parameters ? scopesWith(parameters.values as Scopes['full']) : bare;
      const job: { -readonly [Key in keyof Job]: Job[Key] } = {
        workload: workload.name,
        cluster,
        assignment,
        scopes,
        parameters: parameters.settings,
        namespace: undefined,
        variables: undefined,
        requests: [],
        steps: [],
        isBroken: true,
      };
      // After a parameter has failed, whatever reads it would only repeat the error.
      if (problems.hasErrors) return job;

      const namespace = (job.namespace = resolveNamespace(scopes, problems));
      const { broughtApis } = assignment;
      if (!problems.hasErrors)
        job.requests = requestsFor({ cluster, scopes, namespace, policies: applying, broughtApis }, problems);
      job.variables = resolveVariables(scopes, problems);
      const steps = (job.steps = removals.concat(parameters.steps));
      for (const { use, trait } of registry.expansions)
        steps.push(makeStep(use, {}, scopesFor(trait, { ...scopes, full: scopes.own })));
      let isWhole = true;
      for (const templates of [ownTemplates, ...applying.map((policy) => policy.traitTemplates)]) {
        for (const resolve of templates) {
          const step = resolve?.(scopes, problems);
          if (step) steps.push(step);
          else isWhole = false;
        }
      }
      for (const share of assignment.shares ?? []) steps.push(...stepsOfShare(share));
      if (steps.some(runsLast)) steps.sort((a, b) => Number(runsLast(a)) - Number(runsLast(b)));
      job.isBroken = problems.hasErrors || !isWhole;
      return job;
    };
  };

  const makers = new Map(fleet.workloads.map((workload) => [workload, compileWorkload(workload)]));
  let problems = new Diagnostics();
  return (workload, cluster, assignment, found) => {
    if (problems.reports > 0) problems = new Diagnostics();
    const job = getOrCreate(makers, workload, () => compileWorkload(workload))(cluster, assignment, problems);
    if (assignment.visibleFacts && problems.hasErrors)
      explainHiddenAttributes(problems, fleet.settings.paths.templates, found.about(workload.name));
    if (problems.reports > 0) found.include(problems, cluster.name, workload.name);
    return job;
  };
}

function removalStep(removal: FieldRemoval): Step {
  const { group, resource, paths, origin } = removal;
  const internal = { name: 'removeFields', removal } as const;
  return makeStep(makeUse({ type: internal.name, internal, optional: true, origin }, [group, resource, paths]), {});
}

/** The policies that select each workload, or each cluster, in their order. */
function policiesByName(policies: readonly TraitPolicy[], part: 'workloads' | 'clusters'): Map<string, TraitPolicy[]> {
  const byName = new Map<string, TraitPolicy[]>();
  for (const policy of policies) for (const name of policy[part]) getOrCreate(byName, name, () => []).push(policy);
  return byName;
}

function compileNamespace(
  { spec, origin }: Workload,
  diagnostics: Diagnostics,
): (scopes: Scopes, problems: Diagnostics) => string | undefined {
  if (spec.namespace === undefined) return () => undefined;
  const place = at(origin, 'spec', 'namespace');
  const template = compileTemplate(spec.namespace, VARIABLES, place, diagnostics);
  return (scopes, problems) => {
    const name = template.evaluate(scopes.own, problems);
    if (name === undefined || (typeof name === 'string' && isNamespaceName(name))) return name;
    const remedy = 'Use at most 63 lower-case letters, digits and "-", with a letter or digit at each end.';
    problems.error(place, `${canonicalJson(name)} cannot be the name of a namespace`, remedy);
    return undefined;
  };
}
