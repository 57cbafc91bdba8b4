import { groupBy, sortBy, splitBy, unique } from '../../core/collections.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { listSome } from '../../core/words.js';
import { STATE_FOLDER } from '../../output/layout.js';
import type { Kept } from './plan.js';

export const VERBS = { create: 'added', update: 'updated', restore: 'restored', delete: 'removed' } as const;

/** One line for each sync unit and kind of change, with its clusters. */
export function unitChangeLines(changes: ChangeSet): string[] {
  // A unit that gains or loses one file while another is updated was neither added nor removed.
  const units = [...groupBy(inUnits(changes), ({ cluster, unit }) => `${cluster}/${unit}`).values()].flatMap((files) =>
    files.some(({ verb }) => verb === VERBS.update)
      ? files.filter(({ verb }) => verb === VERBS.update || verb === VERBS.restore)
      : files,
  );
  const groups = groupBy(units, ({ unit, verb }) => `${unit} ${verb}`);
  return sortBy(groups, ([key]) => key).map(
    ([key, alike]) => `${key.replace(' ', ': ')} on ${listSome(unique(alike.map(({ cluster }) => cluster)))}`,
  );
}

/** The changes to files in sync units, leaving out the state and each cluster's kustomization. */
export function inUnits(changes: ChangeSet): { cluster: string; unit: string; verb: string }[] {
  return changes.flatMap(({ path, action }) => {
    const [cluster = '', unit = '', file] = path.split('/');
    return cluster === STATE_FOLDER || file === undefined ? [] : [{ cluster, unit, verb: VERBS[action] }];
  });
}

/** One line for each cause. */
export function keptLines(kept: readonly Kept[] = []): string[] {
  return splitBy(kept, ({ cause }) => cause).map((alike) => {
    const workloads = alike.map(({ workload }) => workload);
    const { cause } = alike[0];
    return `Kept ${listSome(workloads, 8)} unchanged, because ${alike.length > 1 ? cause.replace(/\bit\b/, 'each') : cause}.`;
  });
}
