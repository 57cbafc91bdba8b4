import { sortBy } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { identityKey, nameOfKey } from '../../core/kube/object.js';
import {
  type CollectorResult,
  type EffectiveState,
  HEALTH_STATES,
  type ObjectReport,
  type ObjectStatus,
  type Singleton,
  type Summary,
  worst,
} from '../../core/model/reports.js';
import type { StatusQuery } from '../../core/model/status-query.js';
import { count, listSome } from '../../core/words.js';
import type { Interest } from '../../output/state/reporting.js';
import type { Instance } from './fleet-summary.js';
import { mergeStatuses } from './merge-statuses.js';
import { type QueryRow, runQuery } from './query.js';

/** What the statuses of one workload's objects are computed from. */
export interface ObjectStatusInputs {
  /** By cluster. */
  readonly instances: ReadonlyMap<string, Instance>;
  readonly queries: ReadonlyMap<string, StatusQuery>;
  /** What expressions see as `cluster`. */
  readonly factsOf: (cluster: string) => JsonObject;
  readonly renderedOn: (cluster: string, key: string) => JsonObject;
}

/** One object on one of its clusters. */
interface Copy {
  readonly cluster: string;
  readonly key: string;
  readonly instance: Instance | undefined;
  /** Missing when the cluster has no current report on it. */
  readonly report: ObjectReport | undefined;
}

const DOUBT_MESSAGES: Record<NonNullable<EffectiveState['doubt']>, string> = {
  'no-report': 'has not reported',
  unreachable: 'is unreachable',
  stale: 'has not reported for two heartbeats',
  future: 'has a report dated in the future',
  outdated: 'has not reported on the published revision',
};

export function objectStatusOf(key: string, interest: Interest, inputs: ObjectStatusInputs): ObjectStatus {
  const copies = copiesOf(interest, inputs.instances);
  return {
    ...nameOfKey(key),
    ...(interest.singleton && { singleton: singletonOf(copies) }),
    ...(interest.summary && { summary: summaryOf(copies) }),
    ...(interest.collectors && { collectors: runCollectors(interest.collectors, copies, inputs) }),
  };
}

function copiesOf({ renderedAs }: Interest, instances: ObjectStatusInputs['instances']): Copy[] {
  const copies = Object.entries(renderedAs).flatMap(([key, clusters]) =>
    (clusters === 'all' ? [...instances.keys()] : clusters).map((cluster) => {
      const instance = instances.get(cluster);
      const { name } = nameOfKey(key);
      const report = instance?.entry?.objects.find((each) => each.name === name && identityKey(each) === key);
      return { cluster, key, instance, report };
    }),
  );
  return sortBy(copies, ({ cluster }) => cluster);
}

function singletonOf(copies: readonly Copy[]): Singleton {
  const [copy, another] = copies;
  if (copy === undefined) return { outcome: 'NoCluster', message: 'the policies put it on no cluster' };
  if (another !== undefined) {
    const clusters = listSome(copies.map(({ cluster }) => cluster));
    return {
      outcome: 'SeveralClusters',
      message: `the policies put it on ${count(copies.length, 'cluster')}: ${clusters}`,
    };
  }
  const { cluster, instance, report } = copy;
  if (report?.sync !== 'Current') {
    const cause = report ? `is not running the rendered object, which is ${report.sync}` : 'has not reported on it';
    return {
      outcome: 'NotRunning',
      cluster,
      message: `${cluster} ${instance?.doubt ? DOUBT_MESSAGES[instance.doubt] : cause}`,
    };
  }
  const { status } = report;
  const message = 'the live object has no status, or one that is too large to keep';
  return status ? { outcome: 'Reported', cluster, status } : { outcome: 'NoStatus', cluster, message };
}

function summaryOf(copies: readonly Copy[]): Summary {
  const running = copies.map(({ report }) => (report?.sync === 'Current' ? report : undefined));
  const healths = copies.map(({ report }) =>
    report && (report.sync === 'Current' || report.health === 'Degraded') ? report.health : 'Unknown',
  );
  return {
    clusters: copies.length,
    reporting: running.filter((report) => report !== undefined).length,
    health: copies.length === 0 ? 'Unknown' : worst(HEALTH_STATES, healths),
    status: mergeStatuses(running.map((report) => report?.status)),
  };
}

function runCollectors(
  names: readonly string[],
  copies: readonly Copy[],
  inputs: ObjectStatusInputs,
): CollectorResult[] {
  const rows = copies.map((copy) => rowOf(copy, inputs));
  return names.map((name) => {
    const query = inputs.queries.get(name);
    if (query) return { name, ...runQuery(query, rows) };
    return { name, rows: [], errors: [{ message: 'this StatusCollector is missing, or has an error' }] };
  });
}

function rowOf({ cluster, key, instance, report }: Copy, { factsOf, renderedOn }: ObjectStatusInputs): QueryRow {
  const scope = {
    // Lazy, because it reads the cluster's output and few queries use it.
    get obj() {
      return renderedOn(cluster, key);
    },
    returned: { status: report?.status ?? {}, sync: report?.sync ?? 'Unknown', health: report?.health ?? 'Unknown' },
    inventory: { name: cluster },
    propagation: { lastReturnedUpdateTimestamp: instance?.observedAt ?? null },
    cluster: factsOf(cluster),
  };
  return { cluster, scope };
}
