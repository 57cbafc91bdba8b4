import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { parseFieldPath } from '../../core/field-path.js';
import { canSetIn, equal, formatPath, getIn, type JsonObject, type Path, setIn } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { compileTemplate } from '../../core/model/expressions/template.js';
import type { Workload } from '../../core/model/fleet.js';
import type { ParameterSpec } from '../../core/model/kinds/workload.js';
import { compileTarget } from '../../core/model/targets.js';
import { at, fileAndLine, type Origin } from '../../core/origin.js';
import { PARAMETER_VARIABLES, type Policy, type Setting } from './policies.js';
import type { Scopes } from './rules.js';
import type { Step, Use } from './step.js';
import type { ParameterSetting } from './trace.js';
import type { Refusal, Trait } from './trait.js';

export interface SettledParameters {
  readonly values: JsonObject;
  readonly settings: readonly ParameterSetting[];
  /** They write the values to the parameters' field paths. */
  readonly steps: readonly Step[];
}

interface Parameter {
  readonly spec: ParameterSpec;
  readonly origin: Origin;
  readonly fallback: Setting | undefined;
  /** The use that writes a value given at this place; missing without field paths. */
  readonly useAt: ((origin: Origin) => Use) | undefined;
}

const NONE: SettledParameters = { values: {}, settings: [], steps: [] };

/** Gives a function that settles a workload's parameters under the policies that reach one cluster. */
export function compileParameters(
  workload: Workload,
  diagnostics: Diagnostics,
): (policies: readonly Policy[], scopes: Scopes, diagnostics: Diagnostics) => SettledParameters {
  const parameters = (workload.spec.parameters ?? []).map((spec, index, all) => {
    const origin = at(workload.origin, 'spec', 'parameters', index);
    if (all.findIndex(({ name }) => name === spec.name) < index) {
      diagnostics.error(origin, `the parameter "${spec.name}" is declared twice`, 'Remove one of them.');
    }
    return compileParameter(spec, origin, diagnostics);
  });
  return (policies, scopes, problems) => {
    if (parameters.length === 0) return NONE;
    const settled = parameters.map((parameter) => ({
      parameter,
      settings: settingsOf(parameter, policies, scopes, problems),
    }));
    const standing = settled.flatMap(({ parameter, settings }) =>
      settings.slice(-1).map((last) => ({ ...last, parameter })),
    );
    return {
      values: Object.fromEntries(standing.map(({ name, value }) => [name, value])),
      settings: settled.flatMap(({ settings }) => settings),
      steps: standing.flatMap(({ name, value, origin, parameter: { useAt } }) =>
        useAt ? { use: useAt(origin), properties: { name, value } } : [],
      ),
    };
  };
}

function compileParameter(spec: ParameterSpec, origin: Origin, diagnostics: Diagnostics): Parameter {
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
  const target = spec.target && compileTarget(spec.target, at(origin, 'target'), diagnostics);
  const trait = fieldSetter(spec.name, paths, target !== undefined, origin);
  const uses = new Map<Origin, Use>();
  const field = at(origin, 'default');
  return {
    spec,
    origin,
    fallback:
      spec.default === undefined
        ? undefined
        : { template: compileTemplate(spec.default, PARAMETER_VARIABLES, field, diagnostics), origin: field },
    useAt:
      paths.length === 0
        ? undefined
        : (given) =>
            getOrCreate(uses, given, () => ({ trait, target, optional: false, origin: given, title: trait.type })),
  };
}

function settingsOf(
  { spec, origin, fallback }: Parameter,
  policies: readonly Policy[],
  scopes: Scopes,
  diagnostics: Diagnostics,
): ParameterSetting[] {
  const { name } = spec;
  const setters = policies.filter((policy) => policy.parameters.has(name));
  // A default that a policy overrides need not work on this cluster.
  const preset = fallback?.template.evaluate(scopes.own, setters.length > 0 ? new Diagnostics() : diagnostics);
  const settings: (ParameterSetting & { priority?: number })[] =
    fallback && preset !== undefined ? [{ name, value: preset, origin: fallback.origin }] : [];
  for (const { name: policy, priority, parameters } of setters) {
    const setting = parameters.get(name);
    const value = setting?.template.evaluate(scopes.full, diagnostics);
    if (setting === undefined || value === undefined) continue;
    const rival = settings.at(-1);
    if (rival?.priority === priority && !equal(rival.value, value)) {
      diagnostics.error(
        setting.origin,
        `TraitPolicies ${rival.policy} (${fileAndLine(rival.origin)}) and ${policy} (${fileAndLine(setting.origin)}) have the same priority, and give the parameter "${name}" different values`,
        'Raise the priority of the one that should win.',
      );
    }
    settings.push({ name, value, policy, priority, origin: setting.origin });
  }
  if (spec.required && !fallback && setters.length === 0) {
    const remedy = 'Set it in a TraitPolicy, under spec.parameters, or give it a default.';
    diagnostics.error(origin, `the required parameter "${name}" has no value`, remedy, { absentFrom: 'policies' });
  }
  return settings.map(({ priority, ...setting }) => setting);
}

function fieldSetter(name: string, paths: readonly Path[], isTargeted: boolean, origin: Origin): Trait {
  return {
    type: `parameter ${name}`,
    description: 'Writes a parameter to its field paths.',
    schema: {},
    suits: (object, _properties, { catalogue }) =>
      isTargeted || paths.every((path) => hasField(object, path, catalogue)),
    apply(object, { value = null }): KubeObject | Refusal {
      const blocked = paths.findIndex((path) => !canSetIn(object, path));
      if (blocked < 0) return paths.reduce((changed, path) => setIn(changed, path, value), object);
      const refused = `it has no place for ${formatPath(paths[blocked] ?? [])}`;
      return { refused, remedy: 'Correct the path, or narrow the target.', origin: at(origin, 'fieldPaths', blocked) };
    },
  };
}

function hasField(object: KubeObject, path: Path, catalogue: Catalogue): boolean {
  let node = catalogue.schemaOf(object.apiVersion, object.kind);
  for (const step of path) node = typeof step === 'number' ? node?.items : node?.field(step);
  return node === undefined ? getIn(object, path) !== undefined : canSetIn(object, path);
}
