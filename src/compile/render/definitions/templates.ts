import { Diagnostics } from '../../../core/diagnostics.js';
import { parseFieldPath } from '../../../core/field-path.js';
import { getIn, isList, isObject, type Json, type JsonList, type Path, setIn } from '../../../core/json.js';
import { isKubeObject, type KubeObject } from '../../../core/kube/object.js';
import type { Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { VARIABLES } from '../scopes.js';
import type { Refusal } from '../trait.js';

/** The reads of `cluster`, `workload` and `parameters`, without those of the variables that a definition adds. */
export function sharedReads(reads: readonly Path[]): Path[] {
  return reads.filter(([variable]) => VARIABLES.includes(String(variable)));
}

/** A definition's `emit`. */
export interface Emitter {
  readonly reads: readonly Path[];
  /** Reports each entry that gives no proper objects, and leaves it out. */
  emit(scope: Scope & { readonly object: KubeObject }, diagnostics: Diagnostics): KubeObject[];
}

export function compileEmitter(
  entries: JsonList,
  variables: readonly string[],
  origin: Origin,
  diagnostics: Diagnostics,
): Emitter {
  const templates = entries.map((entry, index) => {
    const template = compileTemplate(entry, variables, at(origin, index), diagnostics);
    const isWhole =
      typeof entry === 'string'
        ? entry.includes('${{')
        : ['apiVersion', 'kind'].every((key) => getIn(entry, [key]) !== undefined);
    if (!isWhole) reportNoObject(at(origin, index), diagnostics);
    return template;
  });
  return {
    reads: templates.flatMap(({ reads }) => reads),
    emit: (scope, problems) =>
      templates.flatMap((template, index) => {
        const value = template.evaluate(scope, problems) ?? [];
        const objects = (isList(value) ? value : [value]).map((each) => named(each, scope.object));
        if (objects.every(isKubeObject)) return objects;
        reportNoObject(at(origin, index), problems);
        return [];
      }),
  };
}

function named(value: Json, owner: KubeObject): Json {
  const path = ['metadata', 'name'];
  return isObject(value) && getIn(value, path) === undefined ? setIn(value, path, owner.metadata.name) : value;
}

function reportNoObject(origin: Origin, diagnostics: Diagnostics): void {
  const remedy = 'Give it an apiVersion and a kind; these and metadata.name must be strings.';
  diagnostics.error(origin, 'this entry of emit is not a Kubernetes object', remedy);
}

/** Runs a task, and turns its first error into a refusal at the definition's own line. */
export function orRefusal<T>(task: (diagnostics: Diagnostics) => T): T | Refusal {
  const diagnostics = new Diagnostics();
  const result = task(diagnostics);
  const problem = diagnostics.hasErrors ? diagnostics.list().find(({ severity }) => severity === 'error') : undefined;
  if (problem === undefined) return result;
  const { file, line, column, message, remedy } = problem;
  return { refused: message, remedy, origin: file === undefined ? undefined : fileOrigin(file, line, column) };
}

/** Reads a path that a definition gives. Only with `wildcards` may it hold `[*]`. */
export function readPath(
  text: string | undefined,
  origin: Origin,
  diagnostics: Diagnostics,
  wildcards = false,
): Path | undefined {
  if (text === undefined) return undefined;
  const path = parseFieldPath(text);
  if (path !== undefined && (wildcards || !path.includes('*'))) return path;
  const remedy = `Write it like spec.template or spec.steps[${wildcards ? '*' : 0}].image, with no leading dot.`;
  diagnostics.error(origin, `"${text}" is not the path of ${wildcards ? 'a' : 'one'} field`, remedy);
  return undefined;
}
