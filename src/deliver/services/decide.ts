import { unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { own } from '../../core/json.js';
import type { Origin } from '../../core/origin.js';
import {
  byAge,
  type Condition,
  type ImportType,
  type InvalidReason,
  type ServiceId,
  type ServiceState,
} from '../../output/state/services.js';
import { type ClusterOffer, type Conflict, type Merged, merge } from './merge.js';

interface ExportSource {
  readonly cluster: string;
  readonly workload: string;
  /** The ServiceExport's document, or the trait that emitted it. */
  readonly origin: Origin;
}

export interface ValidExport extends ExportSource, ClusterOffer {}

export interface InvalidExport extends ExportSource {
  readonly reason: InvalidReason;
}

export type Export = ValidExport | InvalidExport;

/** An import that keeps its type until `approval` is given. */
export type HeldType = ServiceId & {
  readonly from: ImportType;
  readonly to: ImportType;
  readonly approval: string;
};

/** A multi-cluster service after this build. */
export interface Service {
  readonly state: ServiceState;
  /** The oldest first. */
  readonly valid: readonly ValidExport[];
  readonly invalid: readonly InvalidExport[];
  /** Missing when no export is valid. While a change of type is held, the import's type is the one in `state`. */
  readonly merged?: Merged;
  readonly held?: HeldType;
}

export interface ServiceHistory {
  readonly previous: ServiceState | undefined;
  /** Whether the change of type with this token may go ahead. */
  isApproved(token: string): boolean;
}

export const NO_CONFLICTS: Condition = { type: 'Conflict', status: 'False', reason: 'NoConflicts' };

/** Orders a service's exports by age, merges them, and holds back a change of type that is not approved. */
export function decideService(id: ServiceId, exports: readonly Export[], history: ServiceHistory): Service {
  const { previous } = history;
  const invalid = exports.filter((each) => 'reason' in each);
  const offered = new Map(exports.filter((each) => 'offer' in each).map((each) => [each.cluster, each]));
  const arrivals = arrivalsOf([...offered.keys()], previous?.arrivals ?? {});
  const valid = byAge({ arrivals }).flatMap((cluster) => offered.get(cluster) ?? []);
  const exportState = {
    service: id,
    arrivals,
    ...(invalid.length > 0 && { invalid: Object.fromEntries(invalid.map(({ cluster, reason }) => [cluster, reason])) }),
  };
  const merged = merge(valid);
  if (merged === undefined) return { state: { ...exportState, conditions: [] }, valid, invalid };

  const { held, ...importType } = decideType(id, merged.properties.type, history);
  const owner = valid.find(({ workload }) => workload === previous?.import?.workload) ?? valid[0];
  const conditions = [conflictCondition(merged.conflicts), ...(held ? [heldCondition(held, merged.winner)] : [])];
  const state = { ...exportState, conditions, import: { ...importType, workload: owner?.workload ?? '' } };
  return { state, valid, invalid, merged, held };
}

/** Only valid exports keep their age. A repaired one counts as new, so it cannot displace a working one. */
function arrivalsOf(clusters: readonly string[], known: ServiceState['arrivals']): ServiceState['arrivals'] {
  const latest = Object.values(known).reduce((a, b) => Math.max(a, b), 0);
  return Object.fromEntries(clusters.map((cluster) => [cluster, own(known, cluster) ?? latest + 1]));
}

function decideType(
  id: ServiceId,
  to: ImportType,
  history: ServiceHistory,
): { type: ImportType; typeChanges?: number; held?: HeldType } {
  const { type: from = to, typeChanges = 0 } = history.previous?.import ?? {};
  const unchanged = { type: from, ...(typeChanges > 0 && { typeChanges }) };
  if (from === to) return unchanged;
  const approval = shortHash(JSON.stringify(['type', id.clusterSet, id.namespace, id.name, to, typeChanges]));
  if (history.isApproved(approval)) return { type: to, typeChanges: typeChanges + 1 };
  return { ...unchanged, held: { ...id, from, to, approval } };
}

function conflictCondition(conflicts: readonly Conflict[]): Condition {
  if (conflicts.length === 0) return NO_CONFLICTS;
  return {
    type: 'Conflict',
    status: 'True',
    reason: unique(conflicts.map(({ reason }) => reason)).join(),
    message: conflicts.map(({ message }) => message).join('; '),
  };
}

function heldCondition({ from, to, approval }: HeldType, winner: string): Condition {
  return {
    type: 'Held',
    status: 'True',
    reason: 'TypeChangeNeedsApproval',
    message: `type ${from} is unchanged because the oldest export, in ${winner}, is now ${to}, and that change breaks clients; the token ${approval} approves it`,
  };
}

/** `service shop/web`, with its cluster set unless that is the default one. */
export function describeService({ clusterSet, namespace, name }: ServiceId): string {
  return `service ${namespace}/${name}${clusterSet === 'default' ? '' : ` of cluster set ${clusterSet}`}`;
}

export function heldTypeLine(held: HeldType): string {
  return `Held: ${describeService(held)} stays ${held.from}; --approve ${held.approval} makes it ${held.to}.`;
}
