import { compareText, getOrCreate, groupBy } from '../../core/collections.js';
import { describeName } from '../../core/model/object-names.js';
import {
  type ClusterReport,
  type EffectiveState,
  HEALTH_STATES,
  type ObjectReport,
  type Silence,
  SYNC_STATES,
  worst,
} from '../../core/model/reports.js';
import { listSome } from '../../core/words.js';
import { ClusterSets, type LabelledCluster, type Notice } from '../cluster-sets.js';
import { CONDITIONS, type Condition, type FleetStatus, type RolloutProgress, type StatusRow } from './fleet-status.js';

interface ClusterNews extends LabelledCluster {
  readonly report?: ClusterReport;
  readonly silence?: Silence;
}

interface Cell extends EffectiveState {
  readonly cluster: string;
  readonly revision: string;
  readonly observedAt?: string;
}

export interface StatusInput {
  readonly now: number;
  readonly clusters: readonly ClusterNews[];
  readonly workloads: readonly { readonly name: string; readonly cells: readonly Cell[] }[];
  /** Limits the status to this workload, and the clusters that it is published for. */
  readonly only?: string;
  readonly rollouts?: readonly RolloutProgress[];
}

const SILENCES: Readonly<Record<Silence, string>> = {
  'no-report': 'there is no report',
  unreachable: 'the cluster could not be reached',
  stale: 'the report is older than two heartbeats',
  future: "the report is dated in the future; check the collector's clock",
};

export function makeStatus({ now, only, rollouts = [], ...input }: StatusInput): FleetStatus {
  const wanted = (workload: string): boolean => only === undefined || workload === only;
  const workloads = input.workloads.filter(({ name }) => wanted(name));
  const used = new Set(workloads.flatMap(({ cells }) => cells.map(({ cluster }) => cluster)));
  const clusters = input.clusters.filter(({ name }) => only === undefined || used.has(name));
  const heard = clusters.filter(({ silence }) => silence === undefined);
  const sets = new ClusterSets(input.clusters);

  const rows = [
    ...silentRows(clusters, sets),
    ...(only === undefined ? sharedRows(heard, sets) : []),
    ...workloads.flatMap(({ name, cells }) => workloadRows(name, cells, sets)),
  ].sort(worstFirst);
  const leftOver = heard.map(({ name, report }): Said => {
    const objects = (report?.leftOver ?? []).filter(({ workload }) => wanted(workload));
    return [name, objects.map((each) => `${describeName(each)} is left over from ${each.workload}`)];
  });
  return {
    now: new Date(now).toISOString().replace(/\.\d+/, ''),
    well: rows.every(({ condition }) => condition === 'well'),
    rows,
    notices: gather(leftOver, sets, Infinity),
    rollouts: rollouts.filter(({ workload }) => wanted(workload)),
    clusters: clusters.map(({ name, labels }) => ({ name, labels })),
    workloads: workloads.map(({ name, cells }) => ({
      name,
      clusters: cells.map(({ entry, ...cell }) => ({ ...cell, since: entry?.since })),
    })),
  };
}

/** A silent cluster is one row, rather than one for each workload on it. */
function silentRows(clusters: readonly ClusterNews[], sets: ClusterSets): StatusRow[] {
  return [...groupBy(clusters, ({ silence }) => silence)].flatMap(([silence, alike]) => {
    if (silence === undefined) return [];
    const said = alike.map(({ name, report }): Said => {
      const detail = silence === 'unreachable' && report?.message ? `: ${report.message}` : '';
      return [name, [SILENCES[silence] + detail]];
    });
    return {
      condition: 'silent',
      clusters: sets.of(alike.map(({ name }) => name)),
      sync: 'Unknown',
      health: 'Unknown',
      observedAt: earliest(alike.map(({ report }) => report?.observedAt)),
      reasons: gather(said, sets),
    };
  });
}

/** Namespaces and ServiceImports belong to no one workload. */
function sharedRows(clusters: readonly ClusterNews[], sets: ClusterSets): StatusRow[] {
  const unwell = clusters.flatMap(({ name, report }) => {
    const { shared = [], observedAt } = report ?? {};
    const [syncs, healths] = [shared.map(({ sync }) => sync), shared.map(({ health }) => health)];
    const state = { sync: worst(SYNC_STATES, syncs), health: worst(HEALTH_STATES, healths), well: false };
    return shared.length === 0 ? [] : { name, shared, observedAt, state };
  });
  return [...groupBy(unwell, ({ state }) => `${state.sync} ${state.health}`).values()].flatMap((alike) => {
    const state = alike[0]?.state;
    if (state === undefined) return [];
    const said = alike.map(({ name, shared }): Said => [name, shared.flatMap(complaints)]);
    return {
      condition: conditionOf(state),
      workload: '_shared',
      clusters: sets.of(alike.map(({ name }) => name)),
      sync: state.sync,
      health: state.health,
      observedAt: earliest(alike.map(({ observedAt }) => observedAt)),
      reasons: gather(said, sets),
    };
  });
}

function workloadRows(workload: string, cells: readonly Cell[], sets: ClusterSets): StatusRow[] {
  const running = new Set(cells.map(({ cluster }) => cluster));
  const heard = cells.filter(({ doubt }) => doubt === undefined || doubt === 'outdated');
  return [...groupBy(heard, ({ sync, health, well }) => `${sync} ${health} ${well}`).values()].flatMap((alike) => {
    const [first] = alike;
    if (first === undefined) return [];
    const names = alike.map(({ cluster }) => cluster);
    const said = alike.map((cell): Said => [cell.cluster, reasonsOf(cell)]);
    return {
      condition: conditionOf(first),
      workload,
      clusters: first.well && names.length < cells.length ? sets.rest(names) : sets.of(names, running),
      sync: first.sync,
      health: first.health,
      since: earliest(alike.map(({ entry }) => entry?.since)),
      observedAt: earliest(alike.map(({ observedAt }) => observedAt)),
      reasons: gather(said, sets),
    };
  });
}

function conditionOf({ sync, health, well }: Pick<EffectiveState, 'sync' | 'health' | 'well'>): Condition {
  if (well) return 'well';
  if (health === 'Degraded') return 'degraded';
  if (sync === 'Drifted' || sync === 'Missing' || sync === 'Foreign') return 'astray';
  return sync === 'Behind' || (sync === 'Current' && health !== 'Unknown') ? 'progressing' : 'unknown';
}

function reasonsOf({ entry, well }: Cell): string[] {
  if (entry === undefined) return ['the last report is from before this revision was published'];
  return well ? [] : entry.objects.flatMap(complaints);
}

function complaints(object: ObjectReport): string[] {
  const { sync, health, message, fields = [] } = object;
  const name = describeName(object);
  const detail = message ? `: ${message}` : '';
  const ofSync = {
    Current: [],
    Behind: [`${name} is not yet the published one`],
    Drifted: [`${name} was changed on the cluster${fields.length > 0 ? `: ${listSome(fields)}` : ''}`],
    Missing: [`${name} is missing`],
    Foreign: [`${name} exists, and is not Fanfold's`],
    Unknown: [`${name} could not be read${detail}`],
  }[sync];
  const isTold = health === 'Healthy' || (health === 'Unknown' && sync !== 'Current');
  return isTold ? ofSync : [`${name} is ${health === 'Unknown' ? 'of unknown health' : health}${detail}`, ...ofSync];
}

/** What there is to say of one cluster. */
type Said = readonly [cluster: string, messages: readonly string[]];

/** Each message once, the commonest first, with its clusters when they are fewer than `all`. */
function gather(said: readonly Said[], sets: ClusterSets, all = said.length): Notice[] {
  const where = new Map<string, Set<string>>();
  for (const [cluster, messages] of said) {
    for (const message of messages) getOrCreate(where, message, () => new Set()).add(cluster);
  }
  return [...where]
    .sort(([, a], [, b]) => b.size - a.size)
    .map(([message, names]) => (names.size < all ? { message, clusters: sets.of(names) } : { message }));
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
