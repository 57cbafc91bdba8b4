import { unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { compact, isList, isObject, type Json, type JsonObject, stringAt } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { isVersion, type Version } from '../../deliver/rollouts/versions.js';
import { STATE_FOLDER } from '../layout.js';
import { type Output, stateText } from '../output.js';

const TOPIC = 'rollouts';

/** By workload, in name order. */
export type Rollouts = ReadonlyMap<string, Rollout>;

/**
 * Where the updates of one workload stand. It holds all that a gate needs, so that `status` and `collect` need not
 * render. No opening is recorded: a wave is open when its clusters have what is wanted, and any later change waits.
 */
export interface Rollout {
  readonly workload: string;
  /** Missing when only a handover policy has a say. */
  readonly policy?: string;
  /** None is empty. */
  readonly waves: readonly Wave[];
  /** What each cluster's files hold, those of a departing one included. */
  readonly published: ReadonlyMap<string, Version>;
  /** The clusters that wait for their wave, with what is wanted for each. */
  readonly waiting: ReadonlyMap<string, Version>;
  /** While any waits: what each cluster had when none did. */
  readonly agreed: ReadonlyMap<string, Version>;
  /** While any waits: the clusters that have been given other Namespaces since none did. */
  readonly newNamespaces: ReadonlySet<string>;
  readonly handovers: readonly Handover[];
}

export interface Wave {
  readonly name: string;
  readonly clusters: readonly string[];
  /** In milliseconds. */
  readonly soak: number;
  readonly manual: boolean;
  readonly maxUnknown: number;
}

export type Handover = {
  /** The PlacementPolicy that moved the workload. */
  readonly policy: string;
  readonly from: readonly string[];
  readonly to: readonly string[];
  /** The destinations that a wave still keeps from their replicas or objects. */
  readonly short?: readonly string[];
  /** The workloads that depend on this one, and are leaving one of the same clusters. */
  readonly neededBy?: readonly string[];
};

type Versions = Readonly<Record<string, Version>>;
type StoredWave = Pick<Wave, 'name' | 'clusters'> & { soak?: string; manual?: boolean; maxUnknown?: number };
type Stored = {
  readonly policy?: string;
  readonly waves?: readonly StoredWave[];
  readonly published?: Versions;
  readonly waiting?: Versions;
  readonly agreed?: Versions;
  readonly newNamespaces?: readonly string[];
  readonly handovers?: readonly Handover[];
};

/** State that is lost or damaged is an error, because a fresh start would forget what waits and what is safe. */
export function readRollouts(output: Output, diagnostics: Diagnostics): Rollouts {
  const rollouts = new Map<string, Rollout>();
  for (const workload of unique([...output.rollouts, ...output.stateNames(TOPIC)]).sort()) {
    const path = rolloutPath(workload);
    if (output.tree.read(path) === undefined) output.reportDamage(path, 'is missing', diagnostics);
    const stored = output.state(path, (value) => isStored(value, workload), diagnostics);
    if (stored) rollouts.set(workload, rolloutOf(workload, stored));
  }
  return rollouts;
}

/** The text of each rollout's state, by its path from the rendered folder. */
export function rolloutFiles(rollouts: Rollouts): Map<string, string> {
  return new Map([...rollouts].map(([workload, rollout]) => [rolloutPath(workload), stateText(documentOf(rollout))]));
}

/** The soak of a workload on a cluster, in milliseconds. */
export function soaksIn(rollouts: Rollouts): (workload: string, cluster: string) => number | undefined {
  const soaksOf = ({ waves }: Rollout): Map<string, number> =>
    new Map(waves.flatMap(({ clusters, soak }) => (soak > 0 ? clusters.map((name) => [name, soak] as const) : [])));
  const soaks = new Map([...rollouts].map(([workload, rollout]) => [workload, soaksOf(rollout)]));
  return (workload, cluster) => soaks.get(workload)?.get(cluster);
}

export function rolloutPath(workload: string): string {
  return `${STATE_FOLDER}/${TOPIC}/${workload}.yaml`;
}

function documentOf(rollout: Rollout): JsonObject {
  const { workload, policy, waves, published, waiting, agreed, newNamespaces, handovers } = rollout;
  const some = <T>(list: readonly T[]): readonly T[] | undefined => (list.length > 0 ? list : undefined);
  const versions = (map: Rollout['published']): Versions | undefined =>
    map.size > 0 ? Object.fromEntries(map) : undefined;
  const storedWaves = waves.map(({ name, clusters, soak, manual, maxUnknown }) => ({
    name,
    clusters,
    ...(soak > 0 && { soak: formatDuration(soak) }),
    ...(manual && { manual }),
    ...(maxUnknown > 0 && { maxUnknown }),
  }));
  return compact({
    apiVersion: API_VERSION,
    kind: 'Rollout',
    metadata: { name: workload },
    policy,
    waves: some(storedWaves),
    published: Object.fromEntries(published),
    waiting: versions(waiting),
    agreed: versions(agreed),
    newNamespaces: some([...newNamespaces]),
    handovers: some(handovers),
  });
}

function rolloutOf(workload: string, { policy, waves = [], handovers = [], ...stored }: Stored): Rollout {
  const versions = (map: Versions = {}): Map<string, Version> => new Map(Object.entries(map));
  return {
    workload,
    policy,
    waves: waves.map(({ name, clusters, soak = '0', manual = false, maxUnknown = 0 }) => ({
      name,
      clusters,
      soak: parseDuration(soak) ?? 0,
      manual,
      maxUnknown,
    })),
    published: versions(stored.published),
    waiting: versions(stored.waiting),
    agreed: versions(stored.agreed),
    newNamespaces: new Set(stored.newNamespaces),
    handovers,
  };
}

function isStored(value: JsonObject, workload: string): value is Stored {
  const { policy, waves = [], published, waiting = {}, agreed = {}, newNamespaces = [], handovers = [] } = value;
  if (value.kind !== 'Rollout' || stringAt(value, 'metadata', 'name') !== workload || !isVersions(published))
    return false;
  const areKnown = (clusters: Json | undefined): boolean =>
    isNames(clusters) && clusters.every((cluster) => Object.hasOwn(published, cluster));
  const isWave = ({ name, clusters, soak = '0', manual = false, maxUnknown = 0 }: JsonObject): boolean =>
    typeof name === 'string' &&
    areKnown(clusters) &&
    typeof soak === 'string' &&
    parseDuration(soak) !== undefined &&
    typeof manual === 'boolean' &&
    Number.isInteger(maxUnknown);
  const isHandover = ({ policy, from, to, short = [], neededBy = [] }: JsonObject): boolean =>
    typeof policy === 'string' && [from, to, short].every(areKnown) && isNames(neededBy);
  return (
    (policy === undefined || typeof policy === 'string') &&
    [waiting, agreed].every((each) => isVersions(each) && areKnown(Object.keys(each))) &&
    areKnown(newNamespaces) &&
    areMaps(waves, isWave) &&
    areMaps(handovers, isHandover)
  );
}

function areMaps(value: Json, isValid: (item: JsonObject) => boolean): boolean {
  return isList(value) && value.every((item) => isObject(item) && isValid(item));
}

function isNames(value: Json | undefined): value is readonly string[] {
  return isList(value) && value.every((name) => typeof name === 'string');
}

function isVersions(value: Json | undefined): value is Versions {
  return isObject(value) && Object.values(value).every(isVersion);
}
