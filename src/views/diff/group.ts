import { compareText, groupBy, type NonEmpty, sortBy, splitBy, unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { equal } from '../../core/json.js';
import type { ClusterDescriber } from '../cluster-groups.js';
import { versionStep, withoutContext } from './change-key.js';
import type { Findings } from './findings.js';
import { type FieldChange, type ReviewedChange, type ReviewItem, RISKS } from './review.js';
import { type Effect, effectsOf } from './variants.js';

export interface Grouping {
  /** Describes clusters by the labels that all of these workloads may see. */
  readonly describerFor: (workloads: readonly string[]) => ClusterDescriber;
  /** By workload, the clusters that will run it. */
  readonly running: ReadonlyMap<string, ReadonlySet<string>>;
  /** The wave that a workload's update waits for on a cluster, if it waits. */
  readonly waveOf?: (workload: string, cluster: string) => string | undefined;
  /** A workload's waves, in the order that they open. */
  readonly waveNames?: (workload: string) => readonly string[];
}

const OUTLIER_MOST = 5;
const OUTLIER_SHARE = 0.1;

/**
 * Removes repetition. The same effect on many subjects becomes one item. Items of the same risk, clusters and workloads
 * become one change.
 */
export function groupFindings(findings: Findings, grouping: Grouping): ReviewedChange[] {
  const effects = findings.list().flatMap(effectsOf);
  const widest = widestChanges(effects);
  const changes = splitBy(effects, (effect) => groupKey(effect, grouping)).flatMap((alike) => {
    const edits = splitBy(alike, ({ action, key }) => shortHash(`${action}\n${key}`));
    const byWorkloads = (edit: NonEmpty<Effect>): string =>
      edit[0].scope === 'object' ? workloadsOf(edit).join() : edit[0].action;
    return splitBy(edits, byWorkloads).map((together) => changeOf(together, widest, grouping));
  });
  return changes.sort(byRisk);
}

function groupKey({ risk, scope, workload, clusters }: Effect, { waveOf }: Grouping): string {
  const waves = scope === 'object' && waveOf ? clusters.map((cluster) => waveOf(workload, cluster)) : [];
  return shortHash([risk, scope, clusters.join(), waves.join()].join('\n'));
}

function workloadsOf(effects: readonly Effect[]): string[] {
  return unique(effects.flatMap(({ workload }) => workload || [])).sort();
}

/** By workload, the most clusters that any one change of its objects reaches. */
function widestChanges(effects: readonly Effect[]): Map<string, number> {
  const widest = new Map<string, number>();
  for (const { scope, workload, clusters } of effects) {
    if (scope === 'object') widest.set(workload, Math.max(widest.get(workload) ?? 0, clusters.length));
  }
  return widest;
}

function changeOf(
  edits: NonEmpty<NonEmpty<Effect>>,
  widest: ReadonlyMap<string, number>,
  grouping: Grouping,
): ReviewedChange {
  const { risk, scope, workload, clusters } = edits[0][0];
  const workloads = workloadsOf(edits.flat());
  const describer = grouping.describerFor(workloads);
  const running = scope === 'object' && workloads.length === 1 ? grouping.running.get(workload) : undefined;
  const isFew = (name: string): boolean =>
    clusters.length <= Math.min(OUTLIER_MOST, (widest.get(name) ?? 0) * OUTLIER_SHARE);
  const waves = scope === 'object' ? wavesOf(workload, clusters, describer, grouping) : [];
  const items = splitBy(edits, (edit) => `${edit[0].action}\n${subjectsOf(edit).join('\n')}`);
  return {
    risk,
    scope,
    workloads,
    clusters: describer.of(clusters, running),
    outlier: scope === 'object' && workloads.some(isFew),
    ...(waves.length > 0 && { waves }),
    items: sortBy(
      items.map((each) => itemOf(each, describer)),
      ({ subjects }) => subjects[0] ?? '',
    ),
  };
}

function subjectsOf(effects: readonly Effect[]): string[] {
  return unique(effects.flatMap(({ subject }) => subject || [])).sort();
}

function itemOf(edits: NonEmpty<NonEmpty<Effect>>, describer: ClusterDescriber): ReviewItem {
  const effects = edits.map(([first]) => first);
  const { action, clusters } = edits[0][0];
  const clustersByNote = new Map(effects.flatMap((effect) => [...effect.notes]));
  const notes = [...clustersByNote].map(([message, names]) => describer.notice(message, names, clusters.length));
  return {
    action,
    subjects: subjectsOf(edits[0]),
    notes: notes.sort((a, b) => (b.clusters?.names ?? clusters).length - (a.clusters?.names ?? clusters).length),
    fields: sortBy(edits.flatMap(fieldOf), ({ path }) => path),
  };
}

/** The effects all make the same change. */
function fieldOf(effects: NonEmpty<Effect>): FieldChange[] {
  const { field } = effects[0];
  if (field === undefined) return [];
  const variants = effects.flatMap(({ subject, images }) => images.map((image) => ({ subject, ...image })));
  if (variants.some(({ before }) => before !== field.before))
    return [{ path: field.path, version: versionStep(field), variants }];
  return [effects.every((each) => equal(each.field?.lines, field.lines)) ? field : withoutContext(field)];
}

function wavesOf(
  workload: string,
  clusters: readonly string[],
  describer: ClusterDescriber,
  { waveOf, waveNames }: Grouping,
): NonNullable<ReviewedChange['waves']> {
  const order = waveNames?.(workload) ?? [];
  return [...groupBy(clusters, (cluster) => waveOf?.(workload, cluster))]
    .flatMap(([wave, names]) => (wave === undefined ? [] : { wave, clusters: describer.of(names) }))
    .sort((a, b) => order.indexOf(a.wave) - order.indexOf(b.wave));
}

const SCOPES = ['cluster', 'workload', 'object'];

/** Within one risk, outliers come first so that they are seen, and the two halves of a move stay together. */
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
