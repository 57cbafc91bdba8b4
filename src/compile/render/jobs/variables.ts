import type { Diagnostics } from '../../../core/diagnostics.js';
import { isObject, type StringMap, toText } from '../../../core/json.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Workload } from '../../../core/model/fleet.js';
import { at } from '../../../core/origin.js';
import { type Scopes, VARIABLES } from '../scopes.js';

/** Gives a function that works out the workload's `substitute` for one cluster. */
export function compileVariables(
  { spec, origin }: Workload,
  diagnostics: Diagnostics,
): (scopes: Scopes, problems: Diagnostics) => StringMap | undefined {
  if (spec.substitute === undefined) return () => undefined;
  const place = at(origin, 'spec', 'substitute');
  const template = compileTemplate(spec.substitute, VARIABLES, place, diagnostics);
  return (scopes, problems) => {
    const map = template.evaluate(scopes.own, problems);
    if (!isObject(map)) {
      const remedy = 'Write it as NAME: value pairs, or as an expression that gives them.';
      if (map !== undefined) problems.error(place, 'substitute must be a map of variables', remedy);
      return undefined;
    }
    const names = Object.keys(map).sort();
    const entries = names.flatMap((name) => {
      const value = map[name] ?? null;
      if (!/^[A-Za-z_]\w*$/.test(name)) {
        const remedy = 'Use letters, digits and "_", and do not start with a digit.';
        problems.error(at(place, name), `"${name}" cannot be the name of a variable`, remedy);
      } else if (typeof value === 'object') {
        const remedy = 'Give it a string, a number or a boolean.';
        problems.error(at(place, name), `the value of the variable ${name} is not text`, remedy);
      } else return [[name, toText(value)] as const];
      return [];
    });
    return entries.length === names.length ? Object.fromEntries(entries) : undefined;
  };
}
