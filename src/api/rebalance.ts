import { type Move, movesOf } from '../compile/place/moves.js';
import type { Diagnostic } from '../core/diagnostics.js';
import { planAndWrite } from '../deliver/write.js';
import type { BuildOptions, BuildResult } from './build.js';
import { planFleet } from './plan-fleet.js';

export interface RebalanceOptions extends Omit<BuildOptions, 'keepGoing'> {
  /** Default: every policy that has a pick or replicas. */
  readonly policy?: string;
}

export interface RebalanceResult extends BuildResult {
  /** One for each policy whose clusters or odd replicas change. */
  readonly moves: readonly Move[];
}

const ONLY_A_PREVIEW: Diagnostic = {
  severity: 'warning',
  message: 'the Bindings live on the output branch, so this only previews the moves',
  remedy: 'Make them with `fanfold publish --rebalance`.',
};

/** A build that picks afresh, as if the policies had never had a Binding. It passes through the guard. */
export async function rebalance(options: RebalanceOptions): Promise<RebalanceResult> {
  const { root, dryRun, afresh, approve, traits, jobs, onProgress, policy = true } = options;
  const { plan, result } = await planAndWrite(
    { root, dryRun, afresh, approve, traits, jobs, onProgress, rebalance: policy },
    planFleet,
  );
  const notes = plan.fleet.settings.output.branch === undefined ? [] : [ONLY_A_PREVIEW];
  return { ...result, moves: movesOf(plan.placement), diagnostics: [...result.diagnostics, ...notes] };
}
