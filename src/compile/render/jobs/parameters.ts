import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { parseFieldPath } from '../../../core/field-path.js';
import { equal, type Json, type JsonObject } from '../../../core/json.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Workload } from '../../../core/model/fleet.js';
import type { ParameterSpec } from '../../../core/model/kinds/workload.js';
import { compileTarget } from '../../../core/model/targets.js';
import { at, fileAndLine, type Origin } from '../../../core/origin.js';
import { PARAMETER_VARIABLES, type Scopes } from '../scopes.js';
import { makeStep, makeUse, type Step, type Use } from '../step.js';
import type { TraitPolicy, ValueTemplate } from './trait-policies.js';

export interface ParameterSetting {
  readonly name: string;
  readonly value: Json;
  /** Missing for the workload's own default. */
  readonly policy?: string;
  readonly priority?: number;
  readonly origin: Origin;
}

interface ResolvedParameters {
  readonly values: JsonObject;
  readonly settings: readonly ParameterSetting[];
  /** The steps that write the values to the parameters' field paths. */
  readonly steps: readonly Step[];
}

interface Parameter {
  readonly spec: ParameterSpec;
  readonly origin: Origin;
  readonly fallback: ValueTemplate | undefined;
  /** The use that writes the value which was set at `origin`. Missing if the parameter has no field paths. */
  readonly useAt: ((origin: Origin) => Use) | undefined;
}

const NONE: ResolvedParameters = { values: {}, settings: [], steps: [] };

/** Gives a function that resolves a workload's parameters from the policies that apply on one cluster. */
export function compileParameters(
  workload: Workload,
  diagnostics: Diagnostics,
): (policies: readonly TraitPolicy[], scopes: Scopes, diagnostics: Diagnostics) => ResolvedParameters {
  const parameters = (workload.spec.parameters ?? []).map((spec, index, all) => {
    const origin = at(workload.origin, 'spec', 'parameters', index);
    if (all.findIndex(({ name }) => name === spec.name) < index) {
      diagnostics.error(origin, `the parameter "${spec.name}" is declared twice`, 'Remove one of them.');
    }
    return compileParameter(spec, workload.name, origin, diagnostics);
  });
  return (policies, scopes, problems) => {
    if (parameters.length === 0) return NONE;
    const settled = parameters.map((parameter) => ({
      parameter,
      settings: settingsOf(parameter, policies, scopes, problems),
    }));
    const effective = settled.flatMap(({ parameter, settings }) =>
      settings.slice(-1).map((last) => ({ ...last, parameter })),
    );
    return {
      values: Object.fromEntries(effective.map(({ name, value }) => [name, value])),
      settings: settled.flatMap(({ settings }) => settings),
      steps: effective.flatMap(({ name, value, origin, parameter: { useAt } }) =>
        useAt ? makeStep(useAt(origin), { name, value }) : [],
      ),
    };
  };
}

function compileParameter(spec: ParameterSpec, workload: string, origin: Origin, diagnostics: Diagnostics): Parameter {
  const paths = (spec.fieldPaths ?? []).flatMap((text, index) => {
    const path = parseFieldPath(text);
    if (!path) {
      const remedy = "Write one such as spec.containers[0].image or metadata.labels['a.b/c'].";
      diagnostics.error(at(origin, 'fieldPaths', index), `"${text}" is not a field path`, remedy);
    }
    return path ? [path] : [];
  });
  if (spec.target && !spec.fieldPaths?.length) {
    diagnostics.error(
      at(origin, 'target'),
      `the parameter "${spec.name}" has a target but no fieldPaths`,
      'Say which fields it sets.',
    );
  }
  const { target } = spec;
  if (target) compileTarget(target, at(origin, 'target'), diagnostics);
  const type = `parameter ${spec.name}`;
  const internal = { name: 'parameter', paths, declaredAt: origin } as const;
  const uses = new Map<Origin, Use>();
  const useAt = (given: Origin): Use =>
    getOrCreate(uses, given, () =>
      makeUse({ type, title: type, internal, target, optional: false, origin: given }, [workload, paths]),
    );
  const field = at(origin, 'default');
  const template =
    spec.default === undefined ? undefined : compileTemplate(spec.default, PARAMETER_VARIABLES, field, diagnostics);
  return {
    spec,
    origin,
    fallback: template && { template, origin: field },
    useAt: paths.length > 0 ? useAt : undefined,
  };
}

function settingsOf(
  { spec, origin, fallback }: Parameter,
  policies: readonly TraitPolicy[],
  scopes: Scopes,
  diagnostics: Diagnostics,
): ParameterSetting[] {
  const { name } = spec;
  const setters = policies.filter((policy) => policy.parameters.has(name));
  // Errors in a default are ignored on a cluster where a policy overrides it.
  const preset = fallback?.template.evaluate(scopes.own, setters.length > 0 ? new Diagnostics() : diagnostics);
  const settings: ParameterSetting[] =
    fallback && preset !== undefined ? [{ name, value: preset, origin: fallback.origin }] : [];
  for (const [index, { name: policy, priority, team, parameters }] of setters.entries()) {
    const setting = parameters.get(name);
    const value = setting?.template.evaluate(scopes.full, diagnostics);
    if (setting === undefined || value === undefined) continue;
    const previous = settings.at(-1);
    if (previous?.priority === priority && setters[index - 1]?.team === team && !equal(previous.value, value)) {
      diagnostics.error(
        setting.origin,
        `TraitPolicies ${previous.policy} (${fileAndLine(previous.origin)}) and ${policy} (${fileAndLine(setting.origin)}) have the same priority, and give the parameter "${name}" different values`,
        'Raise the priority of the one that should win.',
      );
    }
    settings.push({ name, value, policy, priority, origin: setting.origin });
  }
  if (spec.required && !fallback && setters.length === 0) {
    const remedy = 'Set it in a TraitPolicy, under spec.parameters, or give it a default.';
    diagnostics.error(origin, `the required parameter "${name}" has no value`, remedy, { absentFrom: 'policies' });
  }
  return settings;
}
