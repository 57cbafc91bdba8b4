import { getOrCreate, sortBy } from '../../../core/collections.js';
import type { StringMap } from '../../../core/json.js';
import type { PickTerms } from '../../../output/state/bindings.js';
import type { Axis, Domain, GridCell } from './problem.js';

interface Branch extends GridCell {
  readonly branches: Map<string, Branch>;
}

/** Sorts clusters into cells by the labels of a pick. `onePer` is an axis too, the first, and allows no skew. */
export class Grid {
  private readonly root: Branch = { domains: [], branches: new Map() };
  private readonly labels: readonly { label: string; maxSkew: number; domains: Map<string, Domain> }[];

  constructor({ onePer, spread = [] }: PickTerms) {
    const all = onePer === undefined ? spread : [{ label: onePer, maxSkew: 0 }, ...spread];
    this.labels = all.map((each) => ({ ...each, domains: new Map() }));
  }

  cellOf(labels: StringMap): GridCell {
    let branch = this.root;
    for (const { label, domains } of this.labels) {
      const value = labels[label] ?? '';
      let next = branch.branches.get(value);
      if (next === undefined) {
        next = { domains: [...branch.domains, getOrCreate(domains, value, () => ({ value }))], branches: new Map() };
        branch.branches.set(value, next);
      }
      branch = next;
    }
    return branch;
  }

  /** Holds only the label values that `cellOf` has seen so far. */
  get axes(): Axis[] {
    return this.labels.map((each) => ({ ...each, domains: sortBy(each.domains.values(), ({ value }) => value) }));
  }
}
