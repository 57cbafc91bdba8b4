import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import { getIn } from '../../core/json.js';
import { imagesIn, keysOfImages, unsetImageOf } from '../../core/kube/images.js';
import { INSTALLERS } from '../../core/kube/installers.js';
import { describeObject, groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { UNKNOWN } from '../../core/model/rules/reads.js';
import { listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import { type UnitReader, unitReader } from '../unit-reader.js';
import { compileImagePattern, compileNearMiss } from './image-pattern.js';
import type { Place } from './last-confirmed.js';
import { type Answer, type GetOptions, type Survey, survey } from './survey.js';
import { isUnsettled } from './unconfirmed.js';

export interface GetImagesOptions extends GetOptions {
  /** A name or a glob, with or without the registry, the tag and the digest. Default: every image. */
  readonly image?: string;
}

export interface ImageRow {
  readonly image: string;
  readonly workload: string;
  readonly clusters: readonly string[];
  /** The same in few words. */
  readonly where: string;
}

export interface GetImagesResult extends Answer<ImageRow & { readonly unconfirmed: readonly string[] }> {
  /** No longer published for these clusters, but no report shows that it has gone. */
  readonly lingering: readonly ImageRow[];
  /** Named outside any container, as in an operator's settings, so it may run. */
  readonly mentioned: readonly ImageRow[];
}

/** What an object says about images. `text` is an image, or for `hidden` the object whose images cannot be seen. */
export interface Sighting {
  readonly is: 'running' | 'mentioned' | 'hidden';
  readonly text: string;
}

export function sightingsReader(output: Output, { kinds, diagnostics }: Survey): UnitReader<Sighting> {
  return unitReader(output, (object) => sightingsIn(object, kinds), diagnostics, withoutOtherWords(kinds));
}

/** Clusters' files mostly differ in one-word values, such as a label or a count. This drops those that say nothing here. */
function withoutOtherWords(kinds: WorkloadKinds): ((text: string) => string) | undefined {
  const keys = [...keysOfImages(kinds), 'apiVersion', 'kind', 'namespace'];
  if (!keys.every((key) => /^[\w-]+$/.test(key) && !/^\d+$/.test(key))) return undefined;
  const word = new RegExp(`: (?<!\\b(?:${keys.join('|')})"?: )"?[\\w.-]+"?$`, 'gm');
  return (text) => text.replace(word, ':');
}

function sightingsIn(object: KubeObject, kinds: WorkloadKinds): Sighting[] {
  const images = imagesIn(object, kinds);
  const seen = images.filter(({ image }) => image !== UNKNOWN && !image.includes('${'));
  const { podSpec } = kinds.of(object) ?? {};
  const hidesImages =
    seen.length < images.length ||
    unsetImageOf(object) !== undefined ||
    INSTALLERS.includes(groupKindOf(object)) ||
    (podSpec !== undefined && getIn(object, podSpec) === UNKNOWN);
  return [
    ...seen.map(({ image, basis }): Sighting => ({ is: basis === 'guessed' ? 'mentioned' : 'running', text: image })),
    ...(hidesImages ? [{ is: 'hidden', text: describeObject(object) } as const] : []),
  ];
}

/** By workload, then by image: the clusters. */
class Tally {
  private readonly workloads = new Map<string, Map<string, Set<string>>>();

  add(image: string, { cluster, workload }: Place): void {
    const images = getOrCreate(this.workloads, workload, () => new Map<string, Set<string>>());
    getOrCreate(images, image, () => new Set()).add(cluster);
  }

  rows(matches: (image: string) => boolean, { describe }: Pick<Survey, 'describe'>): ImageRow[] {
    const rows = [...this.workloads].flatMap(([workload, images]) =>
      [...images]
        .filter(([image]) => matches(image))
        .map(([image, names]) => {
          const clusters = [...names].sort();
          return { image, workload, clusters, where: describe(clusters) };
        }),
    );
    return sortBy(rows, ({ image, workload }) => `${image}\0${workload}`);
  }
}

/** Which image is published for which clusters, and which they may still run. */
export async function getImages(options: GetImagesOptions): Promise<GetImagesResult> {
  const asked = await survey(options);
  const { output, clusters, diagnostics } = asked;
  const { image: pattern = '*' } = options;
  const matches = compileImagePattern(pattern);
  const read = sightingsReader(output, asked);
  const tallies = { running: new Tally(), mentioned: new Tally(), hidden: new Tally() };
  for (const cluster of clusters) {
    for (const workload of output.workloadsOn(cluster))
      for (const { is, text } of read(cluster, workload)) tallies[is].add(text, { cluster, workload });
  }
  const hidden = unique(tallies.hidden.rows(() => true, asked).map(({ image }) => image));
  if (hidden.length > 0) {
    diagnostics.warning(
      undefined,
      `the output does not show all the images of ${listSome(hidden)}`,
      'An operator or a chart chooses them, Flux fills them in, or SOPS has encrypted them. Look on the clusters.',
    );
  }

  const unsure = unique(tallies.running.rows(compileNearMiss(pattern), asked).map(({ image }) => image));
  if (unsure.length > 0) {
    const message = `it is not known whether ${pattern} is ${listSome(unsure)}`;
    diagnostics.warning(undefined, message, 'Only the registry knows which digest a tag has. Look it up there.');
  }

  const lingering = await lingeringImages(asked, read);
  const rows = tallies.running.rows(matches, asked).map((row) => ({
    ...row,
    unconfirmed: row.clusters.filter((cluster) => asked.isUnconfirmed(cluster, row.workload)),
  }));
  const isListed = new Set(rows.map(({ image, workload, where }) => [image, workload, where].join()));
  const mentioned = tallies.mentioned
    .rows(matches, asked)
    .filter(({ image, workload, where }) => !isListed.has([image, workload, where].join()));
  return { ...asked.answer(rows), lingering: lingering.rows(matches, asked), mentioned };
}

export function runningIn(sightings: readonly Sighting[]): string[] {
  return unique(sightings.flatMap(({ is, text }) => (is === 'running' ? text : [])));
}

async function lingeringImages(asked: Survey, readPublished: UnitReader<Sighting>): Promise<Tally> {
  const { clusters, reports, unconfirmed, diagnostics } = asked;
  const doubted = unconfirmed.map(({ workload }) => workload);
  const places = clusters.flatMap((cluster) => {
    const report = reports.get(cluster);
    return unique(report ? [...Object.keys(report.workloads), ...doubted] : [])
      .filter((workload) => asked.isUnconfirmed(cluster, workload) || isUnsettled(report, workload))
      .map((workload) => ({ cluster, workload }));
  });
  const lingering = new Tally();
  if (places.length === 0) return lingering;
  const { sinceConfirmed } = await import('./last-confirmed.js');
  const unknown = await sinceConfirmed(asked, places, (output, open) => {
    const read = sightingsReader(output, asked);
    for (const place of open) {
      const [then, now] = [read, readPublished].map((each) => runningIn(each(place.cluster, place.workload)));
      for (const image of then ?? []) if (!now?.includes(image)) lingering.add(image, place);
    }
  });
  const remedy =
    "Git's recent history holds no files that a report showed to run well. `fanfold status` says what the cluster reports.";
  for (const { cluster, workload } of unknown)
    diagnostics.warning(undefined, `it is not known which images ${workload} last ran`, remedy, { cluster });
  return lingering;
}
