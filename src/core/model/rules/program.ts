// Kubernetes' rules read objects lazily, go on past what cannot be known, and must say which field made them fail. The
// CEL library does none of that, so it only parses them and does their arithmetic: the tree is walked here.
import type { ASTNode } from '@marcbachmann/cel-js';
import { formatPath, type Path } from '../../json.js';
import { spend } from '../expressions/cost.js';
import { mapOf } from '../expressions/functions.js';
import { ExpressionError } from '../expressions/problem.js';
import { pathOf } from '../expressions/syntax.js';
import { Fields, type Trail } from './fields.js';
import { functionNamed, typeNamed } from './library/table.js';
import { either, LOOPS, type Run, truthOf } from './loops.js';
import { fail, includes, isMapping, isSequence, Optional, same, typeOf, Unknowable } from './values.js';

export interface Names {
  readonly variables: readonly string[];
  readonly locals: readonly string[];
  /** Gets each variable that the expression names. */
  readonly used: Set<string>;
  /** Gets the name of each function that we lack. The rest of the expression may still decide its result. */
  readonly lacking: string[];
}

/** A field that the expression reads is not there. */
export class NotSet extends ExpressionError {}

/** Throws an ExpressionError for what Kubernetes would not compile either. */
export function compileNode(node: ASTNode, names: Names): Run {
  const compile = (child: ASTNode): Run => compileNode(child, names);
  switch (node.op) {
    case 'value':
      return () => node.args;
    case 'id':
      return identifier(node.args, names);
    case '.':
    case '.?':
    case '[]':
    case '[?]': {
      const type = typeNamed(qualifiedName(node, names) ?? '');
      if (type) return () => type;
      const [written, isOptional] = [node.args[1], node.op.includes('?')];
      const [container, key] = [compile(node.args[0]), typeof written === 'string' ? () => written : compile(written)];
      return (frame) => select(container(frame), key(frame), isOptional, frame.trail);
    }
    case 'list': {
      const items = node.args.map(compile);
      return (frame) => items.map((item) => item(frame));
    }
    case 'map': {
      const parts = node.args.flat().map(compile);
      return (frame) => mapOf(parts.map((part) => part(frame)));
    }
    case '?:': {
      const [condition, then, otherwise] = [compile(node.args[0]), compile(node.args[1]), compile(node.args[2])];
      return (frame) => {
        const mark = frame.trail.causes.length;
        const branch = truthOf(condition(frame)) ? then : otherwise;
        const reasons = frame.trail.causes.splice(mark);
        const result = branch(frame);
        // A constant is explained by the condition that chose it.
        if (frame.trail.causes.length === mark) frame.trail.causes.push(...reasons);
        return result;
      };
    }
    case '&&':
    case '||':
      return either(node.op === '||', node.args.map(compile));
    case '!_': {
      const operand = compile(node.args);
      return (frame) => !truthOf(operand(frame));
    }
    case '-_':
      return call('-', false, [compile(node.args)], names);
    case '==':
    case '!=':
    case 'in': {
      const [left, right, isNegated] = [compile(node.args[0]), compile(node.args[1]), node.op === '!='];
      const test = node.op === 'in' ? isIn : same;
      return (frame) => test(left(frame), right(frame)) !== isNegated;
    }
    case 'call':
      return node.args[0] === 'has'
        ? has(node.args[1], names)
        : call(node.args[0], false, node.args[1].map(compile), names);
    case 'rcall':
      return method(...node.args, names);
    default:
      return call(node.op, false, node.args.map(compile), names);
  }
}

function identifier(name: string, { variables, locals, used }: Names): Run {
  const depth = locals.lastIndexOf(name);
  if (depth >= 0) return (frame) => frame.locals[depth];
  const type = typeNamed(name);
  if (type) return () => type;
  if (!variables.includes(name)) fail(`uses the unknown variable "${name}"`, `It can use ${variables.join(', ')}.`);
  used.add(name);
  return (frame) => frame.variable(name);
}

/** `sets` or `google.protobuf.Duration`: a name with dots that does not start with a variable. */
function qualifiedName(node: ASTNode, { variables, locals }: Names): string | undefined {
  const path: Path | undefined = pathOf(node);
  return path && ![...variables, ...locals].includes(String(path[0])) ? path.join('.') : undefined;
}

function select(container: unknown, key: unknown, isOptional: boolean, trail: Trail): unknown {
  if (container instanceof Optional)
    return container.value === undefined ? container : select(container.value, key, true, trail);
  const isIndex = isSequence(container) && typeof key !== 'string';
  const value = isIndex ? container[Number(key)] : isMapping(container) ? container.get(key) : undefined;
  if (isOptional) return new Optional(value);
  if (value !== undefined) return value;
  if (container === null)
    throw new NotSet(
      'the expression reads a field of null',
      'For a new object, oldObject is null. Start with oldObject == null || to allow for that.',
    );
  if (isIndex) fail('uses an index that is out of range');
  if (trail.sawSecret || typeof key !== 'string') fail('reads a key that is not set');
  const name = container instanceof Fields ? formatPath([...container.reads.path, key]) : `the key "${key}"`;
  throw new NotSet(`${name} is not set`, 'Set it, or let the rule test for it with has().');
}

function isIn(value: unknown, container: unknown): boolean {
  if (isSequence(container)) return includes(container, value);
  return isMapping(container) ? container.has(value) : fail(`cannot apply in to ${typeOf(container)}`);
}

function has([field, ...more]: readonly ASTNode[], names: Names): Run {
  if (field?.op !== '.' || more.length > 0)
    fail('gives has() something other than a field', 'Write has(a.b), or "a/b" in map for other keys.');
  const [container, key] = [compileNode(field.args[0], names), field.args[1]];
  return (frame) => {
    const found = container(frame);
    const value = found instanceof Optional ? found.value : found;
    return isMapping(value) && value.has(key);
  };
}

function call(name: string, isMethod: boolean, args: readonly Run[], { lacking }: Names): Run {
  const apply = functionNamed(name, isMethod);
  if (apply === undefined) lacking.push(name);
  return (frame) => {
    spend(1);
    const values = args.map((arg) => arg(frame));
    if (apply === undefined) throw new Unknowable(`Fanfold lacks the function ${name}()`);
    return apply(values);
  };
}

function method(name: string, receiver: ASTNode, args: readonly ASTNode[], names: Names): Run {
  const compile = (child: ASTNode): Run => compileNode(child, names);
  const library = qualifiedName(receiver, names);
  if (library !== undefined && library !== 'cel' && receiver.op === 'id')
    return call(`${library}.${name}`, false, args.map(compile), names);
  const [first, second] = args;
  if (library === 'cel' && name === 'bind' && first && second)
    return method('bind', second, [first, ...args.slice(2)], names);
  if ((name === 'or' || name === 'orValue') && first) {
    const [optional, otherwise] = [compile(receiver), compile(first)];
    return (frame) => {
      const found = optional(frame);
      if (!(found instanceof Optional)) return found;
      return found.value === undefined ? otherwise(frame) : name === 'or' ? found : found.value;
    };
  }
  const loop = LOOPS.get(`${name}/${args.length}`);
  if (loop === undefined) return call(name, true, [receiver, ...args].map(compile), names);
  const bound = args
    .slice(0, loop.variables)
    .map((arg) =>
      arg.op === 'id' ? arg.args : fail(`gives ${name}() no name for its variable`, 'Write a plain name.'),
    );
  const inner = { ...names, locals: [...names.locals, ...bound] };
  const bodies = args.slice(loop.variables).map((body) => compileNode(body, inner));
  return loop.compile({ range: compile(receiver), depth: names.locals.length, variables: loop.variables, bodies });
}
