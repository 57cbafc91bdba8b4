import type { ASTNode } from '@marcbachmann/cel-js';
import { conversions, replacedFunctions } from './functions.js';
import { ExpressionError } from './problem.js';
import { regexOf } from './strings.js';
import { bindingOf, isAccess, literalStep } from './syntax.js';

/** Starts the name of each function that only rewritten source may call. */
export const INTERNAL_PREFIX = '__';

const replacedMethods = new Set(Object.keys(replacedFunctions).map((signature) => /\.(\w+)/.exec(signature)?.[1]));
const namespaces = new Set(['cel', 'math', 'optional']);

/**
 * Rewrites an expression so that it charges for every value and calls our replacement functions. The library has no
 * cost limit, and lets no function be redefined.
 */
export function rewrite(node: ASTNode): string {
  return `${INTERNAL_PREFIX}pay(${unmetered(node)})`;
}

function unmetered(node: ASTNode): string {
  switch (node.op) {
    case 'value':
      return node.input.slice(node.start, node.end);
    case 'id':
      return node.args;
    case '.':
    case '.?':
      return `${container(node.args[0])}${node.op}${node.args[1]}`;
    case '[]':
    case '[?]':
      return `${container(node.args[0])}${node.op.slice(0, -1)}${key(node.args[1])}]`;
    case 'call':
      return call(...node.args);
    case 'rcall':
      return method(node);
    case 'list':
      return `[${all(node.args)}]`;
    case 'map':
      return `${INTERNAL_PREFIX}map([${all(node.args.flat())}])`;
    case '!_':
    case '-_':
      return `${node.op[0]}${rewrite(node.args)}`;
    case '?:':
      return `${rewrite(node.args[0])} ? ${rewrite(node.args[1])} : ${rewrite(node.args[2])}`;
    case 'in':
      return `${rewrite(node.args[0])} in ${INTERNAL_PREFIX}search(${unmetered(node.args[1])})`;
    default:
      return `${rewrite(node.args[0])} ${node.op} ${rewrite(node.args[1])}`;
  }
}

function all(nodes: readonly ASTNode[]): string {
  return nodes.map(rewrite).join(', ');
}

/** Reading a field is not charged for the size of the variable that holds it. */
function container(node: ASTNode): string {
  return node.op === 'id' || isAccess(node) ? unmetered(node) : rewrite(node);
}

function key(node: ASTNode): string {
  return node.op === 'value' ? unmetered(node) : rewrite(node);
}

function call(name: string, args: readonly ASTNode[]): string {
  if (name === 'has') return `has(${args.map(unmetered).join()})`;
  if (name === 'matches') checkPattern(args[1]);
  return Object.hasOwn(conversions, name)
    ? `${name}(${INTERNAL_PREFIX}${name}(${all(args)}))`
    : `${name}(${all(args)})`;
}

function method(node: Extract<ASTNode, { op: 'rcall' }>): string {
  const [name, receiver, args] = node.args;
  if (name === 'matches') checkPattern(args[0]);
  if (name === 'getDayOfYear' || (name.startsWith('get') && args.length > 0)) {
    throw new ExpressionError(
      `${name}(${args.length > 0 ? 'zone' : ''}) is not available, as its result would depend on the machine`,
      'Use the other parts of a timestamp, without a time zone: they are in UTC.',
    );
  }
  if (name === 'json')
    throw new ExpressionError('json() is not available', 'Write the value as YAML instead of as text.');
  const target = receiver.op === 'id' && namespaces.has(receiver.args) ? receiver.args : rewrite(receiver);
  const binding = bindingOf(node);
  const list = binding === undefined ? all(args) : `${binding.name}, ${all(args.slice(1))}`;
  return `${target}.${replacedMethods.has(name) ? INTERNAL_PREFIX : ''}${name}(${list})`;
}

/** Checks a literal pattern at compile time. */
function checkPattern(node: ASTNode | undefined): void {
  const pattern = node && literalStep(node);
  if (typeof pattern === 'string') regexOf(pattern);
}
