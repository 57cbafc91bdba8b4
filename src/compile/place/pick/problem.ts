/** A label to spread over. With a `maxSkew` of 0, each value gets the same number. */
export interface Axis {
  readonly label: string;
  readonly maxSkew: number;
  /** The label's values among the eligible clusters. */
  readonly domains: readonly Domain[];
}

export interface Domain {
  readonly value: string;
}

/** The clusters that have the same value on every axis, and so are interchangeable for the spread. */
export interface GridCell {
  /** One for each axis. */
  readonly domains: readonly Domain[];
}

export interface Option {
  readonly cell: GridCell;
}

export interface SpreadProblem<T extends Option> {
  readonly count: number;
  readonly axes: readonly Axis[];
  /** The best first. */
  readonly options: readonly T[];
  /** How many of the first options must be taken. */
  readonly required: number;
}

export type Solution<T> = readonly T[] | 'impossible' | 'undecided';

/** An axis whose `maxSkew` is restated as the least and the most clusters that each domain may get. */
export interface Band {
  readonly domains: readonly Domain[];
  readonly min: number;
  readonly max: number;
}
