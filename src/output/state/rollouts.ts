import { mapValues, sortBy, splitBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { filterFields, isList, isObject, type JsonObject, type StringMap } from '../../core/json.js';
import { DAYS } from '../../core/model/kinds/hold.js';
import { waveCheck } from '../../core/model/kinds/rollout-policy.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import type { Version } from '../revision.js';
import { type Release, releaseShape, storedName, versionsShape } from './releases.js';
import { fromFormatOne } from './rollouts-v1.js';
import { isNamed, type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/rollouts/<workload>.yaml` records a workload's releases, and how far each has come.

/** By workload, in name order. */
export type Rollouts = ReadonlyMap<string, Rollout>;

/** It holds all that a gate needs, so that `status` and `collect` do not have to render. */
export interface Rollout {
  readonly workload: string;
  /** False for a workload that only has a handover. It then has no waves and no releases. */
  readonly isTracked: boolean;
  /** The RolloutPolicy. Missing for a workload that only a Hold selects, which has one wave. */
  readonly policy?: string;
  readonly overlap?: boolean;
  readonly onFailure?: 'rollback';
  /** The workload's, so that policies can still select it once it has left the source. */
  readonly labels?: StringMap;
  /** Only those that have clusters. */
  readonly waves: readonly Wave[];
  readonly removals: readonly RemovalWave[];
  readonly holds: readonly HoldTerms[];
  readonly handovers: readonly Handover[];
  /** Newest first. The first is the one that the source asks for. */
  readonly releases: readonly Release[];
  /** The ids of rejected releases that are no longer tracked. */
  readonly rejected: readonly string[];
  /** The stored file with the attributes of the newest release's clusters. */
  readonly clusters?: string;
  readonly runs: ReadonlyMap<string, Run>;
  /** The version in each cluster's files, including clusters that the workload is leaving. */
  readonly published: ReadonlyMap<string, Version>;
  /** The version that the source asks for, on each cluster whose files differ from that. */
  readonly waiting: ReadonlyMap<string, Version>;
  /** The clusters whose Namespaces have changed, which a report has yet to confirm. */
  readonly newNamespaces: ReadonlySet<string>;
}

/** Durations are in milliseconds. */
type Timed<T> = Omit<T, 'soak' | 'deadline' | 'manual' | 'maxUnknown'> & {
  readonly soak: number;
  readonly deadline?: number;
  readonly manual: boolean;
  readonly maxUnknown: number;
};

export type Wave = Timed<TypeOf<typeof wave>>;
export type RemovalWave = Timed<TypeOf<typeof removalWave>>;
export type HoldTerms = TypeOf<typeof hold>;
export type Handover = TypeOf<typeof handover>;
export type Run = Omit<TypeOf<typeof run>, 'clusters'>;

const [text, names] = [shape.string(''), shape.strings('')];
const [time, duration] = [shape.string('', { format: 'timestamp' }), shape.string('', { format: 'duration' })];
const terms = {
  name: text,
  soak: duration,
  deadline: duration,
  manual: shape.boolean(''),
  maxUnknown: shape.integer(''),
};
const wave = shape.stored(
  {
    ...terms,
    clusters: names,
    checks: shape.list('', waveCheck),
    release: shape.string('The one that it was last opened for. Missing while it waits for a first install.'),
    barred: shape.integer('After a rollback, it takes only a release with a higher number than this.'),
    done: shape.boolean('Its release came back by a rollback or a revert, and need not prove itself here again.'),
    // These two are for the deadline.
    since: time,
    arrived: shape.boolean('Its release has been seen Current and Healthy on all its clusters.'),
    behindSince: time,
  },
  ['name', 'clusters'],
);
const removalWave = shape.stored(
  {
    ...terms,
    clusters: shape.strings('Those that the source no longer places the workload on.'),
    due: shape.strings('Those of them that the wave was opened for. One that still has its files is under a Hold.'),
    // When promote first saw that the workload had gone from all of those.
    since: time,
  },
  ['name', 'clusters'],
);
const window = shape.stored({ days: shape.list('', shape.enum('', DAYS)), from: text, to: text, timeZone: text }, [
  'from',
  'to',
  'timeZone',
]);
// A Hold has one entry for each set of clusters whose windows are the same.
const hold = shape.stored(
  { name: text, reason: text, from: time, until: time, except: shape.list('', window), clusters: names },
  ['name', 'reason', 'clusters'],
);
const handover = shape.stored(
  {
    policy: shape.string('The PlacementPolicy that moved the workload.'),
    from: names,
    to: names,
    short: shape.strings('The destinations that still lack replicas or objects that are handed over.'),
    evacuated: shape.strings('The departing clusters that a taint empties, so that no Hold keeps the workload there.'),
    neededBy: shape.strings('The workloads that depend on this one, and are leaving one of the same clusters.'),
  },
  ['policy', 'from', 'to'],
);
const run = shape.stored(
  {
    history: shape.strings('The release that these clusters run, then those that they ran before.', { minItems: 1 }),
    unchanged: shape.boolean('The release changed nothing on them.'),
    clusters: names,
  },
  ['history', 'clusters'],
);
const stored = shape.stored(
  {
    policy: text,
    overlap: shape.boolean(''),
    onFailure: shape.enum('', ['rollback']),
    labels: shape.stringMap(''),
    waves: shape.list('', wave),
    removals: shape.list('', removalWave),
    holds: shape.list('', hold),
    handovers: shape.list('', handover),
    releases: shape.list('', releaseShape),
    rejected: names,
    clusters: storedName,
    runs: shape.list('', run),
    published: versionsShape,
    waiting: versionsShape,
    newNamespaces: names,
    // Only in format 1: the version that each cluster had before the rollout began.
    agreed: versionsShape,
  },
  ['published'],
);

export const ROLLOUT = stateKind('Rollout', 'rollouts', stored, (value, name) => {
  const {
    waves = [],
    published,
    waiting = {},
    agreed,
    newNamespaces = [],
    handovers = [],
    releases,
    runs = [],
  } = value;
  const mentioned = [
    Object.keys({ ...agreed }),
    newNamespaces,
    ...[...waves, ...runs].map(({ clusters }) => clusters),
    ...handovers.flatMap(({ from, to, short = [] }) => [from, to, short]),
  ].flat();
  const ids = [...waves.flatMap(({ release }) => release ?? []), ...runs.flatMap(({ history }) => history)];
  const running = new Set(runs.flatMap(({ clusters }) => clusters));
  return (
    isNamed(value, name) &&
    mentioned.every((cluster) => Object.hasOwn(published, cluster) || (releases && Object.hasOwn(waiting, cluster))) &&
    ids.every((id) => releases?.some((release) => release.id === id)) &&
    (releases === undefined || Object.keys(published).every((cluster) => running.has(cluster)))
  );
});

/** State that is lost or damaged is an error, because starting again would forget what waits and what is safe. */
export function readRollouts(output: Output, diagnostics: Diagnostics): Rollouts {
  return mapValues(output.state(ROLLOUT, diagnostics, output.rollouts), (value, workload) => {
    const { policy, overlap, onFailure, labels, clusters, releases, runs = [] } = value;
    const rollout: Rollout = {
      ...{ workload, policy, overlap, onFailure, labels, clusters },
      isTracked: releases !== undefined || policy !== undefined,
      waves: (value.waves ?? []).map(readTerms),
      removals: (value.removals ?? []).map(readTerms),
      holds: value.holds ?? [],
      handovers: value.handovers ?? [],
      releases: releases ?? [],
      rejected: value.rejected ?? [],
      runs: new Map(runs.flatMap(({ clusters, ...each }) => clusters.map((cluster) => [cluster, each]))),
      published: new Map(Object.entries(value.published)),
      waiting: new Map(Object.entries(value.waiting ?? {})),
      newNamespaces: new Set(value.newNamespaces),
    };
    return rollout.isTracked && !releases ? { ...rollout, ...fromFormatOne(rollout, value.agreed ?? {}) } : rollout;
  });
}

function readTerms<T extends Omit<TypeOf<typeof removalWave>, 'due'>>(written: T): Timed<T> {
  const { soak = '0', deadline, manual = false, maxUnknown = 0, ...rest } = written;
  const limit = deadline === undefined ? undefined : parseDuration(deadline);
  return { ...rest, soak: parseDuration(soak) ?? 0, deadline: limit, manual, maxUnknown };
}

export function rolloutFile(rollout: Rollout): StateFile {
  const { workload, isTracked, published, waiting, newNamespaces, releases, ...rest } = rollout;
  const writeTerms = (each: Wave | RemovalWave): JsonObject =>
    withoutEmpty({
      ...each,
      soak: each.soak && formatDuration(each.soak),
      deadline: each.deadline && formatDuration(each.deadline),
    });
  const alike = splitBy(
    sortBy(rollout.runs, ([cluster]) => cluster),
    ([, { history, unchanged }]) => `${history.join()} ${unchanged === true}`,
  );
  return stateFile(ROLLOUT, workload, {
    ...withoutEmpty({
      ...rest,
      waves: rollout.waves.map(writeTerms),
      removals: rollout.removals.map(writeTerms),
      runs: alike.map((group) => withoutEmpty({ ...group[0][1], clusters: group.map(([cluster]) => cluster) })),
      waiting: Object.fromEntries(waiting),
      newNamespaces: [...newNamespaces].sort(),
    }),
    metadata: { name: workload },
    published: Object.fromEntries(published),
    ...(isTracked && { releases: releases.map(withoutEmpty) }),
  });
}

function withoutEmpty(fields: JsonObject): JsonObject {
  return filterFields(fields, (_key, value) => (isList(value) || isObject(value) ? Object.keys(value).length : value));
}

/** The soak of a workload on a cluster, in milliseconds. */
export function soaksIn(rollouts: Rollouts): (workload: string, cluster: string) => number | undefined {
  const soaksOf = ({ waves }: Rollout): Map<string, number> =>
    new Map(waves.flatMap(({ clusters, soak }) => (soak > 0 ? clusters.map((name) => [name, soak] as const) : [])));
  const soaks = mapValues(rollouts, soaksOf);
  return (workload, cluster) => soaks.get(workload)?.get(cluster);
}
