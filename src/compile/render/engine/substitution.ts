import { getOrCreate, unique } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { formatPath, own, type StringMap } from '../../../core/json.js';
import { describeObject, isKubeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import { FLUX_SUBSTITUTE, type Substituted, substitute, variablesIn } from '../../../core/kube/substitute.js';
import { at, type Origin } from '../../../core/origin.js';
import { suggest } from '../../../core/words.js';

const TO_KEEP = `To keep it as it is, write $\${…}, or annotate the object ${FLUX_SUBSTITUTE}: disabled.`;

/** Fills a workload's variables. Clusters share an object for as long as the variables that it reads are equal. */
export class Substitution {
  private readonly known = new Map<KubeObject, { names: string[]; results: Map<string, Substituted> }>();

  fill(
    object: KubeObject,
    origin: Origin,
    { variables, again }: { readonly variables: StringMap; readonly again: boolean },
    problems: Diagnostics,
  ): KubeObject | undefined {
    const { names, results } = getOrCreate(this.known, object, () => ({
      names: unique(variablesIn(object).flatMap((each) => each.names)),
      results: new Map(),
    }));
    const reported = problems.reports;
    const report = (place: Origin, message: string, remedy: string): void =>
      problems.error(place, `${describeObject(object)}: ${message}`, remedy);
    // Namespaces are synced in a unit of their own, where Flux fills nothing.
    const isLast = !again || isNamespace(object);
    const missing = again && isLast ? names.find((name) => own(variables, name) === undefined) : undefined;
    if (missing !== undefined) {
      report(
        origin,
        `Flux cannot fill the variable ${missing} in a Namespace`,
        "Set it under the Workload's substitute.",
      );
      return undefined;
    }

    const key = JSON.stringify([isLast, Object.keys(variables).length > 0, names.map((name) => own(variables, name))]);
    const result = getOrCreate(results, key, () => substitute(object, variables, { again: !isLast }));
    for (const { path, message, variable } of result.problems) {
      const remedy =
        variable === undefined
          ? "Correct it, or the variable's value."
          : suggest(variable, Object.keys(variables), `Set it under substitute, or write \${${variable}:=default}.`);
      report(at(origin, ...path), `${formatPath(path)}: ${message}`, `${remedy} ${TO_KEEP}`);
    }
    if (isKubeObject(result.object)) return problems.reports === reported ? result.object : undefined;
    report(origin, 'its variables leave it without a type or a name', 'Give them values that YAML reads as text.');
    return undefined;
  }
}
