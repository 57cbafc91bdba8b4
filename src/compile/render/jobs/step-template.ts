import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, type JsonObject } from '../../../core/json.js';
import { compileTemplate, type Template } from '../../../core/model/expressions/template.js';
import type { TraitUse } from '../../../core/model/fleet.js';
import { compileTarget } from '../../../core/model/targets.js';
import { at } from '../../../core/origin.js';
import { nearest, suggest } from '../../../core/words.js';
import { resolveProperties, withBooleansAsText } from '../properties.js';
import type { Registry } from '../registry.js';
import { type Scopes, scopesFor, VARIABLES } from '../scopes.js';
import { makeUse, type Step, type Use } from '../step.js';
import type { Trait } from '../trait.js';

/** A use whose properties may hold expressions. It gives one Step for each different result of them. */
export class StepTemplate {
  private readonly resolutions = new Map<string, Step | Diagnostics>();

  private constructor(
    private readonly use: Use,
    private readonly trait: Trait,
    private readonly written: JsonObject,
    private readonly template: Template,
  ) {}

  static compile(
    { spec, origin }: TraitUse,
    owner: Pick<Use, 'policy'> | { readonly workload: string; readonly policy?: undefined },
    registry: Registry,
    diagnostics: Diagnostics,
  ): StepTemplate | undefined {
    const trait = registry.traits.get(spec.type);
    if (!trait) {
      const remedy = suggest(spec.type, registry.traits.keys(), '`fanfold describe` lists the traits.');
      // Unless this looks like a typo, the definition may be in a policy file that failed to load.
      const absentFrom = nearest(spec.type, registry.traits.keys()) === undefined ? 'policies' : undefined;
      diagnostics.error(at(origin, 'type'), `unknown trait "${spec.type}"`, remedy, { absentFrom });
      return undefined;
    }
    const { type, target, properties = {}, optional = false } = spec;
    if (target) compileTarget(target, at(origin, 'target'), diagnostics);
    const template = compileTemplate(properties, VARIABLES, at(origin, 'properties'), diagnostics);
    const use = makeUse({ type, target, optional, origin, policy: owner.policy }, [owner, properties]);
    const each = new StepTemplate(use, trait, properties, template);
    // Properties without expressions are checked even if the policy reaches no cluster today.
    return template.isConstant && !each.resolve({ full: {}, own: {} }, diagnostics) ? undefined : each;
  }

  resolve({ full, own }: Scopes, diagnostics: Diagnostics): Step | undefined {
    const { use, trait } = this;
    const scope = use.policy ? full : own;
    const evaluated = this.template.evaluate(scope, diagnostics);
    if (evaluated === undefined) return undefined;

    const scopes = scopesFor(trait, { full: scope, own });
    const key = (this.template.isConstant ? '' : canonicalJson(evaluated)) + (scopes ? canonicalJson(scopes) : '');
    const result = getOrCreate(this.resolutions, key, () => {
      const problems = new Diagnostics();
      const given = withBooleansAsText(trait, this.written, evaluated as JsonObject);
      const properties = resolveProperties(trait, given, at(use.origin, 'properties'), problems);
      return properties ? { key: use.key + key, use, properties, scopes } : problems;
    });
    if (!(result instanceof Diagnostics)) return result;
    diagnostics.include(result);
    return undefined;
  }
}
