import type { Placement } from '../compile/place/placement.js';
import type { Diagnostic } from '../core/diagnostics.js';
import { type BuildOptions, type BuildResult, planAndWrite } from './build.js';

export interface RebalanceOptions extends BuildOptions {
  /** Default: every policy that has a pick. */
  readonly policy?: string;
}

export interface RebalanceResult extends BuildResult {
  /** One for each policy whose clusters change. */
  readonly moves: readonly Move[];
}

export interface Move {
  readonly policy: string;
  readonly leaves: readonly string[];
  readonly joins: readonly string[];
  readonly stays: readonly string[];
}

const ONLY_A_PREVIEW: Diagnostic = {
  severity: 'warning',
  message: 'the Bindings live on the output branch, so this only previews the moves',
  remedy: 'Make them with `fanfold publish --rebalance`.',
};

/** A build that picks afresh, as if the policies had never had a Binding. It passes through the guard. */
export async function rebalance(options: RebalanceOptions): Promise<RebalanceResult> {
  const { root, dryRun, approve, traits, onProgress, policy = true } = options;
  const { plan, result } = await planAndWrite({ root, dryRun, approve, traits, onProgress, rebalance: policy });
  const notes = plan.fleet.settings.output.branch === undefined ? [] : [ONLY_A_PREVIEW];
  return { ...result, moves: movesOf(plan.placement), diagnostics: [...result.diagnostics, ...notes] };
}

function movesOf({ bindings, kept }: Placement): Move[] {
  return bindings.flatMap(({ policy, destinations }) => {
    const before = new Set(kept.get(policy)?.clusters.keys());
    const after = new Set(destinations.map(({ name }) => name));
    const leaves = [...before].filter((name) => !after.has(name));
    const joins = [...after].filter((name) => !before.has(name));
    if (leaves.length + joins.length === 0) return [];
    return { policy, leaves, joins, stays: [...after].filter((name) => before.has(name)) };
  });
}
