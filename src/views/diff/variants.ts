import { getOrCreate, unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import { changeKey } from './change-key.js';
import type { Finding, FindingGroup } from './findings.js';
import type { Variant } from './review.js';

/** One change to one subject, with the clusters that it applies to. */
export interface Effect extends Omit<Finding, 'notes'> {
  /** Equal for the same change to another subject. */
  readonly key: string;
  /** Sorted. */
  readonly clusters: readonly string[];
  readonly notes: ReadonlyMap<string, readonly string[]>;
  /** For a new version of an image: each image that gets it. */
  readonly images: readonly Variant[];
}

/** Up to this many rare variants of a field's change are listed separately, as they may be outliers. */
const MOST_SEPARATE = 3;
const COMMON_SHARE = 0.1;

/** Merges the rare variants, so that a field with a different value on each of 500 clusters is one effect. */
export function effectsOf(groups: readonly FindingGroup[]): Effect[] {
  const total = groups.reduce((sum, { clusters }) => sum + clusters.length, 0);
  const isRare = ({ clusters }: FindingGroup): boolean => clusters.length < Math.max(2, total * COMMON_SHARE);
  const rare = groups.filter(isRare);
  const [first] = rare;
  if (first === undefined || rare.length <= MOST_SEPARATE) return groups.map(toEffect);
  return [...groups.filter((group) => !isRare(group)).map(toEffect), mergedEffect(first.finding, rare)];
}

function toEffect(group: FindingGroup): Effect {
  const { finding, clusters, notes } = group;
  const key = [finding.field?.path, changeKey(finding.field), noteKey(notes)].join('\n');
  return { ...finding, key, clusters: clusters.toSorted(), notes, images: imagesOf(group) };
}

function imagesOf({ images }: FindingGroup): Variant[] {
  return [...images.values()].map((each) => ({ ...each, clusters: each.clusters.toSorted() }));
}

function mergedEffect(finding: Finding, groups: readonly FindingGroup[]): Effect {
  const ordered = groups.toSorted((a, b) => b.clusters.length - a.clusters.length);
  const notes = new Map<string, string[]>();
  for (const [note, clusters] of ordered.flatMap((group) => [...group.notes])) {
    getOrCreate(notes, note, () => []).push(...clusters);
  }
  const path = finding.field?.path ?? '';
  const variants = ordered.flatMap((group): Variant[] => {
    if (group.images.size > 0) return imagesOf(group);
    const { path: _path, ...delta } = group.finding.field ?? { path };
    return [{ ...delta, clusters: group.clusters.toSorted() }];
  });
  const content = variants.map((each) => canonicalJson({ ...each }));
  return {
    ...finding,
    field: { path, variants },
    key: [path, shortHash(content.join('\n')), noteKey(notes)].join('\n'),
    clusters: unique(ordered.flatMap(({ clusters }) => clusters)).sort(),
    notes,
    images: [],
  };
}

function noteKey(notes: ReadonlyMap<string, readonly string[]>): string {
  return notes.size === 0 ? '' : shortHash(JSON.stringify([...notes]));
}
