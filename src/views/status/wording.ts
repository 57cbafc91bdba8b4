// The wording that the two formats of a status share.

import { unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import type { RolloutRow } from '../../deliver/rollouts/rows.js';
import { ofClusters } from '../formats/lines.js';
import type { FleetStatus, StatusRow } from './fleet-status.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function unwellClusters({ rows }: FleetStatus): number {
  return unique(rows.flatMap((row) => (row.condition === 'well' ? [] : row.clusters.names))).length;
}

export function statusHeadline(status: FleetStatus): string {
  const { well, clusters, workloads, rollouts, rolledBack } = status;
  const back = rolledBack.map(({ workload }) => workload);
  const note = back.length === 0 ? '' : `; ${listSome(back)} ${back.length === 1 ? 'is' : 'are'} rolled back`;
  if (well) return `All is well: ${count(workloads.length, 'workload')} on ${count(clusters.length, 'cluster')}${note}`;
  const unwell = unwellClusters(status);
  const stuck = unique(rollouts.flatMap((row) => (row.well ? [] : row.workload)));
  const ofClustersUnwell = `${ofClusters(unwell, clusters.length)} ${unwell === 1 ? 'is' : 'are'} not well`;
  if (stuck.length === 0) return ofClustersUnwell + note;
  return `${unwell > 0 ? `${ofClustersUnwell}; releases` : 'Releases'} of ${listSome(stuck)} are stuck${note}`;
}

/** Such as `3 releases, 12h`. */
export function lagText(
  { behind = 0, behindSince }: Pick<RolloutRow, 'behind' | 'behindSince'>,
  status: FleetStatus,
): string {
  return behind === 0 ? '' : count(behind, 'release') + (behindSince ? `, ${ageOf(behindSince, status)}` : '');
}

/** In one unit, rounded down: `45s`, `12m`, `30h`, `4d`. */
export function ageOf(time: string, { now }: FleetStatus): string {
  const age = Math.max(0, Date.parse(now) - Date.parse(time));
  const [length, unit] =
    age >= 2 * DAY ? [DAY, 'd'] : age >= 2 * HOUR ? [HOUR, 'h'] : age >= MINUTE ? [MINUTE, 'm'] : [1000, 's'];
  return `${Math.floor(age / length)}${unit}`;
}

export function reportAge({ observedAt, clusters }: StatusRow, status: FleetStatus): string {
  if (observedAt === undefined) return 'never';
  return `${clusters.names.length > 1 ? 'up to ' : ''}${ageOf(observedAt, status)} ago`;
}
