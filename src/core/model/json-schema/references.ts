import type { Diagnostics } from '../../diagnostics.js';
import { getIn, isObject, type Json, type JsonObject, listAt, objectAt, type Path } from '../../json.js';
import { at, type Origin } from '../../origin.js';
import { nesting } from './meta.js';

const reference = /^#\/(definitions|\$defs)\/([\w.-]+)$/;
/** Keywords whose schemas apply to the same value, rather than to a part of it. */
const inPlace = new Set<unknown>(['not', 'if', 'then', 'else', ...nesting.list]);
const mostInPlace = 1000;

/** What a `$ref` names: one of the schema's own definitions, and never another document. */
export function resolveReference(root: JsonObject, ref: Json | undefined): Json | undefined {
  const match = typeof ref === 'string' ? reference.exec(ref) : null;
  return match === null ? undefined : getIn(root, match.slice(1));
}

/** Reports each `$ref` that leads nowhere, or that would keep validation from ending. */
export function checkReferences(root: JsonObject, origin: Origin, diagnostics: Diagnostics): boolean {
  let isValid = true;
  const refuse = (path: Path, message: string, remedy: string): void => {
    diagnostics.error(at(origin, ...path, '$ref'), message, remedy);
    isValid = false;
  };
  const visit = (schema: JsonObject, path: Path): void => {
    for (const [steps, child] of subschemas(schema)) visit(child, [...path, ...steps]);
    if (schema.$ref === undefined) return;
    if (resolveReference(root, schema.$ref) === undefined) {
      const remedy = 'Put the schema under "definitions" and write "#/definitions/NAME". Nothing is fetched.';
      refuse(path, 'the schema: $ref names none of its own definitions', remedy);
    } else if (!terminates(schema, root)) {
      const remedy = 'A schema may refer to itself only for a part of the value, as under "properties" or "items".';
      refuse(path, 'the schema: $ref leads in a circle, or to too many others', remedy);
    }
  };
  visit(root, []);
  return isValid;
}

function terminates(start: JsonObject, root: JsonObject): boolean {
  const applied = [start];
  for (const schema of applied) {
    if (applied.length > mostInPlace) return false;
    const target = resolveReference(root, schema.$ref);
    if (isObject(target)) applied.push(target);
    for (const [[keyword], child] of subschemas(schema)) if (inPlace.has(keyword)) applied.push(child);
  }
  return true;
}

function subschemas(schema: JsonObject): [Path, JsonObject][] {
  const paths: Path[] = [
    ...nesting.one.map((keyword) => [keyword]),
    ...nesting.list.flatMap((keyword) => listAt(schema, keyword).map((_, index) => [keyword, index])),
    ...nesting.map.flatMap((keyword) => Object.keys(objectAt(schema, keyword) ?? {}).map((key) => [keyword, key])),
  ];
  return paths.flatMap((path): [Path, JsonObject][] => {
    const child = objectAt(schema, ...path);
    return child === undefined ? [] : [[path, child]];
  });
}
