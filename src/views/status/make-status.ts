import { compareText, getOrCreate, groupBy, splitBy } from '../../core/collections.js';
import { describeIdentity } from '../../core/kube/object.js';
import { type EffectiveState, type ObjectReport, type Silence, worstState } from '../../core/model/reports.js';
import { formatTime } from '../../core/time.js';
import { listSome } from '../../core/words.js';
import type { ClusterSummary, Instance, WorkloadSummary } from '../../status/fold/fleet-summary.js';
import { ClusterDescriber, type LabelledCluster, type Notice } from '../cluster-groups.js';
import { CONDITIONS, type FleetStatus, type RowCondition, type StatusRow } from './fleet-status.js';
import { unjudgedKinds } from './unjudged.js';

type ClusterState = ClusterSummary & LabelledCluster;

export interface StatusInput extends Partial<Pick<FleetStatus, 'rollouts' | 'board' | 'rolledBack'>> {
  readonly now: number;
  readonly clusters: readonly ClusterState[];
  readonly workloads: readonly Pick<WorkloadSummary, 'name' | 'instances'>[];
  /** Limits the status to this workload, and the clusters that it is published for. */
  readonly only?: string;
}

const SILENCE_MESSAGES: Readonly<Record<Silence, string>> = {
  'no-report': 'there is no report',
  unreachable: 'the cluster could not be reached',
  stale: 'the report is older than two heartbeats',
  future: "the report is dated in the future; check the collector's clock",
};

export function makeStatus({
  now,
  only,
  rollouts = [],
  board = [],
  rolledBack = [],
  ...input
}: StatusInput): FleetStatus {
  const wanted = (workload: string): boolean => only === undefined || workload === only;
  const workloads = input.workloads.filter(({ name }) => wanted(name));
  const used = new Set(workloads.flatMap(({ instances }) => instances.map(({ cluster }) => cluster)));
  const clusters = input.clusters.filter(({ name }) => only === undefined || used.has(name));
  const reporting = clusters.filter(({ silence }) => silence === undefined);
  const describer = new ClusterDescriber(input.clusters);

  const rows = [
    ...silentRows(clusters, describer),
    ...(only === undefined ? sharedRows(reporting, describer) : []),
    ...workloads.flatMap(({ name, instances }) => workloadRows(name, instances, describer)),
  ].sort(worstFirst);
  const leftOver = reporting.map(({ name, report }): ClusterMessages => {
    const objects = (report?.leftOver ?? []).filter(({ workload }) => wanted(workload));
    const notes = objects.map((each) => `${describeIdentity(each)} is left over from ${each.workload}`);
    return [name, [...notes, ...unconfirmedIn(report, wanted)]];
  });
  return {
    now: formatTime(now),
    well:
      rows.every(({ condition }) => condition === 'well') &&
      rollouts.every((each) => each.well || !wanted(each.workload)),
    rows,
    notices: toNotices(leftOver, describer, Infinity),
    unjudged: unjudgedKinds(
      workloads.flatMap(({ instances }) => instances.flatMap(({ entry }) => entry?.objects ?? [])),
    ),
    rollouts: rollouts.filter(({ workload }) => wanted(workload)),
    board: board.filter(({ workload }) => wanted(workload)),
    rolledBack: rolledBack.filter(({ workload }) => wanted(workload)),
    clusters: clusters.map(({ name, labels }) => ({ name, labels })),
    workloads: workloads.map(({ name, instances }) => ({
      name,
      clusters: instances.map(({ entry, ...instance }) => ({ ...instance, since: entry?.since })),
    })),
  };
}

/** One line for all the workloads of a cluster that have the same doubt. */
function unconfirmedIn(report: ClusterState['report'], wanted: (workload: string) => boolean): string[] {
  const doubts = Object.entries(report?.workloads ?? {}).flatMap(([workload, { unconfirmed = [] }]) =>
    wanted(workload) ? unconfirmed.map((doubt) => ({ workload, doubt })) : [],
  );
  return splitBy(doubts, ({ doubt }) => doubt).map(
    (alike) => `${listSome(alike.map(({ workload }) => workload))}: ${alike[0].doubt}`,
  );
}

/** A silent cluster is one row, rather than one for each workload on it. */
function silentRows(clusters: readonly ClusterState[], describer: ClusterDescriber): StatusRow[] {
  return [...groupBy(clusters, ({ silence }) => silence)].flatMap(([silence, alike]) => {
    if (silence === undefined) return [];
    const byCluster = alike.map(({ name, report }): ClusterMessages => {
      const detail = silence === 'unreachable' && report?.message ? `: ${report.message}` : '';
      return [name, [SILENCE_MESSAGES[silence] + detail]];
    });
    return {
      condition: 'silent',
      clusters: describer.of(alike.map(({ name }) => name)),
      sync: 'Unknown',
      health: 'Unknown',
      observedAt: earliest(alike.map(({ report }) => report?.observedAt)),
      reasons: toNotices(byCluster, describer),
    };
  });
}

/** Namespaces and ServiceImports belong to no one workload. */
function sharedRows(clusters: readonly ClusterState[], describer: ClusterDescriber): StatusRow[] {
  const unwell = clusters.flatMap(({ name, report }) => {
    const { shared = [], observedAt } = report ?? {};
    return shared.length === 0 ? [] : { name, shared, observedAt, state: worstState(shared) };
  });
  return splitBy(unwell, ({ state }) => `${state.sync} ${state.health}`).map((alike) => {
    const [{ state }] = alike;
    const byCluster = alike.map(({ name, shared }): ClusterMessages => [name, shared.flatMap(problemsOf)]);
    return {
      condition: conditionOf({ ...state, well: false }),
      workload: '_shared',
      clusters: describer.of(alike.map(({ name }) => name)),
      ...state,
      observedAt: earliest(alike.map(({ observedAt }) => observedAt)),
      reasons: toNotices(byCluster, describer),
    };
  });
}

function workloadRows(workload: string, instances: readonly Instance[], describer: ClusterDescriber): StatusRow[] {
  const running = new Set(instances.map(({ cluster }) => cluster));
  const reporting = instances.filter(({ doubt }) => doubt === undefined || doubt === 'outdated');
  return splitBy(reporting, ({ sync, health, well }) => `${sync} ${health} ${well}`).map((alike) => {
    const [first] = alike;
    const names = alike.map(({ cluster }) => cluster);
    const byCluster = alike.map((instance): ClusterMessages => [instance.cluster, reasonsOf(instance)]);
    return {
      condition: conditionOf(first),
      workload,
      clusters: first.well && names.length < instances.length ? describer.rest(names) : describer.of(names, running),
      sync: first.sync,
      health: first.health,
      since: earliest(alike.map(({ entry }) => entry?.since)),
      observedAt: earliest(alike.map(({ observedAt }) => observedAt)),
      reasons: toNotices(byCluster, describer),
    };
  });
}

function conditionOf({ sync, health, well }: Pick<EffectiveState, 'sync' | 'health' | 'well'>): RowCondition {
  if (well) return 'well';
  if (health === 'Degraded') return 'degraded';
  if (sync === 'Drifted' || sync === 'Missing' || sync === 'Foreign') return 'astray';
  return sync === 'Behind' || (sync === 'Current' && health !== 'Unknown') ? 'progressing' : 'unknown';
}

function reasonsOf({ entry, well }: Instance): string[] {
  if (entry === undefined) return ['the last report is from before this revision was published'];
  return well ? [] : entry.objects.flatMap(problemsOf);
}

function problemsOf(object: ObjectReport): string[] {
  const { sync, health, message, fields = [] } = object;
  if (object.witness && message) return [message];
  const name = describeIdentity(object);
  const detail = message ? `: ${message}` : '';
  const ofSync = {
    Current: [],
    Behind: [`${name} is not yet the published one`],
    Drifted: [`${name} was changed on the cluster${fields.length > 0 ? `: ${listSome(fields)}` : ''}`],
    Missing: [`${name} is missing`],
    Foreign: [`${name} exists, and is not Fanfold's`],
    Unknown: [`${name} could not be read${detail}`],
  }[sync];
  const isExplained = health === 'Healthy' || (health === 'Unknown' && sync !== 'Current');
  return isExplained
    ? ofSync
    : [`${name} is ${health === 'Unknown' ? 'of unknown health' : health}${detail}`, ...ofSync];
}

type ClusterMessages = readonly [cluster: string, messages: readonly string[]];

/** Each distinct message, the most common first. One that applies to fewer than `all` clusters lists them. */
function toNotices(
  byCluster: readonly ClusterMessages[],
  describer: ClusterDescriber,
  all = byCluster.length,
): Notice[] {
  const where = new Map<string, Set<string>>();
  for (const [cluster, messages] of byCluster) {
    for (const message of messages) getOrCreate(where, message, () => new Set()).add(cluster);
  }
  return [...where]
    .sort(([, a], [, b]) => b.size - a.size)
    .map(([message, names]) => describer.notice(message, [...names], all));
}

function earliest(times: readonly (string | undefined)[]): string | undefined {
  return times.filter((time) => time !== undefined).sort((a, b) => Date.parse(a) - Date.parse(b))[0];
}

function worstFirst(a: StatusRow, b: StatusRow): number {
  return (
    CONDITIONS.indexOf(a.condition) - CONDITIONS.indexOf(b.condition) ||
    compareText(a.workload ?? '', b.workload ?? '') ||
    b.clusters.names.length - a.clusters.names.length
  );
}
