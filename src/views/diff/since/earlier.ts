import type { Prepared } from '../../../compile/compile.js';
import type { Bundles } from '../../../compile/render/bundle.js';
import { mapValues } from '../../../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics } from '../../../core/diagnostics.js';
import type { Plan } from '../../../deliver/plan/plan.js';
import { keepingUnmarked } from '../../../deliver/plan/unmarked.js';
import { sourcePaths } from '../../../deliver/publish/source.js';
import type { Repository } from '../../../system/store/git/repository.js';
import { withSnapshot } from '../../../system/store/git/snapshot.js';
import { unaffected } from './unaffected.js';

/** The source as a commit has it, rendered as far as its errors allow. */
export interface Earlier extends Partial<Pick<Plan, 'fleet' | 'placement'>> {
  readonly wanted: Bundles;
  readonly errors: readonly Diagnostic[];
}

interface Input {
  readonly repository: Repository;
  readonly commit: string;
  /** The source as it is now, and what it asks for. */
  readonly now: Prepared;
  readonly wanted: Bundles;
  readonly prepare: (root: string, diagnostics: Diagnostics) => Promise<Prepared>;
}

/** Renders only the workloads that may differ from today's, and takes today's Bundles for the others. */
export function renderEarlier({ repository, commit, now, wanted, prepare }: Input): Promise<Earlier> {
  const { settings } = now.fleet;
  const options = { commit, skip: [settings.paths.rendered, settings.paths.status], needed: sourcePaths(settings) };
  return withSnapshot(repository, options, async (root) => {
    const diagnostics = new Diagnostics();
    const earlier = await catchFailure(diagnostics, async () => {
      const prepared = await prepare(root, diagnostics);
      const same = await unaffected(prepared, now);
      const rendered = await prepared.render(undefined, (workload) => !same.has(workload));
      const bundles = mapValues(
        keepingUnmarked(rendered, now.previous),
        (own, name) => (same.has(name) && wanted.get(name)) || own,
      );
      return { fleet: prepared.fleet, placement: prepared.placement, wanted: bundles };
    });
    const errors = diagnostics.list().filter(({ severity }) => severity === 'error');
    return { wanted: new Map(), ...earlier, errors };
  });
}
