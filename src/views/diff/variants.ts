import { getOrCreate, unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import { essenceKey } from './essence.js';
import type { Finding, Tally } from './findings.js';
import type { Variant } from './review.js';

/** One thing to say of one subject, with the clusters that it is true of. */
export interface Effect extends Omit<Finding, 'notes'> {
  /** Equal for the same thing said of another subject. */
  readonly key: string;
  /** Sorted. */
  readonly clusters: readonly string[];
  readonly notes: ReadonlyMap<string, readonly string[]>;
  /** For a new version of an image: each image that gets it. */
  readonly images: readonly Variant[];
}

/** Up to this many rare variants of a field's change are told one by one; they may be the outliers. */
const TOLD_APART = 3;
const COMMON_SHARE = 0.1;

/** A field that gets a value of its own on each of 500 clusters is one effect, not 500. */
export function effectsOf(tallies: readonly Tally[]): Effect[] {
  const total = tallies.reduce((sum, { clusters }) => sum + clusters.length, 0);
  const isRare = ({ clusters }: Tally): boolean => clusters.length < Math.max(2, total * COMMON_SHARE);
  const rare = tallies.filter(isRare);
  const [first] = rare;
  if (first === undefined || rare.length <= TOLD_APART) return tallies.map(single);
  return [...tallies.filter((tally) => !isRare(tally)).map(single), folded(first.finding, rare)];
}

function single(tally: Tally): Effect {
  const { finding, clusters, notes } = tally;
  const { field } = finding;
  return {
    ...finding,
    key: [field?.path, essenceKey(field), noteKey(notes)].join('\n'),
    clusters: clusters.toSorted(),
    notes,
    images: imagesOf(tally),
  };
}

function imagesOf({ images }: Tally): Variant[] {
  return [...images.values()].map((each) => ({ ...each, clusters: each.clusters.toSorted() }));
}

function folded(finding: Finding, tallies: readonly Tally[]): Effect {
  const ordered = tallies.toSorted((a, b) => b.clusters.length - a.clusters.length);
  const notes = new Map<string, string[]>();
  for (const [note, clusters] of ordered.flatMap((tally) => [...tally.notes])) {
    getOrCreate(notes, note, () => []).push(...clusters);
  }
  const path = finding.field?.path ?? '';
  const variants = ordered.flatMap((tally): Variant[] => {
    if (tally.images.size > 0) return imagesOf(tally);
    const { path: _path, ...delta } = tally.finding.field ?? { path };
    return [{ ...delta, clusters: tally.clusters.toSorted() }];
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
