import { posix } from 'node:path';
import { groupBy, splitBy, unique } from '../../../../core/collections.js';
import { stringAt } from '../../../../core/json.js';
import { idOf } from '../model.js';
import { replacePlaceholders } from '../placeholders.js';
import type { Share } from './draft.js';

/**
 * Names workloads after their Applications, less the words that only tell clusters apart. So `dev-web` and `prod-web`
 * become `web` if they go to different clusters, and one set makes them or they have the same source.
 */
export function namesOf(shares: readonly Share[]): Map<Share, string> {
  const names = new Map<Share, string>();
  for (const family of splitBy(shares, familyOf)) {
    const telling = new Set(splitBy(family, ({ application }) => application.cluster.name).flatMap(differingWords));
    const dropped = new Set(differingWords(family).filter((word) => !telling.has(word)));
    for (const share of family) {
      const kept = wordsOf(share).filter((word) => !dropped.has(word));
      const { parent } = share.application;
      const otherwise = parent?.kind === 'ApplicationSet' ? parent.name : posix.basename(sourceOf(share));
      names.set(share, kept.join('-') || otherwise);
    }
  }
  // Each further chart or kustomization of an Application adds its own name.
  for (const [, ...others] of splitBy(shares, ({ application }) => application))
    for (const share of others) names.set(share, unique([names.get(share), posix.basename(sourceOf(share))]).join('-'));
  return names;
}

/** The words that some of the names have, and others lack. */
function differingWords(shares: readonly Share[]): string[] {
  const uses = groupBy(
    shares.flatMap((share) => unique(wordsOf(share))),
    String,
  );
  return [...uses].filter(([, { length }]) => length < shares.length).map(([word]) => word);
}

function familyOf(share: Share): string {
  const { parent } = share.application;
  return parent?.kind === 'ApplicationSet' ? `set ${idOf(parent)}` : sourceOf(share);
}

/** The chart or the folder, without the part that names an environment. */
function sourceOf({ sources: [source], application: { cluster } }: Share): string {
  const path = source?.path ?? '';
  const [, above = path, last = ''] = /^(.+)\/([^/]+)$/.exec(path) ?? [];
  const isEnvironment = [cluster.name, ...cluster.name.split('-'), ...Object.values(cluster.labels)].includes(last);
  const stem = above.replace(/\/(overlays|envs|environments|clusters)$/, '');
  return stringAt(source?.spec, 'chart') ?? (isEnvironment || stem !== above ? stem : path);
}

function wordsOf({ application }: Share): string[] {
  const name = replacePlaceholders(stringAt(application.general, 'metadata', 'name') ?? '', () => '');
  return name
    .split('-')
    .map((word) => word.replace(/^\.+|\.+$/g, ''))
    .filter((word) => word !== '');
}
