import type { Diagnostics } from '../../../core/diagnostics.js';
import { limits } from '../../../core/limits.js';
import type { Origin } from '../../../core/origin.js';

/** One definition's reference to another. */
export interface Link {
  readonly to: string;
  readonly origin: Origin;
}

/** The most traits that one use may expand to. A depth limit alone would let a few definitions ask for billions. */
const MOST_USES = 1000;

/**
 * Sorts the names so that each comes after those that it links to; a link to a name outside the graph is a leaf. Names
 * in a cycle or nested too deeply are reported, and left out along with those that link to them.
 */
export function dependenciesFirst(graph: ReadonlyMap<string, readonly Link[]>, diagnostics: Diagnostics): string[] {
  const sizes = new Map<string, { depth: number; uses: number } | undefined>();
  const tooFar = (origin: Origin, message: string): undefined => {
    diagnostics.error(origin, message, 'Let each definition do more by itself.');
    return undefined;
  };
  const tooDeep = `definitions are nested more than ${limits.definitionDepth} deep`;

  const measure = (name: string, chain: readonly string[]): { depth: number; uses: number } | undefined => {
    const size = { depth: 1, uses: 1 };
    for (const { to, origin } of graph.get(name) ?? []) {
      if (chain.includes(to)) {
        const cycle = [...chain.slice(chain.indexOf(to)), to].join(' -> ');
        diagnostics.error(origin, `definitions form a cycle: ${cycle}`, 'Remove one of these uses.');
        return undefined;
      }
      // Only guards the stack. Ordinary cases are reported by the depth check below, at a more useful line.
      if (chain.length > 10 * limits.definitionDepth) return tooFar(origin, tooDeep);
      const below = graph.has(to) ? visit(to, chain) : { depth: 0, uses: 1 };
      if (below === undefined) return undefined;
      size.depth = Math.max(size.depth, below.depth + 1);
      size.uses += below.uses;
      if (size.depth > limits.definitionDepth) return tooFar(origin, tooDeep);
      if (size.uses > MOST_USES) return tooFar(origin, `${name} leads to more than ${MOST_USES} others`);
    }
    return size;
  };
  const visit = (name: string, chain: readonly string[]): ReturnType<typeof measure> => {
    if (!sizes.has(name)) sizes.set(name, measure(name, [...chain, name]));
    return sizes.get(name);
  };

  for (const name of graph.keys()) visit(name, []);
  return [...sizes].flatMap(([name, size]) => (size === undefined ? [] : name));
}
