import { compareText, getOrCreate, sortBy } from '../../../core/collections.js';
import type { Selector } from '../../../core/model/selectors.js';
import type { KeptBinding, PickTerms } from '../../../output/state/bindings.js';
import type { ClusterView } from '../cluster-views.js';
import type { PickRule } from '../policy.js';
import { Grid } from './grid.js';
import type { Axis, GridCell, Option, SpreadProblem } from './problem.js';
import { evenOut, isSpread, skewOf, solve, tallyOf } from './spread.js';
import { pairHash, seedOf } from './stable-hash.js';

/** The clusters that a pick should favour because its workloads already run there. */
export interface PriorPlacement {
  readonly binding?: KeptBinding;
  readonly initial?: Selector;
  readonly inherited?: ReadonlySet<string>;
}

/** Ranks clusters before `prefer` does, the strongest first. */
const precedences = ['kept', 'initial', 'inherited', 'new'] as const;
export type Precedence = (typeof precedences)[number];

export interface PickResult {
  /** In name order. */
  readonly chosen: ReadonlyMap<ClusterView, Precedence>;
  readonly eligible: number;
  readonly failure?: PickFailure;
  /** Clusters under `initial` that lost their place to others. */
  readonly passedOver?: readonly string[];
}

export interface PickFailure {
  /** `drift`: the spread could be met by giving up kept clusters. `undecided`: the search gave up. */
  readonly type: 'count' | 'drift' | 'impossible' | 'undecided';
  /** The policy asks for no more than before and still has a cluster, so the failure is only a warning. */
  readonly isFleetChange: boolean;
  /** For each label of the spread, how many eligible and chosen clusters have each value. */
  readonly spreads: readonly SpreadTally[];
}

export interface SpreadTally {
  readonly label: string;
  readonly maxSkew: number;
  readonly skew: number;
  readonly domains: readonly { readonly value: string; readonly eligible: number; readonly chosen: number }[];
}

interface RankedCluster extends Option {
  readonly view: ClusterView;
  readonly precedence: Precedence;
  readonly preference: number;
  readonly hash: number;
}

export const emptyPick: PickResult = { chosen: new Map(), eligible: 0 };

/** Keeps the clusters that a policy has, and picks the rest by spread, then preference, then stable hash. */
export function pickClusters(
  policy: string,
  rule: PickRule,
  eligible: readonly ClusterView[],
  prior: PriorPlacement,
): PickResult {
  const { terms } = rule;
  const grid = new Grid(terms);
  const seed = seedOf(policy);
  const candidates = eligible.map(
    (view): RankedCluster => ({
      view,
      cell: grid.cellOf(view.labels),
      precedence: precedenceOf(view, prior),
      preference: rule.preferenceOf(view),
      hash: pairHash(seed, view.seed),
    }),
  );
  if (candidates.length === 0) return emptyPick;
  const { axes } = grid;
  const count = terms.count ?? axes[0]?.domains.length ?? 0;
  const kept = candidates.filter(({ precedence }) => precedence === 'kept');
  const result = (taken: readonly RankedCluster[], type?: PickFailure['type']): PickResult => ({
    chosen: new Map(sortBy(taken, ({ view }) => view.name).map(({ view, precedence }) => [view, precedence])),
    eligible: candidates.length,
    passedOver: prior.initial && passedOver(candidates, taken),
    failure: type && {
      type,
      isFleetChange: kept.length > 0 && asksNoMore(terms, prior.binding?.pick, type),
      spreads: tallySpreads(axes, candidates, taken),
    },
  });
  if (candidates.length < count) return result(candidates, 'count');

  const problem = problemKeeping(kept, candidates, terms, { count, axes });
  const solution = solve(problem);
  if (typeof solution !== 'string') return result(solution);
  const nearest = evenOut(problem);
  if (isSpread(nearest, axes)) return result(nearest);
  const afresh = kept.length === 0 ? solution : solve({ count, axes, options: rank(candidates, count), required: 0 });
  return result(nearest, typeof afresh === 'string' ? afresh : 'drift');
}

function precedenceOf(view: ClusterView, { binding, initial, inherited }: PriorPlacement): Precedence {
  if (binding?.clusters.has(view.name)) return 'kept';
  if (initial?.matches(view)) return 'initial';
  return inherited?.has(view.name) ? 'inherited' : 'new';
}

/** States the problem so that no kept cluster is replaced by a new one. */
function problemKeeping(
  kept: readonly RankedCluster[],
  candidates: readonly RankedCluster[],
  { onePer }: PickTerms,
  { count, axes }: { readonly count: number; readonly axes: readonly Axis[] },
): SpreadProblem<RankedCluster> {
  if (onePer !== undefined) {
    const filled = new Set(kept.map(({ cell }) => cell.domains[0]));
    const open = candidates.filter(({ precedence, cell }) => precedence === 'kept' || !filled.has(cell.domains[0]));
    return { count, axes, options: rank(open, 1), required: 0 };
  }
  const options = rank(kept.length >= count ? kept : candidates, count);
  return { count, axes, options, required: kept.length > count ? 0 : kept.length };
}

/** The best clusters of each cell, in order. No pick needs more, and this avoids sorting the fleet for each policy. */
function rank(candidates: readonly RankedCluster[], perCell: number): RankedCluster[] {
  const cells = new Map<GridCell, { best: RankedCluster[]; cutoff?: RankedCluster }>();
  const newCell = (): { best: RankedCluster[] } => ({ best: [] });
  for (const candidate of candidates) {
    const cell = getOrCreate(cells, candidate.cell, newCell);
    if (cell.cutoff && compareRank(candidate, cell.cutoff) > 0) continue;
    if (cell.best.push(candidate) < 2 * perCell) continue;
    cell.best = cell.best.sort(compareRank).slice(0, perCell);
    cell.cutoff = cell.best.at(-1);
  }
  return [...cells.values()].flatMap(({ best }) => best).sort(compareRank);
}

function compareRank(a: RankedCluster, b: RankedCluster): number {
  if (a.precedence !== b.precedence) return precedences.indexOf(a.precedence) - precedences.indexOf(b.precedence);
  return b.preference - a.preference || a.hash - b.hash || compareText(a.view.name, b.view.name);
}

function asksNoMore(now: PickTerms, before: PickTerms | undefined, failure: PickFailure['type']): boolean {
  if (before === undefined || now.onePer !== before.onePer || (now.count ?? 0) > (before.count ?? 0)) return false;
  const heldBefore = ({ label, maxSkew }: { label: string; maxSkew: number }): boolean =>
    before.spread?.some((each) => each.label === label && each.maxSkew <= maxSkew) ?? false;
  return failure === 'count' || (now.spread ?? []).every(heldBefore);
}

function passedOver(candidates: readonly RankedCluster[], taken: readonly RankedCluster[]): string[] {
  if (taken.every(({ precedence }) => precedence === 'initial')) return [];
  return candidates.flatMap((each) => (each.precedence === 'initial' && !taken.includes(each) ? each.view.name : []));
}

function tallySpreads(
  axes: readonly Axis[],
  candidates: readonly RankedCluster[],
  taken: readonly RankedCluster[],
): SpreadTally[] {
  const [eligible, chosen] = [tallyOf(candidates), tallyOf(taken)];
  return axes
    .filter(({ maxSkew }) => maxSkew > 0)
    .map(({ label, maxSkew, domains }) => ({
      label,
      maxSkew,
      skew: skewOf(domains.map((each) => chosen.get(each) ?? 0)),
      domains: domains.map((each) => ({
        value: each.value,
        eligible: eligible.get(each) ?? 0,
        chosen: chosen.get(each) ?? 0,
      })),
    }));
}
