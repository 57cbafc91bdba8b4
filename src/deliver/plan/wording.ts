import { groupBy, sortBy, unique } from '../../core/collections.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { listSome } from '../../core/words.js';
import { STATE_FOLDER } from '../../output/layout.js';

export const VERBS = { create: 'added', update: 'updated', restore: 'restored', delete: 'removed' } as const;

/** One line for each sync unit and kind of change, with its clusters. */
export function unitChangeLines(changes: ChangeSet): string[] {
  const groups = groupBy(inUnits(changes), ({ unit, verb }) => `${unit} ${verb}`);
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
