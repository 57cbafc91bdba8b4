import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createRegistry } from '../../compile/render/registry.js';
import type { Trait } from '../../compile/render/trait.js';
import { type Diagnostic, Diagnostics, FanfoldError } from '../../core/diagnostics.js';
import { suggest } from '../../core/words.js';
import { loadFleet } from '../../fleet/load.js';
import { tryLoadSettings } from '../../fleet/settings.js';
import { type Description, descriptionOf, type FleetDefinitions } from './description.js';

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
  if (!names.some(matches)) {
    const remedy = suggest(wanted, names.map(shortened), '`fanfold describe` lists them all.');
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
    shapes: keep(whole.shapes),
  };
}
