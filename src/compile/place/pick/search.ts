import { getOrCreate, groupBy } from '../../../core/collections.js';
import { addEdge, type Edge, type FlowNode, flowNode, setBounds } from './circulation.js';
import type { Band, Domain, GridCell, Option, Solution, SpreadProblem } from './problem.js';

/** Enough to try everything on a fleet of a dozen clusters, and far more than most fleets need. */
const MOST_DECISIONS = 10_000;

/** How many clusters may be taken from one cell. The cell has an edge in the network of each pair of axes. */
interface Quota {
  readonly cell: GridCell;
  readonly edges: Edge[];
  min: number;
  max: number;
}

interface Decision<T> {
  readonly index: number;
  readonly quota: Quota;
  readonly before: readonly [min: number, max: number];
  /** Missing if the option was skipped, and with it the rest of its cell. */
  readonly taken?: T;
}

/**
 * Exact search for two or more axes. Each pair of axes is a flow problem, which tells whether the decisions so far can
 * be completed. So two axes need no backtracking; with more, backtracking is limited by MOST_DECISIONS.
 */
export function search<T extends Option>(problem: SpreadProblem<T>, bands: readonly Band[]): Solution<T> {
  const { count, options, required } = problem;
  const quotas = new Map<GridCell, Quota>();
  for (const [cell, { length }] of groupBy(options, ({ cell }) => cell)) {
    quotas.set(cell, { cell, edges: [], min: 0, max: length });
  }
  if (!pairsOf(bands).every((pair) => buildNetwork(pair, [...quotas.values()], count))) return 'impossible';

  const trail: Decision<T>[] = [];
  let [places, decisions] = [count, 0];
  const decide = (index: number, quota: Quota, taken?: T): boolean => {
    const { min, max } = quota;
    decisions++;
    if (!(taken ? restrict(quota, min + 1, max) : index >= required && restrict(quota, min, min))) return false;
    trail.push({ index, quota, before: [min, max], taken });
    if (taken) places--;
    return true;
  };
  /** Undoes decisions until a taken option can be skipped instead, and returns its index. */
  const backtrack = (): number | undefined => {
    for (let last = trail.pop(); last; last = trail.pop()) {
      restrict(last.quota, ...last.before);
      if (last.taken === undefined) continue;
      places++;
      if (decide(last.index, last.quota)) return last.index;
    }
    return undefined;
  };

  for (let index = 0; places > 0; index++) {
    const option = options[index];
    const quota = option && quotas.get(option.cell);
    if (quota && (quota.min === quota.max || decide(index, quota, option) || decide(index, quota))) continue;
    if (decisions > MOST_DECISIONS) return 'undecided';
    const resumed = backtrack();
    if (resumed === undefined) return 'impossible';
    index = resumed;
  }
  return trail.flatMap(({ taken }) => taken ?? []);
}

function restrict(quota: Quota, min: number, max: number): boolean {
  if (quota.edges.every((edge) => setBounds(edge, min, max))) {
    Object.assign(quota, { min, max });
    return true;
  }
  for (const edge of quota.edges) setBounds(edge, quota.min, quota.max);
  return false;
}

function pairsOf(bands: readonly Band[]): [Band, Band][] {
  return bands.flatMap((first, index) => bands.slice(index + 1).map((second): [Band, Band] => [first, second]));
}

/** Each chosen cluster is one unit of flow: through its domain in the first band, its cell, and its second domain. */
function buildNetwork([first, second]: readonly [Band, Band], quotas: readonly Quota[], count: number): boolean {
  const [source, sink] = [flowNode(), flowNode()];
  const nodes = new Map<Domain | undefined, FlowNode>();
  const at = (domain: Domain | undefined): FlowNode => getOrCreate(nodes, domain, flowNode);
  const inlets = first.domains.map((domain) => addEdge(source, at(domain), first.max));
  const outlets = second.domains.map((domain) => addEdge(at(domain), sink, second.max));
  for (const { cell, edges, max } of quotas) {
    const [from, to] = cell.domains.filter((domain) => nodes.has(domain));
    edges.push(addEdge(at(from), at(to), max));
  }
  const total = addEdge(sink, source, count);
  return (
    inlets.every((edge) => setBounds(edge, first.min, first.max)) &&
    outlets.every((edge) => setBounds(edge, second.min, second.max)) &&
    setBounds(total, count, count)
  );
}
