import type { ASTNode } from '@marcbachmann/cel-js';
import type { Path } from '../../json.js';

export type Access = Extract<ASTNode, { op: '.' | '.?' | '[]' | '[?]' }>;

const loops = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);

export function isAccess(node: ASTNode): node is Access {
  return node.op === '.' || node.op === '.?' || node.op === '[]' || node.op === '[?]';
}

export function childrenOf(node: ASTNode): readonly ASTNode[] {
  switch (node.op) {
    case 'value':
    case 'id':
      return [];
    case '.':
    case '.?':
      return [node.args[0]];
    case '!_':
    case '-_':
      return [node.args];
    case 'call':
      return node.args[1];
    case 'rcall':
      return [node.args[1], ...node.args[2]];
    case 'map':
      return node.args.flat();
    default:
      return node.args;
  }
}

/** Every `.key` and `[key]`, in an order that rewriting keeps. */
export function accessesIn(node: ASTNode): Access[] {
  return [...(isAccess(node) ? [node] : []), ...childrenOf(node).flatMap(accessesIn)];
}

/** For `list.all(x, …)` and `cel.bind(x, …, …)`: the new variable, the source of its values, and its scope. */
export function bindingOf(node: ASTNode): { name: string; source: ASTNode; body: readonly ASTNode[] } | undefined {
  if (node.op !== 'rcall') return undefined;
  const [method, receiver, [variable, first, ...rest]] = node.args;
  if (variable?.op !== 'id' || first === undefined) return undefined;
  if (method === 'bind') return { name: variable.args, source: first, body: rest };
  return loops.has(method) ? { name: variable.args, source: receiver, body: [first, ...rest] } : undefined;
}

/** The key or index, if it is a literal. */
export function literalStep(key: ASTNode | string): string | number | undefined {
  if (typeof key === 'string') return key;
  if (key.op !== 'value') return undefined;
  if (typeof key.args === 'bigint') return Number(key.args);
  return typeof key.args === 'string' ? key.args : undefined;
}

/** The path of a variable followed by literal keys, such as `cluster.labels["a"]`. */
export function pathOf(node: ASTNode): Path | undefined {
  if (node.op === 'id') return [node.args];
  if (!isAccess(node)) return undefined;
  const step = literalStep(node.args[1]);
  const parent = pathOf(node.args[0]);
  return parent === undefined || step === undefined ? undefined : [...parent, step];
}
