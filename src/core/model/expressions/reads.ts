import type { ASTNode } from '@marcbachmann/cel-js';
import { groupBy } from '../../collections.js';
import { isObject, type Json, type JsonObject, own, type Path } from '../../json.js';
import { bindingOf, childrenOf, literalStep, pathOf } from './syntax.js';

/** Variables by name. */
export type Scope = Readonly<Record<string, Json>>;

/** The most specific paths under `variables` that cover all that the expression may read. */
export function readsOf(node: ASTNode, variables: readonly string[]): Path[] {
  const path = pathOf(node) ?? testedKey(node);
  if (path !== undefined) return variables.includes(String(path[0])) ? [path] : [];
  const binding = bindingOf(node);
  if (binding === undefined) return childrenOf(node).flatMap((child) => readsOf(child, variables));
  const visible = variables.filter((name) => name !== binding.name);
  return [...readsOf(binding.source, variables), ...binding.body.flatMap((child) => readsOf(child, visible))];
}

/** `"zone" in cluster.labels` looks at that one label. */
function testedKey(node: ASTNode): Path | undefined {
  if (node.op !== 'in') return undefined;
  const key = literalStep(node.args[0]);
  const map = pathOf(node.args[1]);
  return typeof key === 'string' && map !== undefined ? [...map, key] : undefined;
}

export function distinctReads(reads: readonly Path[]): Path[] {
  return [...new Map(reads.map((path) => [JSON.stringify(path), path])).values()];
}

/** What to keep of a map, by key; `undefined` keeps the whole value. */
export type Mask = readonly (readonly [string, Mask])[] | undefined;

const masks = new WeakMap<readonly Path[], Mask>();

/** The part of a scope that `reads` covers. An expression with those reads gives the same result on both. */
export function project(scope: Scope, reads: readonly Path[]): Scope {
  if (!masks.has(reads)) masks.set(reads, maskOf(reads));
  return cut(scope, masks.get(reads)) as Scope;
}

export function maskOf(paths: readonly Path[], depth = 0): Mask {
  if (paths.some((path) => typeof path[depth] !== 'string')) return undefined;
  return [...groupBy(paths, (path) => String(path[depth]))].map(([key, below]) => [key, maskOf(below, depth + 1)]);
}

function cut(value: Json, mask: Mask): Json {
  if (mask === undefined || !isObject(value)) return value;
  let kept: JsonObject = {};
  for (const [key, below] of mask) {
    const child = own(value, key);
    if (child !== undefined) kept = { ...kept, [key]: cut(child, below) };
  }
  return kept;
}
