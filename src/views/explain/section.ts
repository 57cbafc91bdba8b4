import type { Placement } from '../../compile/place/placement.js';
import type { Scheduler } from '../../compile/place/scheduler.js';
import type { Workload } from '../../core/model/fleet.js';
import type { Position } from '../../core/origin.js';

export interface ExplainContext {
  readonly placement: Placement;
  readonly scheduler: Scheduler;
  readonly workload: Workload;
}

/** One section of the printed explanation. */
export interface Section {
  readonly heading: string;
  readonly lines: readonly string[];
}

export function fileLine({ file, line }: Position): string {
  return `${file}:${line}`;
}
