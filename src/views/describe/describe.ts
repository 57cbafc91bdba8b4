import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createRegistry } from '../../compile/render/registry.js';
import type { Trait } from '../../compile/render/trait.js';
import { firstResult } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, FanfoldError } from '../../core/diagnostics.js';
import { suggest } from '../../core/words.js';
import { loadFleet } from '../../fleet/load.js';
import { tryLoadSettings } from '../../fleet/settings.js';
import { namesCovering } from '../../status/judge/health/defined.js';
import { type Description, descriptionOf, type FleetDefinitions, type HealthRuleDescription } from './description.js';

export interface DescribeOptions {
  /** A fleet whose definitions to include. Without one, or in a folder that is no fleet, only what is built in. */
  readonly root?: string;
  /** Keeps only the kind, trait or shape of this name. */
  readonly name?: string;
  readonly traits?: readonly Trait[];
}

export interface DescribeResult extends Description {
  /** Problems in the fleet's policies. They are only warnings, so that `describe` can be used while fixing them. */
  readonly diagnostics: readonly Diagnostic[];
}

export function describe({ root, name, traits = [] }: DescribeOptions = {}): DescribeResult {
  const problems = new Diagnostics();
  const definitions = definitionsIn(root, problems);
  const whole = descriptionOf(createRegistry(definitions, traits, problems), definitions);
  const diagnostics = problems.list().map((problem) => ({ ...problem, severity: 'warning' as const }));
  return { ...(name === undefined ? whole : only(name, whole, diagnostics)), diagnostics };
}

function definitionsIn(root: string | undefined, problems: Diagnostics): FleetDefinitions {
  const isFleet = root !== undefined && existsSync(join(root, tryLoadSettings(root, problems).paths.policies));
  return isFleet
    ? loadFleet(root, problems, { only: ['policies'] })
    : { traitDefinitions: [], workloadDefinitions: [] };
}

function only(wanted: string, whole: Description, warnings: readonly Diagnostic[]): Description {
  const names = [whole.kinds, whole.traits, whole.workloadKinds, whole.shapes].flat().map(({ name }) => name);
  // `Deployment` matches `Deployment.apps`. Case is ignored unless there is an exact match.
  const shortened = (name: string): string => name.split('.')[0] ?? name;
  const matches = (name: string): boolean =>
    names.includes(wanted)
      ? name === wanted
      : [name, shortened(name)].some((each) => each.toLowerCase() === wanted.toLowerCase());
  // `describe cluster` is about our own kind, not about every project's Cluster.
  const isOurs = [whole.kinds, whole.traits, whole.shapes].flat().some(({ name }) => matches(name));
  const healthRules = isOurs ? [] : healthRulesFor(wanted, whole.healthRules, names.some(matches));
  if (!names.some(matches) && healthRules.length === 0) {
    const known = [...names, ...whole.healthRules.map(({ name }) => name)].map(shortened);
    const remedy = suggest(wanted, known, '`fanfold describe` lists them all.');
    throw new FanfoldError([
      ...warnings,
      { severity: 'error', message: `there is no kind or trait "${wanted}"`, remedy },
    ]);
  }
  const keep = <T extends { name: string }>(list: readonly T[]): T[] => list.filter(({ name }) => matches(name));
  return {
    kinds: keep(whole.kinds),
    traits: keep(whole.traits),
    workloadKinds: keep(whole.workloadKinds),
    healthRules,
    shapes: keep(whole.shapes),
  };
}

/** Finds a rule by `Kind.group`, by its kind, by its group, or by a kind that a rule for a whole group mentions. */
function healthRulesFor(
  wanted: string,
  rules: readonly HealthRuleDescription[],
  isKnownKind: boolean,
): HealthRuleDescription[] {
  const [kind = '', ...labels] = wanted.split('.');
  const lower = wanted.toLowerCase();
  const inGroup = rules.filter(({ name }) => `.${name.toLowerCase()}`.endsWith(`.${lower}`));
  if (labels.length > 0) {
    const covering = firstResult(namesCovering(labels.join('.'), kind), (each) =>
      rules.find(({ name }) => name === each),
    );
    return inGroup.length > 0 || covering === undefined ? inGroup : [covering];
  }
  const mentions = (text: string): boolean =>
    text.match(/\b[A-Z]\w+/g)?.some((word) => word.toLowerCase() === lower) === true;
  return rules.filter(({ name, description }) =>
    name.startsWith('*') ? !isKnownKind && mentions(description) : name.toLowerCase().startsWith(`${lower}.`),
  );
}
