import { shareOf, weightingsOf } from '../../compile/place/division.js';
import type { Division } from '../../compile/place/placement.js';
import { type Bundle, toManifest, withRevision } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy, mapValues, unique } from '../../core/collections.js';
import { numberAt, type Path, setIn } from '../../core/json.js';
import { HPA, scales } from '../../core/kube/autoscalers.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { matchesTarget } from '../../core/model/targets.js';
import type { Rendering } from '../releases/render.js';

// Divided replicas, when clusters run different releases or some may not change.

/** A number that is divided among clusters: an object's replicas, or a bound of its autoscaler. */
interface Field {
  /** The same on every cluster and in every release. */
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  readonly path: Path;
  readonly division: Division;
}

/** One field on one cluster. */
interface Part {
  readonly field: Field;
  readonly cluster: string;
  readonly amount: number;
  readonly weight: number;
}

export interface ShareInputs {
  /** The releases in use, oldest first, each rendered for every cluster, with the clusters that run it. */
  readonly releases: readonly { readonly rendering: Rendering; readonly clusters: readonly string[] }[];
  /** The clusters whose share is what their files have, which is none if they have no files. */
  readonly fixed: ReadonlySet<string>;
  /** The clusters whose share may not shrink, because another has yet to take it over. */
  readonly takingOver: ReadonlySet<string>;
  readonly filesOn: (cluster: string) => Bundle | undefined;
}

const BOUNDS: readonly Path[] = [
  ['spec', 'minReplicas'],
  ['spec', 'maxReplicas'],
];

/**
 * Gives each cluster its share by the total and weights of its own release. If those shares add up to less than every
 * total, as in the middle of a change of weights, none shrinks until the others have grown. `isShort` means that they
 * do even so, because too many are fixed.
 */
export function withShares(
  bundles: ReadonlyMap<string, Bundle>,
  { releases, fixed, takingOver, filesOn }: ShareInputs,
): { bundles: ReadonlyMap<string, Bundle>; isShort: boolean } {
  const inFiles = ({ cluster, field }: Pick<Part, 'cluster' | 'field'>): number => amountIn(filesOn(cluster), field);
  const divided = releases.map(({ rendering }) => divide(rendering, fixed, inFiles));
  const fields = new Map(divided.flatMap((byField) => [...byField].map(([id, { field }]) => [id, field])));
  const chosen: Part[] = [];
  let isShort = false;
  for (const [id, field] of fields) {
    const options = divided.map((byField) => byField.get(id));
    const total = Math.min(...options.map((option) => option?.total ?? 0));
    const partsWith = (amountOf: (cluster: string, age: number) => number): Part[] =>
      releases.flatMap(({ clusters }, age) =>
        clusters.flatMap((cluster) => {
          const part = options[age]?.parts.get(cluster);
          if (part === undefined || fixed.has(cluster)) return [];
          return { ...part, amount: Math.max(amountOf(cluster, age), takingOver.has(cluster) ? inFiles(part) : 0) };
        }),
      );
    const shareIn = (cluster: string, age: number): number => options[age]?.parts.get(cluster)?.amount ?? 0;
    const unchosen = (parts: readonly Part[]): string[] => {
      const known = new Set(parts.map(({ cluster }) => cluster));
      return unique(options.flatMap((option) => [...(option?.parts.keys() ?? [])])).filter((each) => !known.has(each));
    };
    const reaches = (parts: readonly Part[]): boolean =>
      sum(parts) + sum(unchosen(parts).map((cluster) => ({ amount: inFiles({ cluster, field }) }))) >= total;
    const largestUpTo = (cluster: string, age: number): number =>
      Math.max(...options.slice(0, age + 1).map((_, older) => shareIn(cluster, older)));
    const attempts = [
      shareIn,
      largestUpTo,
      // Some cluster's release has no stored source, so its weights are not known.
      (cluster: string, age: number) => Math.max(largestUpTo(cluster, age), inFiles({ cluster, field })),
    ];
    let parts: Part[] = [];
    isShort ||= !attempts.some((amountOf) => reaches((parts = partsWith(amountOf))));
    chosen.push(...parts);
  }
  return { bundles: patched(bundles, chosen), isShort };
}

/** One release's total of each field, and the shares that it gives when the fixed clusters have what they have. */
function divide(
  rendering: Rendering,
  fixed: ReadonlySet<string>,
  inFiles: (part: Pick<Part, 'cluster' | 'field'>) => number,
): Map<string, { field: Field; total: number; parts: Map<string, Part> }> {
  const byField = groupBy(partsIn(rendering), ({ field }) => field.id);
  const firsts = [...byField.values()].flatMap((parts) => parts.slice(0, 1).map(({ field }) => field));
  return new Map(
    firsts.map((field) => {
      const parts = byField.get(field.id) ?? [];
      const free = parts.filter(({ cluster }) => !fixed.has(cluster));
      // A cluster that is leaving still runs its share, but it is not known of which division if there are several.
      const isOnly = firsts.filter(({ kind, name, path }) => [kind, name, path].join() === idOf(field)).length === 1;
      const counted = isOnly ? [...fixed] : parts.map(({ cluster }) => cluster).filter((each) => fixed.has(each));
      const rest = sum(parts) - sum(counted.map((cluster) => ({ amount: inFiles({ cluster, field }) })));
      // An autoscaler does not start from zero.
      const least = Math.max(field.division.min, BOUNDS.includes(field.path) ? 1 : 0);
      const weightings = rest === sum(free) ? [] : weightingsOf(free.map(({ weight }) => weight));
      const shares = free.map((part, index) => {
        const weighting = weightings[index];
        return weighting ? { ...part, amount: shareOf(Math.max(rest, least * free.length), least, weighting) } : part;
      });
      const all = [...parts, ...shares].map((part) => [part.cluster, part] as const);
      return [field.id, { field, total: sum(parts), parts: new Map(all) }];
    }),
  );
}

function idOf({ kind, name, path }: Pick<Field, 'kind' | 'name' | 'path'>): string {
  return [kind, name, path].join();
}

function partsIn({ bundles, assignments, kinds }: Rendering): Part[] {
  const known = new Map<Bundle, Map<Division, Field[]>>();
  return [...bundles].flatMap(([cluster, bundle]) =>
    (assignments.get(cluster)?.shares ?? []).flatMap(({ division, weighting: { weight } }) => {
      const byDivision = getOrCreate(known, bundle, () => new Map<Division, Field[]>());
      const fields = getOrCreate(byDivision, division, () => fieldsIn(bundle, division, kinds));
      return fields.map((field) => ({ field, cluster, weight, amount: amountIn(bundle, field) }));
    }),
  );
}

function fieldsIn({ objects: all }: Bundle, division: Division, kinds: WorkloadKinds): Field[] {
  const objects = all.map(({ object }) => object);
  const divided = objects.filter((object) => kinds.of(object)?.replicas && matchesTarget(division.target, object));
  const pathsIn = (object: KubeObject): readonly Path[] => {
    if (divided.includes(object)) return [kinds.of(object)?.replicas ?? []];
    return groupKindOf(object) === HPA && divided.some((each) => scales(object, each)) ? BOUNDS : [];
  };
  return objects.flatMap((object) =>
    pathsIn(object)
      .filter((path) => numberAt(object, ...path) !== undefined)
      .map((path) => {
        const field = { kind: object.kind, name: object.metadata.name, path, division };
        return { ...field, id: `${division.policy} ${idOf(field)}` };
      }),
  );
}

function holds({ kind, name }: Field, object: KubeObject): boolean {
  return object.kind === kind && object.metadata.name === name;
}

function amountIn(bundle: Bundle | undefined, field: Field): number {
  return numberAt(bundle?.objects.find(({ object }) => holds(field, object))?.object, ...field.path) ?? 0;
}

function sum(parts: readonly { readonly amount: number }[]): number {
  return parts.reduce((total, { amount }) => total + amount, 0);
}

function patched(bundles: ReadonlyMap<string, Bundle>, parts: readonly Part[]): ReadonlyMap<string, Bundle> {
  const changes = groupBy(
    parts.filter(({ cluster, field, amount }) => amountIn(bundles.get(cluster), field) !== amount),
    ({ cluster }) => cluster,
  );
  if (changes.size === 0) return bundles;
  const serialiser = new Serialiser();
  const known = new Map<Bundle, Map<string, Bundle>>();
  return mapValues(bundles, (bundle, cluster) => {
    const own = changes.get(cluster);
    if (own === undefined) return bundle;
    const key = own.map(({ field, amount }) => `${field.id} ${amount}`).join();
    return getOrCreate(
      getOrCreate(known, bundle, () => new Map<string, Bundle>()),
      key,
      () => {
        const objects = bundle.objects.map((each) => {
          const object = own
            .filter(({ field }) => holds(field, each.object) && numberAt(each.object, ...field.path) !== undefined)
            .reduce((changed, { field, amount }) => setIn(changed, field.path, amount), each.object);
          return object === each.object
            ? each
            : { ...each, ...toManifest(inOrder(object), bundle.workload, serialiser) };
        });
        return withRevision({ ...bundle, objects, unmarked: undefined });
      },
    );
  });
}

/** An autoscaler's two bounds are divided apart, so its maximum could come out below its minimum. */
function inOrder(object: KubeObject): KubeObject {
  const [lower = 0, upper = Infinity] = BOUNDS.map((path) => numberAt(object, ...path));
  return lower > upper ? setIn(object, ['spec', 'maxReplicas'], lower) : object;
}
