import { shareOf, weightingsOf } from '../../compile/place/division.js';
import type { Division } from '../../compile/place/placement.js';
import { type Bundle, withRevision } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy, mapValues, unique } from '../../core/collections.js';
import { numberAt, type Path, setIn } from '../../core/json.js';
import { HPA, scales } from '../../core/kube/autoscalers.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { matchesTarget } from '../../core/model/targets.js';
import { toManifest } from '../../output/manifest.js';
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
  /** Its place in the queue for an odd replica. */
  readonly rank: number;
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
 * still fall short, because too many are fixed.
 */
export function withShares(
  bundles: ReadonlyMap<string, Bundle>,
  inputs: ShareInputs,
): { bundles: ReadonlyMap<string, Bundle>; isShort: boolean } {
  const all = inputs.releases.map(({ rendering }) => groupBy(partsIn(rendering), ({ field }) => field.id));
  const fields = new Map(all.flatMap((byField) => [...byField].map(([id, parts]) => [id, parts[0]?.field])));
  const known = [...fields.values()].flatMap((field) => field ?? []);
  const results = known.map((field) => {
    const isOnly = known.filter((other) => idOf(other) === idOf(field)).length === 1;
    const byAge = all.map((byField) => new Map(byField.get(field.id)?.map((part) => [part.cluster, part])));
    return shareOut(field, byAge, isOnly, inputs);
  });
  const chosen = results.flatMap(({ parts }) => parts);
  return { bundles: patched(bundles, chosen), isShort: results.some(({ isShort }) => isShort) };
}

/** By cluster: what one release would give, if every cluster ran it and none were fixed. */
type Shares = ReadonlyMap<string, Part>;

/** The free clusters' parts of one field. `isOnly` means that no other division sets that field. */
function shareOut(
  field: Field,
  byAge: readonly Shares[],
  isOnly: boolean,
  { releases, fixed, takingOver, filesOn }: ShareInputs,
): { parts: Part[]; isShort: boolean } {
  const inFiles = (cluster: string): number => amountIn(filesOn(cluster), field);
  const ages = new Map(releases.flatMap(({ clusters }, age) => clusters.map((cluster) => [cluster, age])));
  const concerned = new Set(byAge.flatMap((shares) => [...shares.keys()]));
  // A cluster that is leaving still runs its share, but of several divisions it is not known which that belongs to.
  const counted = [...fixed].filter((cluster) => isOnly || concerned.has(cluster));
  const free = [...ages].flatMap(([cluster, age]) => {
    const part = fixed.has(cluster) ? undefined : byAge[age]?.get(cluster);
    return part ? { part, age } : [];
  });
  const freeNames = new Set(free.map(({ part }) => part.cluster));
  const others = unique([...concerned, ...counted]).filter((cluster) => !freeNames.has(cluster));
  const total = Math.min(...byAge.map((shares) => sum([...shares.values()])));
  // During a first install, a cluster that waits for its wave counts with the share that it is to get.
  const ofOther = (cluster: string): number =>
    fixed.has(cluster) || filesOn(cluster) ? inFiles(cluster) : largest(byAge, cluster);
  const needed = total - sum(others.map((cluster) => ({ amount: ofOther(cluster) })));

  // A Hold on an early wave must not pass its edited share on to the later waves, which have yet to get that edit.
  const keepingEditsOut = byAge.map((shares, age) =>
    divideRest(shares, counted, (cluster) => {
      const { amount = 0 } = shares.get(cluster) ?? {};
      const newer = byAge.slice(age + 1, (ages.get(cluster) ?? age) + 1);
      return newer.some((each) => each.get(cluster)?.amount !== amount) ? amount : inFiles(cluster);
    }),
  );
  const byFiles = byAge.map((shares) => divideRest(shares, counted, inFiles));
  const attempts: ((cluster: string, age: number) => number)[] = [
    (cluster, age) => largest(keepingEditsOut.slice(age, age + 1), cluster),
    (cluster, age) => largest(keepingEditsOut.slice(0, age + 1), cluster),
    (cluster, age) => largest(byFiles.slice(0, age + 1), cluster),
    // Some cluster's release has no stored source, so its weights are not known.
    (cluster, age) => Math.max(largest(byFiles.slice(0, age + 1), cluster), inFiles(cluster)),
  ];
  let parts: Part[] = [];
  for (const amountOf of attempts) {
    parts = free.map(({ part, age }) => {
      const least = takingOver.has(part.cluster) ? inFiles(part.cluster) : 0;
      return { ...part, amount: Math.max(amountOf(part.cluster, age), least) };
    });
    if (sum(parts) >= needed) break;
  }
  return { parts, isShort: sum(parts) < needed };
}

function largest(divided: readonly Shares[], cluster: string): number {
  return Math.max(...divided.map((shares) => shares.get(cluster)?.amount ?? 0));
}

/** Divides what the `fixed` clusters leave of a release's total among the others. */
function divideRest(shares: Shares, fixed: readonly string[], amountOf: (cluster: string) => number): Shares {
  const isFixed = new Set(fixed);
  const free = [...shares.values()].filter(({ cluster }) => !isFixed.has(cluster)).sort((a, b) => a.rank - b.rank);
  const rest = sum([...shares.values()]) - sum(fixed.map((cluster) => ({ amount: amountOf(cluster) })));
  const field = free[0]?.field;
  if (field === undefined || rest === sum(free)) return shares;
  // An autoscaler does not start from zero.
  const least = Math.max(field.division.min, BOUNDS.includes(field.path) ? 1 : 0);
  const weightings = weightingsOf(free.map(({ weight }) => weight));
  return new Map(
    free.map((part, index) => {
      const weighting = weightings[index];
      const amount = weighting ? shareOf(Math.max(rest, least * free.length), least, weighting) : part.amount;
      return [part.cluster, { ...part, amount }];
    }),
  );
}

function idOf({ kind, name, path }: Pick<Field, 'kind' | 'name' | 'path'>): string {
  return [kind, name, path].join();
}

function partsIn({ bundles, assignments, kinds }: Rendering): Part[] {
  const known = new Map<Bundle, Map<Division, Field[]>>();
  return [...bundles].flatMap(([cluster, bundle]) =>
    (assignments.get(cluster)?.shares ?? []).flatMap(({ division, weighting: { weight, rank } }) => {
      const byDivision = getOrCreate(known, bundle, () => new Map<Division, Field[]>());
      const fields = getOrCreate(byDivision, division, () => fieldsIn(bundle, division, kinds));
      return fields.map((field) => ({ field, cluster, weight, rank, amount: amountIn(bundle, field) }));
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
