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
import { compileImagePattern } from './image-pattern.js';
import type { Place } from './last-confirmed.js';
import { type Answer, type GetOptions, type Survey, survey } from './survey.js';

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
  /** No longer published for these clusters, but in the files that they last confirmed. */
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
  private readonly workloads = new Map<string, Map<string, string[]>>();

  add(image: string, { cluster, workload }: Place): void {
    const clusters = getOrCreate(
      getOrCreate(this.workloads, workload, () => new Map<string, string[]>()),
      image,
      () => [],
    );
    if (clusters.at(-1) !== cluster) clusters.push(cluster);
  }

  rows(matches: (image: string) => boolean, { describe }: Pick<Survey, 'describe'>): ImageRow[] {
    const rows = [...this.workloads].flatMap(([workload, images]) =>
      [...images]
        .filter(([image]) => matches(image))
        .map(([image, clusters]) => ({ image, workload, clusters: clusters.sort(), where: describe(clusters) })),
    );
    return sortBy(rows, ({ image, workload }) => `${image}\0${workload}`);
  }
}

/** Which image is published for which clusters, and which they still ran when they last confirmed anything. */
export async function getImages(options: GetImagesOptions): Promise<GetImagesResult> {
  const asked = await survey(options);
  const { output, clusters, diagnostics } = asked;
  const matches = options.image === undefined ? () => true : compileImagePattern(options.image);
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

  const confirmed = await confirmedImages(asked);
  const lingering = new Tally();
  for (const { place, images } of confirmed.values()) {
    const published = runningIn(read(place.cluster, place.workload));
    for (const image of images) if (!published.includes(image)) lingering.add(image, place);
  }
  const doubted = new Map(asked.unconfirmed.map((each) => [each.workload, new Set(each.clusters)]));
  const rows = tallies.running.rows(matches, asked).map((row) => {
    const isInDoubt = (cluster: string): boolean =>
      doubted.get(row.workload)?.has(cluster) === true &&
      !(confirmed.size > 0 && confirmed.get(`${cluster}/${row.workload}`)?.images.includes(row.image));
    return { ...row, unconfirmed: row.clusters.filter(isInDoubt) };
  });
  const isListed = new Set(rows.map(({ image, workload, where }) => [image, workload, where].join()));
  const mentioned = tallies.mentioned
    .rows(matches, asked)
    .filter(({ image, workload, where }) => !isListed.has([image, workload, where].join()));
  return { ...asked.answer(rows), lingering: lingering.rows(matches, asked), mentioned };
}

export function runningIn(sightings: readonly Sighting[]): string[] {
  return unique(sightings.flatMap(({ is, text }) => (is === 'running' ? text : [])));
}

/** By `<cluster>/<workload>`, where what is published is not confirmed: the images of the last files that were. */
async function confirmedImages(asked: Survey): Promise<Map<string, { place: Place; images: string[] }>> {
  const found = new Map<string, { place: Place; images: string[] }>();
  const places = asked.unconfirmed.flatMap(({ workload, clusters }) =>
    clusters.filter((cluster) => asked.reports.has(cluster)).map((cluster) => ({ cluster, workload })),
  );
  if (places.length === 0) return found;
  for await (const [output, held] of (await import('./last-confirmed.js')).lastConfirmed(asked, places)) {
    const read = sightingsReader(output, asked);
    for (const place of held)
      found.set(`${place.cluster}/${place.workload}`, {
        place,
        images: runningIn(read(place.cluster, place.workload)),
      });
  }
  for (const { cluster, workload } of places.filter((each) => !found.has(`${each.cluster}/${each.workload}`))) {
    const remedy =
      "Git's recent history holds no files that a report confirmed. `fanfold status` says what the cluster reports.";
    asked.diagnostics.warning(undefined, `it is not known which images ${workload} last ran`, remedy, { cluster });
  }
  return found;
}
