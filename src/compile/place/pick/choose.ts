import { compareText, getOrCreate, sortBy } from '../../../core/collections.js';
import type { Selector } from '../../../core/model/selectors.js';
import type { KeptBinding, PickTerms } from '../../../output/state/bindings.js';
import type { PickRule } from '../policy.js';
import type { Site } from '../sites.js';
import { Grid } from './grid.js';
import { lotOf, seedOf } from './lottery.js';
import type { Axis, Cell, Option, Problem } from './problem.js';
import { evenOut, isSpread, skewOf, solve, tallyOf } from './spread.js';

/** Where a policy's workloads run, as far as its pick should heed that. */
export interface Past {
  readonly binding?: KeptBinding;
  readonly initial?: Selector;
  readonly inherited?: ReadonlySet<string>;
}

/** What a cluster has in its favour before any preference, the strongest first. */
const standings = ['kept', 'initial', 'inherited', 'new'] as const;
export type Standing = (typeof standings)[number];

export interface Choice {
  /** In name order. */
  readonly chosen: ReadonlyMap<Site, Standing>;
  readonly eligible: number;
  readonly trouble?: Trouble;
  /** Clusters under `initial` that lost their place to others. */
  readonly passedOver?: readonly string[];
}

export interface Trouble {
  /** `drift`: only the kept clusters stand in the spread's way. `undecided`: the search gave up. */
  readonly type: 'count' | 'drift' | 'impossible' | 'undecided';
  /** The policy asks no more than it did, and keeps a cluster: it is the fleet that changed. */
  readonly excused: boolean;
  /** For each label of the spread, how the eligible and the chosen clusters lie. */
  readonly spreads: readonly SpreadTally[];
}

export interface SpreadTally {
  readonly label: string;
  readonly maxSkew: number;
  readonly skew: number;
  readonly domains: readonly { readonly value: string; readonly eligible: number; readonly chosen: number }[];
}

interface Entrant extends Option {
  readonly site: Site;
  readonly standing: Standing;
  readonly preference: number;
  readonly lot: number;
}

export const noChoice: Choice = { chosen: new Map(), eligible: 0 };

/** Keeps the clusters that a policy has, and fills its vacancies by spread, then preference, then lot. */
export function choose(policy: string, rule: PickRule, eligible: readonly Site[], past: Past): Choice {
  const { terms } = rule;
  const grid = new Grid(terms);
  const seed = seedOf(policy);
  const entrants = eligible.map(
    (site): Entrant => ({
      site,
      cell: grid.cellOf(site.labels),
      standing: standingOf(site, past),
      preference: rule.preferenceOf(site),
      lot: lotOf(seed, site.seed),
    }),
  );
  if (entrants.length === 0) return noChoice;
  const { axes } = grid;
  const count = terms.count ?? axes[0]?.domains.length ?? 0;
  const kept = entrants.filter(({ standing }) => standing === 'kept');
  const choice = (taken: readonly Entrant[], type?: Trouble['type']): Choice => ({
    chosen: new Map(sortBy(taken, ({ site }) => site.name).map(({ site, standing }) => [site, standing])),
    eligible: entrants.length,
    passedOver: past.initial && passedOver(entrants, taken),
    trouble: type && {
      type,
      excused: kept.length > 0 && asksNoMore(terms, past.binding?.pick, type),
      spreads: tallySpreads(axes, entrants, taken),
    },
  });
  if (entrants.length < count) return choice(entrants, 'count');

  const problem = keeping(kept, entrants, terms, { count, axes });
  const solution = solve(problem);
  if (typeof solution !== 'string') return choice(solution);
  const nearest = evenOut(problem);
  if (isSpread(nearest, axes)) return choice(nearest);
  const afresh = kept.length === 0 ? solution : solve({ count, axes, options: rank(entrants, count), required: 0 });
  return choice(nearest, typeof afresh === 'string' ? afresh : 'drift');
}

function standingOf(site: Site, { binding, initial, inherited }: Past): Standing {
  if (binding?.clusters.has(site.name)) return 'kept';
  if (initial?.matches(site)) return 'initial';
  return inherited?.has(site.name) ? 'inherited' : 'new';
}

/** The problem in which no kept cluster gives way to a new one. */
function keeping(
  kept: readonly Entrant[],
  entrants: readonly Entrant[],
  { onePer }: PickTerms,
  { count, axes }: { readonly count: number; readonly axes: readonly Axis[] },
): Problem<Entrant> {
  if (onePer !== undefined) {
    const filled = new Set(kept.map(({ cell }) => cell.domains[0]));
    const open = entrants.filter(({ standing, cell }) => standing === 'kept' || !filled.has(cell.domains[0]));
    return { count, axes, options: rank(open, 1), required: 0 };
  }
  const options = rank(kept.length >= count ? kept : entrants, count);
  return { count, axes, options, required: kept.length > count ? 0 : kept.length };
}

/** The best of each cell, in order. No choice needs more, and it spares sorting a whole fleet for every policy. */
function rank(entrants: readonly Entrant[], perCell: number): Entrant[] {
  const cells = new Map<Cell, { best: Entrant[]; cutoff?: Entrant }>();
  const newCell = (): { best: Entrant[] } => ({ best: [] });
  for (const entrant of entrants) {
    const cell = getOrCreate(cells, entrant.cell, newCell);
    if (cell.cutoff && compareEntrants(entrant, cell.cutoff) > 0) continue;
    if (cell.best.push(entrant) < 2 * perCell) continue;
    cell.best = cell.best.sort(compareEntrants).slice(0, perCell);
    cell.cutoff = cell.best.at(-1);
  }
  return [...cells.values()].flatMap(({ best }) => best).sort(compareEntrants);
}

function compareEntrants(a: Entrant, b: Entrant): number {
  if (a.standing !== b.standing) return standings.indexOf(a.standing) - standings.indexOf(b.standing);
  return b.preference - a.preference || a.lot - b.lot || compareText(a.site.name, b.site.name);
}

function asksNoMore(now: PickTerms, before: PickTerms | undefined, trouble: Trouble['type']): boolean {
  if (before === undefined || now.onePer !== before.onePer || (now.count ?? 0) > (before.count ?? 0)) return false;
  const heldBefore = ({ label, maxSkew }: { label: string; maxSkew: number }): boolean =>
    before.spread?.some((each) => each.label === label && each.maxSkew <= maxSkew) ?? false;
  return trouble === 'count' || (now.spread ?? []).every(heldBefore);
}

function passedOver(entrants: readonly Entrant[], taken: readonly Entrant[]): string[] {
  if (taken.every(({ standing }) => standing === 'initial')) return [];
  return entrants.flatMap((each) => (each.standing === 'initial' && !taken.includes(each) ? each.site.name : []));
}

function tallySpreads(axes: readonly Axis[], entrants: readonly Entrant[], taken: readonly Entrant[]): SpreadTally[] {
  const [eligible, chosen] = [tallyOf(entrants), tallyOf(taken)];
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
