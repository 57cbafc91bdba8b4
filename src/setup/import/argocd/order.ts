import { groupBy, mapValues, splitBy } from '../../../core/collections.js';
import { type ArgoUnit, lineageOf, type Owner, ownerKey } from './model.js';

/** Has each unit wait for those of its cluster that a common parent syncs in the wave before. */
export function withOrder(units: readonly ArgoUnit[]): ArgoUnit[] {
  const reaches = mapValues(
    groupBy(units, ({ draft }) => draft.name),
    (alike) => new Set(alike.map(({ cluster }) => cluster)),
  );
  // The wave of a set orders no single cluster, so it is kept only where it can hold on all of the set's clusters.
  const canWait = ({ application, draft }: ArgoUnit, other: ArgoUnit): boolean =>
    application.parent?.kind !== 'ApplicationSet' ||
    [...(reaches.get(draft.name) ?? [])].every((cluster) => reaches.get(other.draft.name)?.has(cluster));

  return splitBy(units, ({ cluster }) => cluster).flatMap((all) => {
    const waves = splitBy(all, ({ application: { parent, wave } }) => `${parent && ownerKey(parent)} ${wave}`);
    return all.map((unit) => {
      const earlier = waves
        .filter(([{ application }]) => precedes(application, unit.application))
        .map((wave) => ({ owner: wave[0].application, awaited: wave.filter((other) => canWait(unit, other)) }))
        .filter(({ awaited }) => awaited.length > 0);
      const nearest = earlier.filter((a) => !earlier.some((b) => precedes(a.owner, b.owner)));
      return { ...unit, after: nearest.flatMap(({ awaited }) => awaited.map(({ id }) => id)) };
    });
  });
}

function precedes(a: Owner, b: Owner): boolean {
  const [first, second] = [lineageOf(a), lineageOf(b)];
  const depth = first.findIndex((owner, index) => owner !== second[index]);
  const [x, y] = [first[depth], second[depth]];
  return x?.parent !== undefined && x.parent === y?.parent && x.wave < y.wave;
}
