import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson, type JsonObject } from '../../core/json.js';
import { project, type Scope } from '../../core/model/expressions/expression.js';
import { compileTemplate, type Template } from '../../core/model/expressions/template.js';
import type { TraitUse } from '../../core/model/fleet.js';
import { compileTarget } from '../../core/model/targets.js';
import { at } from '../../core/origin.js';
import { nearest, suggest } from '../../core/words.js';
import { settleProperties, withBooleansAsText } from './properties.js';
import type { Registry } from './registry.js';
import type { Step, Use } from './step.js';
import type { Trait } from './trait.js';

/** What an expression sees of the workload on its cluster. */
export const VARIABLES = ['cluster', 'workload', 'parameters'];

/** What expressions see. The workload's own see less of a cluster that it reaches only through locations. */
export interface Scopes {
  readonly full: Scope;
  readonly own: Scope;
}

interface Resolution {
  readonly step: Step | undefined;
  readonly problems: Diagnostics | undefined;
}

/** One line that asks for a trait. It gives the same Step object wherever its inputs resolve alike. */
export class TraitRule {
  private readonly resolutions = new Map<string, Resolution>();

  private constructor(
    readonly use: Use,
    private readonly written: JsonObject,
    private readonly template: Template,
  ) {}

  static compile(
    { spec, origin }: TraitUse,
    policy: Use['policy'],
    registry: Registry,
    diagnostics: Diagnostics,
  ): TraitRule | undefined {
    const trait = registry.traits.get(spec.type);
    if (!trait) {
      const remedy = suggest(spec.type, registry.traits.keys(), '`fanfold describe` lists the traits.');
      // Unless it is a slip of the pen, its definition may be among the policies that failed to load.
      const absentFrom = nearest(spec.type, registry.traits.keys()) === undefined ? 'policies' : undefined;
      diagnostics.error(at(origin, 'type'), `unknown trait "${spec.type}"`, remedy, { absentFrom });
      return undefined;
    }
    const target = spec.target && compileTarget(spec.target, at(origin, 'target'), diagnostics);
    const { properties = {}, optional = false } = spec;
    const template = compileTemplate(properties, VARIABLES, at(origin, 'properties'), diagnostics);
    const rule = new TraitRule({ trait, target, optional, origin, policy }, properties, template);
    // Properties without expressions are checked even if the policy reaches no cluster today.
    return template.isConstant && !rule.resolve({ full: {}, own: {} }, diagnostics) ? undefined : rule;
  }

  resolve({ full, own }: Scopes, diagnostics: Diagnostics): Step | undefined {
    const { trait, origin, policy } = this.use;
    const scope = policy ? full : own;
    const evaluated = this.template.evaluate(scope, diagnostics);
    if (evaluated === undefined) return undefined;

    const scopes = scopesFor(trait, { full: scope, own });
    const key = (this.template.isConstant ? '' : canonicalJson(evaluated)) + (scopes ? canonicalJson(scopes) : '');
    const { step, problems } = getOrCreate(this.resolutions, key, () => {
      const found = new Diagnostics();
      const given = withBooleansAsText(trait, this.written, evaluated as JsonObject);
      const properties = settleProperties(trait, given, at(origin, 'properties'), found);
      return { step: properties && { use: this.use, properties, scopes }, problems: properties ? undefined : found };
    });
    if (problems) diagnostics.include(problems);
    return step;
  }
}

/** Only what the trait reads, so that clusters which differ elsewhere share its steps. */
export function scopesFor({ reads }: Trait, { full, own }: Scopes): Step['scopes'] {
  return reads?.length ? { full: project(full, reads), own: project(own, reads) } : undefined;
}
