import { groupBy, type NonEmpty, splitBy, unique } from '../../../../core/collections.js';
import { canonicalJson, type JsonObject, listAt, objectAt, stringAt } from '../../../../core/json.js';
import { matchesLabels } from '../../../../core/kube/labels.js';
import { orSkip } from '../../checkout.js';
import type { Draft, Skipped } from '../../model.js';
import { validName } from '../../workloads.js';
import type { Context } from '../context.js';
import { CLUSTER_NAME } from '../placeholders.js';
import { describe } from '../tree.js';
import { draftOf, type Share } from './draft.js';
import { namesOf } from './names.js';

/** Drafts each workload on all of its clusters. They share the files that are written for it, as far as those are alike. */
export async function draftsOf(
  shares: readonly Share[],
  context: Context,
  skipped: Skipped[],
): Promise<Map<Share, Draft>> {
  const names = namesOf(shares);
  const drafts = new Map<Share, Draft>();
  const { name: own } = context.clusters.all.find(({ secretLabels }) => secretLabels === undefined) ?? {};
  const isOwnUsed = shares.some(({ application }) => application.cluster.name === own);
  for (const [name = '', alike] of groupBy(shares, (share) => names.get(share))) {
    const draftEach = async (some: readonly Share[], home: string): Promise<void> => {
      for (const share of some) {
        const draft = await orSkip(describe(share.application), skipped, () => draftOf(share, name, home, context));
        if (draft) drafts.set(share, { ...draft, clusters: selectorOf(share, alike, isOwnUsed ? own : undefined) });
      }
    };
    const home = freeFolder(validName(name), alike, context);
    await draftEach(alike, home);
    const variants = splitBy(alike, (share) => canonicalJson([...(drafts.get(share)?.written ?? [])]));
    if (variants.length === 1) continue;
    for (const [index, word] of wordsFor(variants).entries()) await draftEach(variants[index] ?? [], `${home}/${word}`);
  }
  return drafts;
}

/** A new folder beside the workload's source, so that the two can move together. */
function freeFolder(name: string, [share]: readonly Share[], { checkout }: Context): string {
  let folder = (share?.sources[0]?.path ?? '').replace(/[^/]*$/, '') + name;
  while (checkout.typeOf(folder)) folder += '-settings';
  return folder;
}

/** A word for each group: its value of a label that tells the groups apart, or else its first cluster. */
function wordsFor(groups: readonly NonEmpty<Share>[]): string[] {
  const valuesOf = (key: string): string[] =>
    groups.flatMap((group) => unique(group.map(({ application }) => application.cluster.labels[key] ?? '')));
  const telling = Object.keys(groups[0]?.[0].application.cluster.labels ?? {})
    .map(valuesOf)
    .find(
      (values) => values.length === groups.length && unique(values).length === values.length && !values.includes(''),
    );
  return telling ?? groups.map(([{ application }]) => application.cluster.name);
}

/** `own` is Argo CD's own cluster, if that is in the fleet and has no Secret. Any selector of Argo CD's leaves it out. */
function selectorOf(share: Share, alike: readonly Share[], own: string | undefined): JsonObject | undefined {
  const { selector } = share.application;
  const names = (): string[] => unique(alike.map(({ application }) => application.cluster.name)).sort();
  if (!selector) return needsOwnFiles(share) ? { names: names() } : undefined;
  const isTooWide = own !== undefined && matchesLabels(selector, {}) && !names().includes(own);
  return isTooWide ? { ...selector, where: `cluster.name != '${own}'` } : selector;
}

/** Whether a further cluster would fail for want of a file or a folder of its name. */
function needsOwnFiles({ sources }: Share): boolean {
  return sources.some(({ general }) => {
    const helm = objectAt(general, 'helm');
    const values = helm?.ignoreMissingValueFiles === true ? [] : listAt(helm, 'valueFiles');
    return canonicalJson([stringAt(general, 'path') ?? '', values]).includes(CLUSTER_NAME);
  });
}
