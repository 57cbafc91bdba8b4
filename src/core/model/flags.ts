import { unique } from '../collections.js';

/** The switches that a PlacementPolicy can turn on for the objects that it selects. */
export interface Flags {
  readonly createOnly: boolean;
  readonly wantSingletonReportedState: boolean;
  readonly wantMultiWECReportedState: boolean;
  /** Sorted. */
  readonly statusCollectors: readonly string[];
}

export const noFlags: Flags = {
  createOnly: false,
  wantSingletonReportedState: false,
  wantMultiWECReportedState: false,
  statusCollectors: [],
};

/** A switch is on if any policy turns it on. */
export function combineFlags(a: Flags, b: Flags): Flags {
  if (a === b || a === noFlags) return b;
  if (b === noFlags) return a;
  return {
    createOnly: a.createOnly || b.createOnly,
    wantSingletonReportedState: a.wantSingletonReportedState || b.wantSingletonReportedState,
    wantMultiWECReportedState: a.wantMultiWECReportedState || b.wantMultiWECReportedState,
    statusCollectors: unique([...a.statusCollectors, ...b.statusCollectors]).sort(),
  };
}
