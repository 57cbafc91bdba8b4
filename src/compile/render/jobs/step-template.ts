import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, type Json, type JsonObject } from '../../../core/json.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { TraitUse } from '../../../core/model/fleet.js';
import { compileTarget } from '../../../core/model/targets.js';
import { at } from '../../../core/origin.js';
import { nearest, suggest } from '../../../core/words.js';
import { resolveProperties, withBooleansAsText } from '../properties.js';
import type { Registry } from '../registry.js';
import { type Scopes, scopesFor, VARIABLES } from '../scopes.js';
import { makeUse, type Step, type Use } from '../step.js';

/** Evaluates the properties of one use for a cluster. Clusters with equal results get the same Step. */
export type StepTemplate = (scopes: Scopes, diagnostics: Diagnostics) => Step | undefined;

/** `owner` is the TraitPolicy or the workload in which the use is written. */
export function compileStepTemplate(
  { spec, origin }: TraitUse,
  owner: Pick<Use, 'policy'> & { readonly workload?: string },
  registry: Registry,
  diagnostics: Diagnostics,
): StepTemplate | undefined {
  const { type, target, properties: written = {}, optional = false } = spec;
  const trait = registry.traits.get(type);
  if (!trait) {
    const remedy = suggest(type, registry.traits.keys(), '`fanfold describe` lists the traits.');
    // Unless this looks like a typo, the definition may be in a policy file that failed to load.
    const absentFrom = nearest(type, registry.traits.keys()) === undefined ? 'policies' : undefined;
    diagnostics.error(at(origin, 'type'), `unknown trait "${type}"`, remedy, { absentFrom });
    return undefined;
  }
  if (target) compileTarget(target, at(origin, 'target'), diagnostics);
  const template = compileTemplate(written, VARIABLES, at(origin, 'properties'), diagnostics);
  const use = makeUse({ type, target, optional, origin, policy: owner.policy }, [owner, written]);
  const known = new Map<string, Step | Diagnostics>();

  // Most properties read only the cluster, and are then the same for all of its workloads.
  const isByCluster = !trait.reads?.length && template.reads.every(([variable]) => variable === 'cluster');
  const byCluster = new Map<Json | undefined, Step>();

  const resolve: StepTemplate = ({ full, own }, problems) => {
    const scope = use.policy ? full : own;
    const earlier = byCluster.get(scope.cluster);
    if (earlier) return earlier;
    const evaluated = template.evaluate(scope, problems);
    if (evaluated === undefined) return undefined;
    const scopes = scopesFor(trait, { full: scope, own });
    const inputs = (template.isConstant ? '' : canonicalJson(evaluated)) + (scopes ? canonicalJson(scopes) : '');
    const result = getOrCreate(known, inputs, () => {
      const found = new Diagnostics();
      const given = withBooleansAsText(trait, written, evaluated as JsonObject);
      const properties = resolveProperties(trait, given, at(origin, 'properties'), found);
      return properties ? { key: use.key + inputs, use, properties, scopes } : found;
    });
    if (result instanceof Diagnostics) return void problems.include(result);
    if (isByCluster) byCluster.set(scope.cluster, result);
    return result;
  };
  // Properties without expressions are checked even if the policy reaches no cluster today.
  return template.isConstant && !resolve({ full: {}, own: {} }, diagnostics) ? undefined : resolve;
}
