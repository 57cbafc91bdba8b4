import type { Diagnostics } from '../../../core/diagnostics.js';
import { parseFieldPath } from '../../../core/field-path.js';
import { canSetIn, type Json, type JsonObject, setIn } from '../../../core/json.js';
import { at, fileAndLine, type Origin } from '../../../core/origin.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { suggest } from '../../../core/words.js';
import { type Checked, embedded, flag, text, texts } from './shapes.js';

const parameter = shape.object('', { name: text, description: text, required: flag, fieldPaths: texts }, [
  'name',
  'fieldPaths',
]);
export const componentShape = shape.object('', { workload: embedded, parameters: shape.list('', parameter) }, [
  'workload',
]);

export type Component = Checked<TypeOf<typeof componentShape>>;

/**
 * A Component's workload with the parameter values set at their field paths. `origin` is that of the application's
 * entry that gives the values.
 */
export function instantiate(
  component: Component,
  values: readonly { readonly name: string; readonly value: Json }[],
  origin: Origin,
  diagnostics: Diagnostics,
): JsonObject {
  const parameters = component.spec.parameters ?? [];
  const names = parameters.map(({ name }) => name);
  const title = `Component ${component.object.metadata.name}`;
  for (const [index, { name }] of values.entries()) {
    if (names.includes(name)) continue;
    const remedy = suggest(name, names, `Declare it at ${fileAndLine(component.origin)}, or remove it here.`);
    diagnostics.error(at(origin, 'parameterValues', index), `${title} has no parameter "${name}"`, remedy);
  }

  let workload: JsonObject = component.spec.workload;
  for (const [index, { name, required, fieldPaths }] of parameters.entries()) {
    const value = values.findLast((given) => given.name === name)?.value;
    if (value === undefined && required) {
      diagnostics.error(
        origin,
        `the required parameter "${name}" of ${title} has no value`,
        'Give it one under parameterValues.',
      );
    }
    for (const [position, written] of fieldPaths.entries()) {
      const path = parseFieldPath(written);
      if (path && (value === undefined || canSetIn(workload, path))) {
        if (value !== undefined) workload = setIn(workload, path, value);
        continue;
      }
      diagnostics.error(
        at(component.origin, 'spec', 'parameters', index, 'fieldPaths', position),
        path ? `the workload of ${title} has no place for ${written}` : `"${written}" is not a field path`,
        'Write a path from the top of the workload, such as spec.containers[0].image.',
      );
    }
  }
  return workload;
}
