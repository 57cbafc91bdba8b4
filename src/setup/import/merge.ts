import { groupBy, mapValues, splitBy, unique } from '../../core/collections.js';
import {
  canonicalJson,
  compact,
  equal,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  mapChildren,
  type Path,
  setIn,
} from '../../core/json.js';
import type { ByCluster, Inventory } from './inventory.js';
import type { Layout } from './layout.js';
import type { NewWorkload } from './workloads.js';

/** One workload for all its clusters. */
export interface Merged {
  readonly spec: JsonObject;
  /** The Helm values and sync settings that only some clusters have. */
  readonly variants: readonly { readonly clusters: readonly string[]; readonly spec: JsonObject }[];
  /** Its plain manifests, if they must be listed, and the clusters that get each. */
  readonly listed: ReadonlyMap<string, readonly string[]>;
}

type Sides<T = Json | undefined> = ReadonlyMap<string, T>;

const PATHS = ['path', 'chart', 'valuesFiles'];

/** Turns what differs between a workload's clusters into expressions, and what they cannot say into variants. */
export function mergeDrafts({ name, units, dependsOn }: NewWorkload, layout: Layout, inventory: Inventory): Merged {
  const specs = new Map(units.map((unit) => [unit.cluster, layout.specs.get(unit) ?? {}]));
  const at = (path: Path): Sides => mapValues(specs, (spec) => getIn(spec, path));
  const sync = common(at(['sync']), () => undefined);
  const values = common(at(['helm', 'values']), (texts) => inventory.explain(texts));

  const vary = (sides: Sides, path: Path): Json => {
    const [first = null] = [...sides.values()].filter((side) => side !== undefined);
    if (isList(first)) return mapChildren(first, (_item, index) => vary(stepInto(sides, index), [...path, index]));
    if (isObject(first)) {
      const keys = unique([...sides.values()].flatMap(keysOf));
      return Object.fromEntries(keys.map((key) => [key, vary(stepInto(sides, key), [...path, key])]));
    }
    if (typeof first !== 'string') return first;
    // Only a variable can be missing on some clusters, and to Flux an empty one is as good as none.
    const texts = mapValues(sides, (side) => (typeof side === 'string' ? side : ''));
    const field = `${path.at(-1)}`;
    if (path[0] === 'substitute') return inventory.vary(texts, [field, camelCase(name, field)]);
    if (!path.some((step) => PATHS.includes(`${step}`))) return inventory.vary(texts, [camelCase(name, field)]);
    return inventory.varyPath(texts, ['overlay', camelCase(name, 'overlay')]);
  };
  const rest = mapValues(specs, (spec) => setIn(setIn(spec, ['sync'], undefined), ['helm', 'values'], undefined));
  const varied = setIn(vary(rest, []) as JsonObject, ['helm', 'values'], values.shared);

  const remainders = [...specs.keys()].map((cluster) => ({
    cluster,
    spec: compact({ values: values.rest.get(cluster), sync: sync.rest.get(cluster) }),
  }));
  const listed = units[0].draft.isPlain && !layout.unlisted.has(name) ? units : [];
  const uses = listed.flatMap((unit) => (layout.read.get(unit) ?? []).map((path) => ({ path, unit })));
  return {
    spec: compact({ ...varied, sync: sync.shared, dependsOn: dependsOn.length > 0 ? dependsOn : undefined }),
    variants: splitBy(remainders, ({ spec }) => canonicalJson(spec))
      .filter(([{ spec }]) => keysOf(spec).length > 0)
      .map((alike) => ({ clusters: alike.map(({ cluster }) => cluster), spec: alike[0].spec })),
    listed: mapValues(
      groupBy(uses, ({ path }) => path),
      (alike) => alike.map(({ unit }) => unit.cluster),
    ),
  };
}

/** Splits each cluster's map into what all share and the rest. `explain` may find one text for texts that differ. */
function common(
  sides: Sides,
  explain: (texts: ByCluster) => string | undefined,
): { shared: Json | undefined; rest: Sides } {
  const all = [...sides.values()];
  if (all.every((side) => equal(side, all[0]))) return { shared: all[0], rest: new Map() };
  const explained = all.every((side) => typeof side === 'string') ? explain(sides as ByCluster) : undefined;
  if (explained !== undefined) return { shared: explained, rest: new Map() };
  if (!all.every(isObject)) return { shared: undefined, rest: sides };
  const parts = unique(all.flatMap(keysOf)).map((key) => [key, common(stepInto(sides, key), explain)] as const);
  const gather = (pick: (part: ReturnType<typeof common>) => Json | undefined): Json | undefined => {
    const map = compact(Object.fromEntries(parts.map(([key, part]) => [key, pick(part)])));
    return keysOf(map).length > 0 ? map : undefined;
  };
  return {
    shared: gather(({ shared }) => shared),
    rest: mapValues(sides, (_side, cluster) => gather(({ rest }) => rest.get(cluster))),
  };
}

function stepInto(sides: Sides, step: string | number): Sides {
  return mapValues(sides, (side) => getIn(side, [step]));
}

function camelCase(...words: readonly string[]): string {
  return words.join('-').replace(/[^A-Za-z0-9]+(.?)/g, (_gap, letter: string) => letter.toUpperCase());
}
