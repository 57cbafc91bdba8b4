import { groupBy, type NonEmpty, sortBy, splitBy, unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson, isList, isObject, type Json, mapChildren } from '../../core/json.js';
import { opener } from '../../core/model/expressions/scan.js';
import { isName } from '../../core/model/names.js';
import type { OldUnit } from './model.js';

/** The old units that become one workload, at most one for each cluster. */
export interface NewWorkload {
  readonly name: string;
  readonly units: NonEmpty<OldUnit>;
  readonly dependsOn: readonly string[];
}

type Group = NonEmpty<OldUnit>;

/** Puts units of one name together, as far as one Workload can describe them all. */
export function groupUnits(units: readonly OldUnit[]): NewWorkload[] {
  const byId = groupBy(units, ({ cluster, id }) => `${cluster} ${id}`);
  const awaited = ({ cluster, after }: OldUnit): OldUnit[] => after.flatMap((id) => byId.get(`${cluster} ${id}`) ?? []);
  const alike = splitBy(units, ({ draft }) =>
    canonicalJson([draft.name, draft.isPlain ?? false, outlineOf(draft.spec)]),
  );
  let groups = alike.flatMap((group) => {
    const onCluster = groupBy(group, ({ cluster }) => cluster);
    return splitBy(group, (unit) => onCluster.get(unit.cluster)?.indexOf(unit));
  });

  // A workload's dependencies must be on all its clusters, so a group is split until they are.
  for (;;) {
    const indexOf = new Map(groups.flatMap((group, index) => group.map((unit) => [unit, index] as const)));
    const needsOf = (unit: OldUnit): number[] => awaited(unit).flatMap((other) => indexOf.get(other) ?? []);
    const clustersOf = groups.map((group) => new Set(group.map(({ cluster }) => cluster)));
    const split = groups.flatMap((group) => {
      const isPartial = (index: number): boolean => group.some(({ cluster }) => !clustersOf[index]?.has(cluster));
      return splitBy(group, (unit) => unique(needsOf(unit).filter(isPartial)).sort().join());
    });
    if (split.length === groups.length) {
      const names = namesOf(groups);
      const workloads = groups.map((group, index) => {
        const dependsOn = unique(group.flatMap(needsOf).flatMap((other) => names[other] ?? [])).sort();
        return { name: names[index] ?? '', units: group, dependsOn };
      });
      return sortBy(workloads, ({ name }) => name);
    }
    groups = split;
  }
}

/** A spec without its plain strings, which expressions can vary, and without the parts that may differ in any way. */
function outlineOf(value: Json): Json {
  if (!isList(value) && !isObject(value)) return typeof value === 'string' && !value.includes(opener) ? '' : value;
  const children = mapChildren(value, (child, key) => (key === 'substitute' ? true : outlineOf(child)));
  if (!isObject(children)) return children;
  const { sync: _sync, values: _values, ...rest } = children;
  return rest;
}

/** Groups that want the same name are told apart by their cluster, their namespace, or a number. */
function namesOf(groups: readonly Group[]): string[] {
  const namesakes = groupBy(groups, ([{ draft }]) => validName(draft.name));
  const taken = new Set(namesakes.keys());
  return groups.map((group) => {
    const base = validName(group[0].draft.name);
    const rivals = namesakes.get(base) ?? [];
    if (rivals.length === 1) return base;
    const suffixes = [
      ([{ cluster }]: Group): string => cluster,
      ([{ draft }]: Group): string => draft.spec.namespace ?? '',
      ([{ id }]: Group): string => id.split('/')[0] ?? '',
    ];
    const suffixOf = suffixes.find(
      (of) => rivals.every((each) => isName(of(each))) && unique(rivals.map(of)).length === rivals.length,
    );
    let name = validName(`${base}-${suffixOf?.(group) ?? rivals.indexOf(group) + 1}`);
    while (taken.has(name)) name = validName(`${name}-2`);
    taken.add(name);
    return name;
  });
}

export function validName(text: string): string {
  const name = text
    .toLowerCase()
    .replace(/[^a-z0-9.]+/g, '-')
    .replace(/^[.-]+|[.-]+$/g, '');
  return isName(name) ? name : `${name.slice(0, 48).replaceAll('.', '-') || 'app'}-${shortHash(text)}`;
}
