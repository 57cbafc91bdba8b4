import { sortBy } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { keyOfName, nameOfKey } from '../../core/model/object-names.js';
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
import type { Cell } from './fleet-summary.js';
import { mergeStatuses } from './merge-statuses.js';
import { type Row, runQuery } from './query.js';

/** What is known of one workload's objects, wherever they are. */
export interface Evidence {
  /** By cluster. */
  readonly cells: ReadonlyMap<string, Cell>;
  readonly queries: ReadonlyMap<string, StatusQuery>;
  /** What expressions see as `cluster`. */
  readonly factsOf: (cluster: string) => JsonObject;
  readonly renderedOn: (cluster: string, key: string) => JsonObject;
}

/** One object on one of its clusters. */
interface Copy {
  readonly cluster: string;
  readonly key: string;
  readonly cell: Cell | undefined;
  /** Missing when there is no news of it to trust. */
  readonly report: ObjectReport | undefined;
}

const DOUBTS: Record<NonNullable<EffectiveState['doubt']>, string> = {
  'no-report': 'has not reported',
  unreachable: 'is unreachable',
  stale: 'has not reported for two heartbeats',
  future: 'has a report dated in the future',
  outdated: 'has not reported on the published revision',
};

export function objectStatusOf(key: string, interest: Interest, evidence: Evidence): ObjectStatus {
  const copies = copiesOf(interest, evidence.cells);
  return {
    ...nameOfKey(key),
    ...(interest.singleton && { singleton: singletonOf(copies) }),
    ...(interest.summary && { summary: summaryOf(copies) }),
    ...(interest.collectors && { collectors: collect(interest.collectors, copies, evidence) }),
  };
}

function copiesOf({ renderedAs }: Interest, cells: Evidence['cells']): Copy[] {
  const copies = Object.entries(renderedAs).flatMap(([key, clusters]) =>
    (clusters === 'all' ? [...cells.keys()] : clusters).map((cluster) => {
      const cell = cells.get(cluster);
      const name = nameOfKey(key).name;
      return {
        cluster,
        key,
        cell,
        report: cell?.entry?.objects.find((each) => each.name === name && keyOfName(each) === key),
      };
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
  const { cluster, cell, report } = copy;
  if (report?.sync !== 'Current') {
    const news = report ? `is not running the rendered object, which is ${report.sync}` : 'has not reported on it';
    return { outcome: 'NotRunning', cluster, message: `${cluster} ${cell?.doubt ? DOUBTS[cell.doubt] : news}` };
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

function collect(names: readonly string[], copies: readonly Copy[], evidence: Evidence): CollectorResult[] {
  const rows = copies.map((copy) => rowOf(copy, evidence));
  return names.map((name) => {
    const query = evidence.queries.get(name);
    if (query) return { name, ...runQuery(query, rows) };
    return { name, rows: [], errors: [{ message: 'this StatusCollector is missing, or has an error' }] };
  });
}

function rowOf({ cluster, key, cell, report }: Copy, { factsOf, renderedOn }: Evidence): Row {
  const scope = {
    // Few queries look at it, and it means reading the cluster's output.
    get obj() {
      return renderedOn(cluster, key);
    },
    returned: { status: report?.status ?? {}, sync: report?.sync ?? 'Unknown', health: report?.health ?? 'Unknown' },
    inventory: { name: cluster },
    propagation: { lastReturnedUpdateTimestamp: cell?.observedAt ?? null },
    cluster: factsOf(cluster),
  };
  return { cluster, scope };
}
