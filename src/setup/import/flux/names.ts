import { groupBy, splitBy } from '../../../core/collections.js';
import { validName } from '../workloads.js';
import type { Converted } from './cluster.js';

export interface Placed {
  readonly cluster: string;
  readonly unit: Converted;
}

/** A workload's name for each unit: the same for one application on every cluster, and unique on each. */
export function workloadNames(all: readonly Placed[]): Map<Converted, string> {
  const names = new Map(all.map(({ unit }) => [unit, unit.parent ? unit.name : 'cluster-root']));
  const nameOf = ({ unit }: Placed): string => names.get(unit) ?? '';
  for (const twins of splitBy(all, (each) => `${each.cluster} ${nameOf(each)}`))
    if (twins.length > 1) for (const each of twins) names.set(each.unit, `${each.unit.namespace}-${nameOf(each)}`);

  // Units on different clusters are one application if their names, or else their paths, differ only by the cluster.
  for (const keyOf of [(each: Placed) => withoutCluster(nameOf(each), each), pathOf]) {
    const byName = groupBy(all, nameOf);
    for (const alike of splitBy(all, keyOf)) {
      const isOnePerCluster = (units: readonly Placed[]): boolean =>
        splitBy(units, ({ cluster }) => cluster).length === units.length;
      const name = withoutCluster(nameOf(alike[0]), alike[0]);
      const namesakes = [...new Set([name, ...alike.map(nameOf)])].flatMap((each) => byName.get(each) ?? []);
      if (splitBy(alike, nameOf).length === 1 || !isOnePerCluster(namesakes)) continue;
      for (const each of namesakes) byName.delete(nameOf(each));
      for (const { unit } of namesakes) names.set(unit, name);
      byName.set(name, namesakes);
    }
  }
  return new Map([...names].map(([unit, name]) => [unit, validName(name)]));
}

function pathOf(placed: Placed): string {
  const { artifact, top, path } = placed.unit.built.inputs;
  const folder = artifact.origins.get(top)?.replace(/\/?[^/]*$/, '') ?? path;
  return placed.unit.parent ? withoutCluster(folder.replaceAll('/', '-'), placed) : '';
}

/** Drops the words of the cluster's name, and their short and long forms, such as `prod` for `production`. */
function withoutCluster(name: string, { cluster }: Placed): string {
  const isShort = (short: string, long: string): boolean =>
    short === long || (short.length > 2 && long.startsWith(short));
  const isClusters = (word: string): boolean =>
    cluster.split('-').some((part) => isShort(word, part) || isShort(part, word));
  return (
    name
      .split('-')
      .filter((word) => !isClusters(word))
      .join('-') || name
  );
}
