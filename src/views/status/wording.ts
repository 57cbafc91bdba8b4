// The wording that the two formats of a status share.

import { unique } from '../../core/collections.js';
import { count } from '../../core/words.js';
import { ofClusters } from '../formats/lines.js';
import type { FleetStatus, StatusRow } from './fleet-status.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function unwellClusters({ rows }: FleetStatus): number {
  return unique(rows.flatMap((row) => (row.condition === 'well' ? [] : row.clusters.names))).length;
}

export function statusHeadline(status: FleetStatus): string {
  const { well, clusters, workloads } = status;
  if (well) return `All is well: ${count(workloads.length, 'workload')} on ${count(clusters.length, 'cluster')}`;
  const unwell = unwellClusters(status);
  return `${ofClusters(unwell, clusters.length)} ${unwell === 1 ? 'is' : 'are'} not well`;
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
