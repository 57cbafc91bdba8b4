import { mapValues } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { type Shape, shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import type { Version } from '../revision.js';
import { isNamed, type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/rollouts/<workload>.yaml` records how far a workload's update has come.

/** By workload, in name order. */
export type Rollouts = ReadonlyMap<string, Rollout>;

/**
 * It holds all that a gate needs, so that `status` and `collect` do not have to render. It does not record which waves
 * are open: a wave is open when its clusters have the wanted version, so any later change has to wait again.
 */
export interface Rollout {
  readonly workload: string;
  /** The RolloutPolicy. Missing for a workload that only has a handover. */
  readonly policy?: string;
  /** Only those that have clusters. */
  readonly waves: readonly Wave[];
  /** The version in each cluster's files, including clusters that the workload is leaving. */
  readonly published: ReadonlyMap<string, Version>;
  /** The clusters that wait for their wave, with the version that each is to get. */
  readonly waiting: ReadonlyMap<string, Version>;
  /** During a rollout: the version that each cluster had before it began. */
  readonly agreed: ReadonlyMap<string, Version>;
  /** During a rollout: the clusters whose Namespaces it has changed. */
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

export type Handover = TypeOf<typeof handover>;

const [text, names] = [shape.string(''), shape.strings('')];
const versions = shape.map(
  'By cluster.',
  shape.string('', { pattern: '^[0-9a-f]{12}/[0-9a-f]{12}$' }) as Shape<Version>,
);
const wave = shape.stored(
  {
    name: text,
    clusters: names,
    soak: shape.string('', { format: 'duration' }),
    manual: shape.boolean(''),
    maxUnknown: shape.integer(''),
  },
  ['name', 'clusters'],
);
const handover = shape.stored(
  {
    policy: shape.string('The PlacementPolicy that moved the workload.'),
    from: names,
    to: names,
    short: shape.strings('The destinations that still wait for a wave to bring the replicas or objects handed over.'),
    neededBy: shape.strings('The workloads that depend on this one, and are leaving one of the same clusters.'),
  },
  ['policy', 'from', 'to'],
);
const stored = shape.stored(
  {
    policy: text,
    waves: shape.list('', wave),
    published: versions,
    waiting: versions,
    agreed: versions,
    newNamespaces: names,
    handovers: shape.list('', handover),
  },
  ['published'],
);

export const ROLLOUT = stateKind('Rollout', 'rollouts', stored, (value, name) => {
  const { waves = [], published, waiting, agreed, newNamespaces = [], handovers = [] } = value;
  const mentioned = [
    Object.keys({ ...waiting, ...agreed }),
    newNamespaces,
    ...waves.map(({ clusters }) => clusters),
    ...handovers.flatMap(({ from, to, short = [] }) => [from, to, short]),
  ];
  return isNamed(value, name) && mentioned.flat().every((cluster) => Object.hasOwn(published, cluster));
});

/** State that is lost or damaged is an error, because starting again would forget what waits and what is safe. */
export function readRollouts(output: Output, diagnostics: Diagnostics): Rollouts {
  return mapValues(output.state(ROLLOUT, diagnostics, output.rollouts), (value, workload) => ({
    workload,
    policy: value.policy,
    waves: (value.waves ?? []).map(({ name, clusters, soak = '0', manual = false, maxUnknown = 0 }) => ({
      name,
      clusters,
      soak: parseDuration(soak) ?? 0,
      manual,
      maxUnknown,
    })),
    published: new Map(Object.entries(value.published)),
    waiting: new Map(Object.entries(value.waiting ?? {})),
    agreed: new Map(Object.entries(value.agreed ?? {})),
    newNamespaces: new Set(value.newNamespaces),
    handovers: value.handovers ?? [],
  }));
}

export function rolloutFile(rollout: Rollout): StateFile {
  const { workload, policy, published, waiting, agreed, newNamespaces, handovers } = rollout;
  const waves = rollout.waves.map(({ name, clusters, soak, manual, maxUnknown }) => ({
    name,
    clusters,
    ...(soak > 0 && { soak: formatDuration(soak) }),
    ...(manual && { manual }),
    ...(maxUnknown > 0 && { maxUnknown }),
  }));
  return stateFile(ROLLOUT, workload, {
    metadata: { name: workload },
    ...(policy !== undefined && { policy }),
    ...(waves.length > 0 && { waves }),
    published: Object.fromEntries(published),
    ...(waiting.size > 0 && { waiting: Object.fromEntries(waiting) }),
    ...(agreed.size > 0 && { agreed: Object.fromEntries(agreed) }),
    ...(newNamespaces.size > 0 && { newNamespaces: [...newNamespaces] }),
    ...(handovers.length > 0 && { handovers }),
  });
}

/** The soak of a workload on a cluster, in milliseconds. */
export function soaksIn(rollouts: Rollouts): (workload: string, cluster: string) => number | undefined {
  const soaksOf = ({ waves }: Rollout): Map<string, number> =>
    new Map(waves.flatMap(({ clusters, soak }) => (soak > 0 ? clusters.map((name) => [name, soak] as const) : [])));
  const soaks = mapValues(rollouts, soaksOf);
  return (workload, cluster) => soaks.get(workload)?.get(cluster);
}
