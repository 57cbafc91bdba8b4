import type { Placement } from '../../compile/place/placement.js';
import type { Scheduler } from '../../compile/place/scheduler.js';
import type { Workload } from '../../core/model/fleet.js';
import type { Position } from '../../core/origin.js';
import type { ServiceExplanation } from '../../deliver/services/explain.js';
import type { Funnel } from './funnels.js';
import type { ObjectHistory } from './history.js';
import type { ParameterExplanation, TraitExplanation } from './parameters-and-traits.js';
import type { PlacementExplanation } from './placement.js';
import type { RolloutExplanation } from './rollout.js';
import type { ValuesLayer } from './values.js';

/** What `explain` found. Each optional key is a section, which `text.ts` lists with its wording. */
export interface Explanation {
  readonly workload: string;
  readonly cluster?: string;
  /** Without a cluster: each policy that selects the workload. */
  readonly policies?: readonly Funnel[];
  readonly placement?: PlacementExplanation;
  readonly parameters?: readonly ParameterExplanation[];
  readonly values?: readonly ValuesLayer[];
  readonly traits?: readonly TraitExplanation[];
  readonly history?: ObjectHistory;
  readonly rollout?: RolloutExplanation;
  readonly services?: readonly ServiceExplanation[];
}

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
