import type { Diagnostics } from '../../core/diagnostics.js';
import type { Sources } from '../../core/model/sources.js';
import { contentsOf } from './catalogues.js';
import type { Job } from './jobs.js';
import { titleOf } from './refusals.js';
import type { Use } from './step.js';

/** Reports each use that matched no object on any cluster, unless another error may be to blame. */
export function reportUnmatched(
  jobs: readonly Job[],
  sources: Sources,
  matched: ReadonlySet<Use>,
  diagnostics: Diagnostics,
): void {
  const unmatched = new Set<Use>();
  const excused = new Set<Use>();
  for (const job of jobs) {
    for (const { use } of job.steps) {
      if (use.optional || matched.has(use)) continue;
      (job.isBroken || contentsOf(job, sources).includes(undefined) ? excused : unmatched).add(use);
    }
  }
  for (const use of unmatched) {
    if (excused.has(use)) continue;
    const { trait, target, origin, title } = use;
    const remedy = [
      trait.appliesTo && `It applies to: ${trait.appliesTo}`,
      target ? 'Correct the target.' : 'Narrow it to workloads that have such an object, or remove it.',
      title === undefined && 'A trait that need not match takes optional: true.',
    ];
    diagnostics.error(origin, `${titleOf(use)} matches no object`, remedy.filter(Boolean).join(' '), {
      absentFrom: 'workloads',
    });
  }
}
