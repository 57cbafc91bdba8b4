import type JsonPatch from 'fast-json-patch';
import { equal, getIn, isList, isObject, type Json, type JsonObject, type Path, updateIn } from '../../../core/json.js';
import { limits } from '../../../core/limits.js';
import { lazyPackage } from '../../../core/packages.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { suggest } from '../../../core/words.js';
import { defineTrait, type Refusal } from '../trait.js';
import { patched } from './shared/merging.js';
import { refuseOversized } from './shared/size-limit.js';

const library = lazyPackage<typeof JsonPatch>('fast-json-patch');

const operationShape = shape.object(
  'One operation.',
  {
    op: shape.enum('What to do.', ['add', 'remove', 'replace', 'move', 'copy', 'test']),
    path: shape.string('A JSON Pointer, such as /spec/replicas. In a key, write ~1 for / and ~0 for ~.'),
    from: shape.string('For move and copy: a pointer to the source.'),
    value: shape.json('For add, replace and test.'),
  },
  ['op', 'path'],
);
type Operation = TypeOf<typeof operationShape>;
type Field = 'path' | 'from' | 'value';

/** The library's own errors quote the whole document, which may be a Secret, so every failure is found here first. */
class Failure extends Error {
  constructor(
    readonly field: Field,
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

export const jsonPatch = defineTrait({
  type: 'jsonPatch',
  description: 'Applies a JSON Patch (RFC 6902). An operation that cannot apply is an error.',
  schema: shape.object('', { operations: shape.list('Applied in order.', operationShape, { minItems: 1 }) }, [
    'operations',
  ]),
  example: {
    target: { kind: 'Service', name: 'web' },
    properties: { operations: [{ op: 'replace', path: '/spec/ports/0/port', value: 8080 }] },
  },
  check: (_objects, { operations }) => operations.map(refuseFields).find(Boolean),
  suits: (_object, { operations }, { isIncidental }) =>
    !isIncidental || operations.every(({ path }) => path.startsWith('/metadata/')),
  apply(object, { operations }) {
    // Wrapped, so that the empty pointer has a parent like any other.
    let holder: JsonObject = { object };
    for (const [index, operation] of operations.entries()) {
      try {
        holder = perform(holder, operation);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        const refused = `cannot ${operation.op} ${operation.path}: ${error.message}`;
        return { refused, remedy: error.remedy, path: ['operations', index, error.field] };
      }
      const oversized = mayMultiply(operation) && refuseOversized(holder.object ?? null);
      if (oversized) return { ...oversized, path: ['operations', index] };
    }
    return equal(holder.object, object) ? object : patched(holder.object, ['operations']);
  },
});

/** A copy can double the object, and a move or a long pointer can deepen it far beyond what was written. */
function mayMultiply({ op, path }: Operation): boolean {
  return op === 'copy' || op === 'move' || path.split('/').length > limits.nesting / 2;
}

function refuseFields(operation: Operation, index: number): Refusal | undefined {
  const { op } = operation;
  const needed = op === 'remove' ? undefined : op === 'move' || op === 'copy' ? 'from' : 'value';
  for (const field of ['from', 'value'] as const) {
    if (field in operation === (field === needed)) continue;
    const [refused, remedy] = field === needed ? ['needs', 'Add it.'] : ['takes no', 'Remove it.'];
    return { refused: `"${op}" ${refused} "${field}"`, remedy, path: ['operations', index, field] };
  }
  const bad = (['path', 'from'] as const).find((field) => /^[^/]|~(?![01])/.test(operation[field] ?? ''));
  return (
    bad && {
      refused: `"${operation[bad]}" is not a JSON Pointer`,
      remedy: 'Start it with /, as in /spec/replicas. In a key, write ~1 for / and ~0 for ~.',
      path: ['operations', index, bad],
    }
  );
}

function perform(holder: JsonObject, { op, path, from = '', value = null }: Operation): JsonObject {
  if (op === 'test') {
    if (equal(getIn(holder, resolve(holder, path, 'path')), value)) return holder;
    throw new Failure('value', 'the object has another value there', 'Correct the value, or narrow the target.');
  }
  if (op !== 'move' && op !== 'copy') return edit(holder, op, path, value);
  const moved = getIn(holder, resolve(holder, from, 'from')) ?? null;
  if (op === 'move' && path.startsWith(`${from}/`)) {
    throw new Failure('path', `it lies inside ${from}`, 'A value cannot move into itself.');
  }
  return edit(op === 'move' ? edit(holder, 'remove', from, null) : holder, 'add', path, moved);
}

/** The library changes what it is given, so it gets a copy of the one map or list that changes. */
function edit(holder: JsonObject, op: 'add' | 'remove' | 'replace', pointer: string, value: Json): JsonObject {
  const path = resolve(holder, pointer, 'path', op === 'add');
  const last = `/${library().escapePathComponent(String(path.at(-1)))}`;
  return updateIn(holder, path.slice(0, -1), (parent) => {
    const copy: Json = isList(parent) ? [...parent] : { ...(parent as JsonObject) };
    return library().applyOperation(copy, { op, path: last, value }, true).newDocument;
  });
}

/** Follows a pointer through own keys only. With `adding`, its last step may be a new key or the end of a list. */
function resolve(holder: JsonObject, pointer: string, field: Field, adding = false): Path {
  const tokens = pointer.split('/');
  const path: (string | number)[] = ['object'];
  for (let depth = 1; depth < tokens.length; depth++) {
    const parent = getIn(holder, path);
    const key = library().unescapePathComponent(tokens[depth] ?? '');
    if (key === '__proto__') throw new Failure(field, '__proto__ cannot be patched', 'Use another key.');
    const step = stepInto(parent, key, adding && depth === tokens.length - 1);
    if (step === undefined) {
      throw new Failure(field, `there is no ${tokens.slice(0, depth + 1).join('/')}`, remedyFor(parent, key));
    }
    path.push(step);
  }
  return path;
}

function stepInto(parent: Json | undefined, key: string, mayBeNew: boolean): string | number | undefined {
  if (isObject(parent)) return mayBeNew || Object.hasOwn(parent, key) ? key : undefined;
  if (!isList(parent) || !/^(0|[1-9]\d*|-)$/.test(key)) return undefined;
  const index = key === '-' ? parent.length : Number(key);
  return index < parent.length + Number(mayBeNew) ? index : undefined;
}

function remedyFor(parent: Json | undefined, key: string): string {
  if (isList(parent)) return `The list's length is ${parent.length}. Items count from 0, and "add" at - appends.`;
  const advice = 'Only "add" makes a field, and only under a parent that exists; "mergePatch" makes the parents too.';
  return suggest(key, isObject(parent) ? Object.keys(parent) : [], advice);
}
