import type { Diagnostic } from '../core/diagnostics.js';
import type { Promotion, PromotionOptions } from '../deliver/rollouts/promotion.js';
import { planAndWrite } from '../deliver/write.js';
import type { BuildOptions, BuildResult } from './build.js';
import { planFleet } from './plan-fleet.js';

export interface PromoteOptions extends BuildOptions, PromotionOptions {}

export interface PromoteResult extends BuildResult {
  /** What was decided. None of it has happened when the guard stopped it, or in a dry run. */
  readonly promotion: Promotion;
}

const ONLY_A_PREVIEW: Diagnostic = {
  severity: 'warning',
  message: 'the output lives on a branch, so this promotion changed only the preview, and the next build undoes it',
  remedy: 'Run fanfold publish --promote to promote what the clusters sync.',
};

/** A build that also opens the waves, and completes the handovers, that the reports show to be due. */
export async function promote(options: PromoteOptions): Promise<PromoteResult> {
  const { root, dryRun, afresh, approve, keepGoing, traits, jobs, onProgress, workload, wave, release, force, now } =
    options;
  const { plan, result } = await planAndWrite(
    {
      root,
      dryRun,
      afresh,
      approve,
      keepGoing,
      traits,
      jobs,
      onProgress,
      promote: { workload, wave, release, force, now },
    },
    planFleet,
  );
  const { promotion, fleet } = plan;
  if (promotion === undefined) throw new Error('a plan that promotes has a promotion');
  const isPreview =
    fleet.settings.output.branch !== undefined &&
    result.outcome === 'written' &&
    promotion.opened.length + promotion.handedOver.length + promotion.rolledBack.length > 0;
  return { ...result, promotion, diagnostics: [...result.diagnostics, ...(isPreview ? [ONLY_A_PREVIEW] : [])] };
}
