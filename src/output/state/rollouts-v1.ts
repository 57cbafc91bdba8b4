import { groupBy } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { Version } from '../revision.js';
import { identityOf, type Release } from './releases.js';

interface FormatOne<Wave> {
  readonly waves: readonly Wave[];
  readonly published: ReadonlyMap<string, Version>;
  readonly waiting: ReadonlyMap<string, Version>;
}

/**
 * Format 1 knew only versions. They make up to three releases, none with a stored source: the one that was wanted, the
 * one that had reached every wave before (`agreed`), and whatever was stopped in between.
 */
export function fromFormatOne<Wave extends { readonly name: string; readonly clusters: readonly string[] }>(
  { waves, published, waiting }: FormatOne<Wave>,
  agreed: Readonly<Record<string, Version>>,
): { waves: Wave[]; releases: Release[]; runs: Map<string, { history: string[] }> } {
  const members = waves.flatMap(({ clusters }) => clusters);
  const wanted = [...published]
    .filter(([cluster]) => members.includes(cluster))
    .map(([cluster, version]) => [cluster, waiting.get(cluster) ?? version] as const);
  const byAge = groupBy(published, ([cluster, version]) =>
    own(agreed, cluster) === version ? 'agreed' : waiting.has(cluster) ? 'between' : 'wanted',
  );
  const release = (versions: readonly (readonly [string, Version])[], number: number, more = {}): Release[] =>
    versions.length === 0 ? [] : [{ ...identityOf(versions), number, versions: Object.fromEntries(versions), ...more }];
  const proven = { complete: true, settled: true };
  const between = release(byAge.get('between') ?? [], 2);
  const known = {
    wanted: release(wanted, 2 + between.length, waiting.size === 0 ? proven : { start: waves[0]?.name }),
    between,
    agreed: release(Object.entries(agreed), 1, proven),
  };
  const historyOf = (age: keyof typeof known): string[] =>
    [...known[age], ...(age === 'agreed' ? [] : known.agreed)].map(({ id }) => id);
  const runs = new Map(
    [...byAge].flatMap(([age, all]) => all.map(([cluster]) => [cluster, { history: historyOf(age) }] as const)),
  );
  const releases = Object.values(known).flat();
  // A wave with nothing waiting has the wanted release. Any other has the oldest of its clusters'.
  const releaseOf = ({ clusters }: Wave): Release | undefined =>
    releases.findLast(({ id }) => clusters.some((each) => waiting.has(each) && runs.get(each)?.history[0] === id));
  const isOpened = ({ clusters }: Wave): boolean => clusters.some((each) => own(agreed, each) !== published.get(each));
  return {
    releases,
    runs,
    waves: waves.map((wave) => ({
      ...wave,
      release: (releaseOf(wave) ?? (isOpened(wave) ? known.wanted : known.agreed)[0])?.id,
    })),
  };
}
