import { groupBy, sortBy, unique } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { compileGlob, isGlob } from '../../core/glob.js';
import { own } from '../../core/json.js';
import { compileLabelSelector } from '../../core/kube/labels.js';
import { parseSelector } from '../../core/kube/selector-text.js';
import type { Cluster } from '../../core/model/fleet.js';
import { emptySelectionHint } from '../../core/model/selectors.js';
import { listSome, suggest } from '../../core/words.js';

/** Some clusters that go together. */
export interface Loss {
  /** As the user would name them. */
  readonly without: string;
  readonly clusters: readonly Cluster[];
}

/** One loss for each value of the label `each`, or else one in all. The clusters of `without` go in every one. */
export function lossesOf(
  all: readonly Cluster[],
  { without, each }: { readonly without: readonly string[]; readonly each?: string },
  diagnostics: Diagnostics,
): Loss[] {
  const always = without.flatMap((selector) => selected(selector, all));
  const loss = (names: readonly string[], clusters: readonly Cluster[]): Loss => ({
    without: names.join(' and '),
    clusters: sortBy(unique(clusters), ({ name }) => name),
  });
  if (each === undefined) return [loss(without, always)];
  const byValue = groupBy(all, ({ labels }) => own(labels, each));
  const others = byValue.get(undefined) ?? [];
  if (others.length === all.length) {
    const labels = unique(all.flatMap((cluster) => Object.keys(cluster.labels))).sort();
    throw failure(
      `no cluster has the label "${each}"`,
      suggest(each, labels, `The labels are ${listSome(labels, 8) || 'none'}.`),
    );
  }
  for (const { name } of others.filter((cluster) => !always.includes(cluster)))
    diagnostics.warning(undefined, `a cluster without the label ${each} is in no drill`, 'Give it the label.', {
      cluster: name,
    });
  const values = [...byValue.keys()].filter((value) => value !== undefined).sort();
  return values.map((value) => loss([...without, `${each}=${value}`], [...always, ...(byValue.get(value) ?? [])]));
}

/** A cluster's name comes before a label of the same name. */
function selected(selector: string, all: readonly Cluster[]): Cluster[] {
  const names = selector.split(',').map((name) => name.trim());
  const named = names.map((name) => all.filter((cluster) => compileGlob(name)(cluster.name)));
  if (named.every((clusters) => clusters.length > 0)) return named.flat();

  const unknown = names.find((_name, index) => named[index]?.length === 0) ?? '';
  const known = all.map(({ name }) => name);
  const byName = (): Error =>
    failure(
      `no cluster matches "${unknown}"`,
      suggest(unknown, known, "Give a cluster's name, or a selector such as region=eu."),
    );
  const areNames = /^[\w.*?, -]+$/.test(selector) && !names.some((name) => name === '' || name.includes(' '));
  if (areNames && isGlob(selector)) throw byName();
  const matchExpressions = parseSelector(selector);
  if ('problem' in matchExpressions)
    throw failure(`"${selector}" is not a selector: ${matchExpressions.problem}`, matchExpressions.remedy);
  const matches = compileLabelSelector({ matchExpressions });
  const found = all.filter(({ labels }) => matches(labels));
  if (found.length > 0) return found;
  throw areNames
    ? byName()
    : failure(`no cluster matches "${selector}"`, emptySelectionHint({ matchExpressions }, all));
}
