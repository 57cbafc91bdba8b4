import { shortHash } from '../hash.js';
import { canonicalJson, type JsonObject, own } from '../json.js';
import type { ObjectName } from '../kube/object.js';
import { shape, type TypeOf } from '../shape.js';
import { capacityFields } from './kinds/cluster.js';
import { API_VERSION } from './kinds/kind.js';
import type { CheckSpec } from './kinds/rollout-policy.js';

/** Each from best to worst. Degraded is worse than Unknown, so that a summary never hides a known fault. */
export const SYNC_STATES = ['Current', 'Behind', 'Drifted', 'Missing', 'Foreign', 'Unknown'] as const;
export const HEALTH_STATES = ['Healthy', 'Suspended', 'Progressing', 'Unknown', 'Degraded'] as const;

export type Sync = (typeof SYNC_STATES)[number];
export type Health = (typeof HEALTH_STATES)[number];

/** The folders of the status folder. */
export const REPORTS_FOLDER = 'clusters';
export const WORKLOADS_FOLDER = 'workloads';

/** How far ahead of ours a collector's clock may run, in milliseconds. */
export const CLOCK_SKEW = 5 * 60 * 1000;

const text = shape.string('');
const time = shape.string('', { format: 'timestamp' });
const states = { sync: shape.enum('', SYNC_STATES), health: shape.enum('', HEALTH_STATES) };

export const objectName = { group: text, kind: text, namespace: text, name: text };

const objectReport = shape.stored(
  {
    ...objectName,
    ...states,
    message: text,
    fields: shape.strings('The paths that drifted; never their values.'),
    status: shape.open(''),
    suggestedHealth: shape.open(
      "The `health` of a WorkloadDefinition to start from, for a status that can't be judged.",
    ),
    witness: shape.boolean("`message` is the sync tool's word on the whole unit, and stands by itself."),
  },
  ['kind', 'name', 'sync', 'health'],
);

const leftOver = shape.stored({ ...objectName, workload: text }, ['kind', 'name', 'workload']);

const run = shape.stored(
  {
    ...objectName,
    outcome: shape.enum('`open` is absent or still running.', ['failed', 'succeeded', 'open']),
    of: shape.string("What was run: a hook's revision, or another object's digest."),
    id: shape.string('Tells this run from a later one.'),
    stopsSync: shape.boolean('The rest of the workload is applied only once this has succeeded.'),
    message: text,
  },
  ['kind', 'name', 'outcome', 'of'],
);

const checkResult = shape.stored(
  {
    name: text,
    definition: shape.string('What `checkId` gives, so that the result of a check says nothing once that is edited.'),
    outcome: shape.enum('`unknown` is an empty, non-finite or failed answer.', ['passed', 'failed', 'unknown']),
    message: shape.string('Why it did not pass.'),
    since: time,
  },
  ['name', 'outcome', 'since'],
);

const revisionState = {
  revision: shape.string('The published one that the cluster was compared with. It runs only if `sync` is Current.'),
  ...states,
  suspendedAsRendered: shape.json('True when `health` is Suspended and the manifests ask for every suspension.'),
  since: time,
  checks: shape.list("The results of the wave's checks.", checkResult),
};
const REVISION_STATE = ['revision', 'sync', 'health', 'since'] as const;

const workloadReport = shape.stored(
  {
    ...revisionState,
    unconfirmed: shape.strings('What the collector had no way to see. It holds no wave.'),
    objects: shape.list('Those that are out of sync or unhealthy, or whose status a policy asks for.', objectReport),
    runs: shape.list('The Jobs, hooks and CronJobs that failed, and have not been seen to succeed since.', run),
    // The rest is kept only for a workload whose releases are tracked.
    firstSeen: shape.string('When this revision was first reported on, if before `since`.', { format: 'timestamp' }),
    wasWell: shape.boolean('True when this revision is not well now, but has been.'),
    // The last that was seen of the revision before, and when.
    previous: shape.stored({ ...revisionState, until: time }, [...REVISION_STATE, 'until']),
  },
  REVISION_STATE,
);

/** What the cluster says of itself. A fact that could not be read keeps its last known value. */
const facts = shape.stored({
  kubernetesVersion: shape.string('Major and minor, such as `1.34`.'),
  apis: shape.strings('Served beyond the built-in ones, as `group/version`.'),
  kinds: shape.map('The kinds in each of those APIs, where they could be read.', shape.strings('')),
  labels: shape.stringMap('The well-known node labels for region, zone and architecture, where all nodes agree.'),
  capabilities: shape.strings('`gpu`, when a node has one.'),
  // What the nodes that take pods can allocate.
  capacity: shape.stored(capacityFields),
});

/** A report as it is stored. Users' scripts write reports too, so most fields are optional. */
export const reportShape = shape.stored(
  {
    apiVersion: shape.enum('', [API_VERSION]),
    kind: shape.enum('', ['ClusterReport']),
    observedAt: time,
    from: shape.string('`argocd`, if it was made from Applications and not from the cluster.'),
    reachable: shape.boolean(''),
    message: shape.string('Why it could not be reached.'),
    facts,
    workloads: shape.map('', workloadReport),
    // The published Namespaces that the cluster was compared with, which no workload's revision covers.
    namespaces: shape.stored({ revision: text, since: time }, ['revision', 'since']),
    shared: shape.list('Out of sync or unhealthy Namespaces and ServiceImports, which no workload owns.', objectReport),
    leftOver: shape.list('Objects that carry our label and are no longer rendered.', leftOver),
    kinds: shape.strings('Those that held our objects, such as `apps/v1/Deployment`: where to look for left-overs.'),
  },
  ['apiVersion', 'kind', 'observedAt', 'reachable'],
);

export type ObjectReport = TypeOf<typeof objectReport>;
export type Run = TypeOf<typeof run>;
export type CheckResult = TypeOf<typeof checkResult>;
export type LeftOver = TypeOf<typeof leftOver>;
export type Facts = TypeOf<typeof facts>;
export type WorkloadReport = TypeOf<typeof workloadReport> & { readonly objects: readonly ObjectReport[] };

/** A report with its defaults filled in. */
export type ClusterReport = Omit<TypeOf<typeof reportShape>, 'workloads'> & {
  readonly metadata: { readonly name: string };
  readonly facts: Facts;
  readonly workloads: Readonly<Record<string, WorkloadReport>>;
};

/** Derived from the reports. It has no timestamp, so that a heartbeat alone does not change it. */
export type WorkloadStatus = {
  readonly apiVersion: typeof API_VERSION;
  readonly kind: 'WorkloadStatus';
  readonly metadata: { readonly name: string };
  /** How many clusters it is published for. Each is counted once in `sync` and once in `health`. */
  readonly clusters: number;
  readonly sync: Readonly<Partial<Record<Sync, number>>>;
  readonly health: Readonly<Partial<Record<Health, number>>>;
  /** The clusters whose report is missing, stale, dated in the future, or says unreachable. */
  readonly silent: readonly string[];
  /** The objects whose status a policy asks for, named as in their source. */
  readonly objects: readonly ObjectStatus[];
};

export type ObjectStatus = ObjectName & {
  readonly singleton?: Singleton;
  readonly summary?: Summary;
  readonly collectors?: readonly CollectorResult[];
};

export type Singleton = {
  readonly outcome: 'Reported' | 'NoCluster' | 'SeveralClusters' | 'NotRunning' | 'NoStatus';
  /** Why there is no status, or why it is not in the source. */
  readonly message?: string;
  readonly cluster?: string;
  readonly status?: JsonObject;
  /** The source file that holds a copy of `status`, from the fleet's root. */
  readonly file?: string;
  /** A status that a person had written there. It is put back when ours is removed. */
  readonly replaced?: string;
};

/** One status for several clusters: the worst of each field. */
export type Summary = {
  readonly clusters: number;
  /** How many of them recently reported running the rendered object. The others count as having nothing ready. */
  readonly reporting: number;
  readonly health: Health;
  readonly status: JsonObject;
};

export type CollectorResult = {
  readonly name: string;
  readonly rows: readonly JsonObject[];
  /** How many rows `limit` cut. */
  readonly omitted?: number;
  readonly errors?: readonly CollectorError[];
};

export type CollectorError = {
  /** Missing for the filter, and for a fault of the whole collector. */
  readonly column?: string;
  readonly message: string;
  /** How many clusters' rows failed, and the first of those clusters. */
  readonly clusters?: number;
  readonly cluster?: string;
};

/** Why a cluster's report as a whole cannot be trusted. */
export type Silence = 'no-report' | 'unreachable' | 'stale' | 'future';

/** The time at which reports are read, and the fleet's heartbeat; both in milliseconds. */
export interface Freshness {
  readonly now: number;
  readonly heartbeat: number;
}

export interface EffectiveState {
  readonly sync: Sync;
  readonly health: Health;
  /** Why the state is not known. `outdated`: the report is fresh, but is about another revision. */
  readonly doubt?: Silence | 'outdated';
  /** The report's entry, present exactly when there is no doubt. */
  readonly entry?: WorkloadReport;
  /** Current, and Healthy or suspended as its manifests ask. */
  readonly well: boolean;
}

export function silenceOf(report: ClusterReport | undefined, { now, heartbeat }: Freshness): Silence | undefined {
  if (report === undefined) return 'no-report';
  const age = now - Date.parse(report.observedAt);
  if (age < -CLOCK_SKEW) return 'future';
  if (age > 2 * heartbeat) return 'stale';
  return report.reachable ? undefined : 'unreachable';
}

/** The state of a workload's published `revision` on one cluster, given the age and revision of its report. */
export function effectiveState(
  report: ClusterReport | undefined,
  { workload, revision }: { readonly workload: string; readonly revision: string },
  freshness: Freshness,
): EffectiveState {
  const silence = silenceOf(report, freshness);
  if (silence !== undefined) return { sync: 'Unknown', health: 'Unknown', doubt: silence, well: false };
  const entry = own(report?.workloads, workload);
  if (entry?.revision !== revision) {
    return { sync: entry ? 'Behind' : 'Unknown', health: 'Unknown', doubt: 'outdated', well: false };
  }
  return { sync: entry.sync, health: entry.health, entry, well: isWell(entry) };
}

export function checkId(check: CheckSpec): string {
  return shortHash(canonicalJson(check));
}

/** A published Namespace that the cluster lacks, has in an earlier version, or cannot be seen to have. */
export function findLateNamespace({ shared = [] }: ClusterReport): ObjectReport | undefined {
  return shared.find(({ kind, sync }) => kind === 'Namespace' && ['Behind', 'Missing', 'Unknown'].includes(sync));
}

export function isWell({
  sync,
  health,
  suspendedAsRendered,
}: Pick<WorkloadReport, 'sync' | 'health' | 'suspendedAsRendered'>): boolean {
  return sync === 'Current' && (health === 'Healthy' || (health === 'Suspended' && suspendedAsRendered === true));
}

/** The last of `order` among `states`, or its first when there are none. */
export function worst<S extends string>(order: readonly [S, ...S[]], states: readonly S[]): S {
  return order.findLast((state) => states.includes(state)) ?? order[0];
}

export function worstState(objects: readonly ObjectReport[]): { sync: Sync; health: Health } {
  const [syncs, healths] = [objects.map(({ sync }) => sync), objects.map(({ health }) => health)];
  return { sync: worst(SYNC_STATES, syncs), health: worst(HEALTH_STATES, healths) };
}
