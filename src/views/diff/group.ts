import { compareText, getOrCreate, groupBy, sortBy, unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { equal } from '../../core/json.js';
import type { ClusterSets, Notice } from '../cluster-sets.js';
import { versionOf, withoutContext } from './essence.js';
import type { Findings } from './findings.js';
import { type FieldChange, type Item, type ReviewedChange, RISKS } from './review.js';
import { type Effect, effectsOf } from './variants.js';

export interface Grouping {
  /** Describes clusters by the labels that all of these workloads may see. */
  readonly setsFor: (workloads: readonly string[]) => ClusterSets;
  /** By workload, the clusters that will run it. */
  readonly running: ReadonlyMap<string, ReadonlySet<string>>;
  /** The wave that a workload's update waits for on a cluster, if it waits. */
  readonly waveOf?: (workload: string, cluster: string) => string | undefined;
  /** A workload's waves, in the order that they open. */
  readonly waveNames?: (workload: string) => readonly string[];
}

/** Never empty. */
type Some<T> = readonly [T, ...T[]];

const OUTLIER_MOST = 5;
const OUTLIER_SHARE = 0.1;

/** Says each thing once: the same effect on many subjects is one item, and items that go together are one change. */
export function groupFindings(findings: Findings, grouping: Grouping): ReviewedChange[] {
  const effects = findings.list().flatMap(effectsOf);
  const reach = reachOf(effects);
  const changes = split(effects, (effect) => audienceOf(effect, grouping)).flatMap((alike) => {
    const sayings = split(alike, ({ action, key }) => shortHash(`${action}\n${key}`));
    const byWorkloads = (saying: Some<Effect>): string =>
      saying[0].scope === 'object' ? workloadsOf(saying).join() : saying[0].action;
    return split(sayings, byWorkloads).map((together) => changeOf(together, reach, grouping));
  });
  return changes.sort(byRisk);
}

function split<T>(items: readonly T[], key: (item: T) => string): Some<T>[] {
  return [...groupBy(items, key).values()].filter((group): group is [T, ...T[]] => group.length > 0);
}

function audienceOf({ risk, scope, workload, clusters }: Effect, { waveOf }: Grouping): string {
  const waves = scope === 'object' && waveOf ? clusters.map((cluster) => waveOf(workload, cluster)) : [];
  return shortHash([risk, scope, clusters.join(), waves.join()].join('\n'));
}

function workloadsOf(effects: readonly Effect[]): string[] {
  return unique(effects.flatMap(({ workload }) => workload || [])).sort();
}

/** By workload, the most clusters that any one change of its objects reaches. */
function reachOf(effects: readonly Effect[]): Map<string, number> {
  const reach = new Map<string, number>();
  for (const { scope, workload, clusters } of effects) {
    if (scope === 'object') reach.set(workload, Math.max(reach.get(workload) ?? 0, clusters.length));
  }
  return reach;
}

function changeOf(sayings: Some<Some<Effect>>, reach: ReadonlyMap<string, number>, grouping: Grouping): ReviewedChange {
  const { risk, scope, workload, clusters } = sayings[0][0];
  const workloads = workloadsOf(sayings.flat());
  const sets = grouping.setsFor(workloads);
  const running = scope === 'object' && workloads.length === 1 ? grouping.running.get(workload) : undefined;
  const isFew = (name: string): boolean =>
    clusters.length <= Math.min(OUTLIER_MOST, (reach.get(name) ?? 0) * OUTLIER_SHARE);
  const waves = scope === 'object' ? wavesOf(workload, clusters, sets, grouping) : [];
  const items = split(sayings, (saying) => `${saying[0].action}\n${subjectsOf(saying).join('\n')}`);
  return {
    risk,
    scope,
    workloads,
    clusters: sets.of(clusters, running),
    outlier: scope === 'object' && workloads.some(isFew),
    ...(waves.length > 0 && { waves }),
    items: sortBy(
      items.map((each) => itemOf(each, sets)),
      ({ subjects }) => subjects[0] ?? '',
    ),
  };
}

function subjectsOf(effects: readonly Effect[]): string[] {
  return unique(effects.flatMap(({ subject }) => subject || [])).sort();
}

function itemOf(sayings: Some<Some<Effect>>, sets: ClusterSets): Item {
  const effects = sayings.map(([first]) => first);
  const { action, clusters } = sayings[0][0];
  const notes = [...new Map(effects.flatMap((effect) => [...effect.notes]))].map(
    ([message, names]): Notice =>
      names.length < clusters.length ? { message, clusters: sets.of(names) } : { message },
  );
  return {
    action,
    subjects: subjectsOf(sayings[0]),
    notes: notes.sort((a, b) => (b.clusters?.names ?? clusters).length - (a.clusters?.names ?? clusters).length),
    fields: sortBy(sayings.flatMap(fieldOf), ({ path }) => path),
  };
}

/** Of effects with one essence. */
function fieldOf(effects: Some<Effect>): FieldChange[] {
  const { field } = effects[0];
  if (field === undefined) return [];
  const variants = effects.flatMap(({ subject, images }) => images.map((image) => ({ subject, ...image })));
  if (variants.some(({ before }) => before !== field.before))
    return [{ path: field.path, version: versionOf(field), variants }];
  return [effects.every((each) => equal(each.field?.lines, field.lines)) ? field : withoutContext(field)];
}

function wavesOf(
  workload: string,
  clusters: readonly string[],
  sets: ClusterSets,
  { waveOf, waveNames }: Grouping,
): NonNullable<ReviewedChange['waves']> {
  const waiting = new Map<string, string[]>();
  for (const cluster of clusters) {
    const wave = waveOf?.(workload, cluster);
    if (wave !== undefined) getOrCreate(waiting, wave, () => []).push(cluster);
  }
  const order = waveNames?.(workload) ?? [];
  return [...waiting]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([wave, names]) => ({ wave, clusters: sets.of(names) }));
}

const SCOPES = ['cluster', 'workload', 'object'];

/** Within one risk, outliers come before the crowd that would hide them, and a move's two halves stay together. */
function byRisk(a: ReviewedChange, b: ReviewedChange): number {
  const arrives = ({ items }: ReviewedChange): number => Number(items[0]?.action === 'add');
  const size = ({ risk, clusters }: ReviewedChange): number => (risk === 'placement' ? 0 : clusters.names.length);
  return (
    RISKS.indexOf(a.risk) - RISKS.indexOf(b.risk) ||
    SCOPES.indexOf(a.scope) - SCOPES.indexOf(b.scope) ||
    Number(b.outlier) - Number(a.outlier) ||
    size(b) - size(a) ||
    compareText(a.workloads.join(), b.workloads.join()) ||
    arrives(a) - arrives(b) ||
    compareText(a.clusters.names[0] ?? '', b.clusters.names[0] ?? '')
  );
}
