import type { SemVer } from 'semver';
import coerce from 'semver/functions/coerce.js';
import { compareText, getOrCreate, groupBy, sortBy, splitBy, unique } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { own } from '../../core/json.js';
import { imageName, parseImage } from '../../core/kube/images.js';
import { listSome, suggest } from '../../core/words.js';
import { releaseOn } from '../../deliver/releases/ledger.js';
import { type Held, heldIn } from '../../deliver/rollouts/waiting.js';
import { type Rollout, type Rollouts, readRollouts } from '../../output/state/rollouts.js';
import { runningIn, type Sighting, sightingsReader } from './images.js';
import { type Answer, type GetOptions, type Survey, survey } from './survey.js';

export interface GetVersionsOptions extends GetOptions {
  /** Default: every one. */
  readonly workload?: string;
  /** `wave`, or a label of the clusters. Default: the waves if every workload has them, and otherwise the environment. */
  readonly by?: string;
}

/** Some clusters of one group that have the same version of a workload. */
export interface VersionRow {
  readonly workload: string;
  /** The wave, or the label's value. */
  readonly group: string;
  /** The tags that tell this version from the workload's others, or else all its tags. */
  readonly version: string;
  readonly images: readonly string[];
  /** For a workload whose releases are tracked. */
  readonly release?: string;
  readonly clusters: readonly string[];
  /** Why it lags, if it does. */
  readonly lag?: string;
  readonly unconfirmed: readonly string[];
}

export interface GetVersionsResult extends Answer<VersionRow> {
  readonly by: string;
  /** In the order of the table's columns. */
  readonly groups: readonly string[];
}

const WAVE = 'wave';
const NO_GROUP = '(none)';
const ENVIRONMENTS = ['env', 'environment', 'stage', 'tier'];

/** Puts workloads against waves or a label's values. Lag is judged against the whole fleet, whichever clusters are shown. */
export async function getVersions(options: GetVersionsOptions): Promise<GetVersionsResult> {
  const asked = await survey(options);
  const { output, inventory, diagnostics } = asked;
  const places = groupBy(output.places(), ({ workload }) => workload);
  const workloads = chosenOf([...places.keys()].sort(), options.workload);
  const rollouts = readRollouts(output, diagnostics);
  const by = dimensionOf(options.by, workloads, rollouts, asked);
  const [read, shown, held] = [sightingsReader(output, asked), new Set(asked.clusters), heldIn(rollouts)];
  const lists = new Map<readonly Sighting[], string[]>();

  const rows = workloads.flatMap((workload) => {
    const rollout = rollouts.get(workload);
    const waves = new Map(wavesOf(rollout).flatMap(({ name, clusters }) => clusters.map((each) => [each, name])));
    const waits = new Map(
      held
        .filter((each) => each.workload === workload)
        .flatMap((each) => each.clusters.map((name) => [name, waitOf(each)])),
    );
    const copies = (places.get(workload) ?? []).map(({ cluster }) => {
      const sightings = read(cluster, workload);
      const group = (by === WAVE ? waves.get(cluster) : own(inventory.get(cluster)?.labels, by)) ?? NO_GROUP;
      const images = getOrCreate(lists, sightings, () => runningIn(sightings).sort());
      return { cluster, group, images, release: rollout && releaseOn(rollout, cluster)?.id, wait: waits.get(cluster) };
    });
    const { versionOf, newerThan } = comparison(copies.map(({ images }) => images));
    const visible = copies.filter(({ cluster }) => shown.has(cluster));
    return splitBy(visible, ({ group, images, release, wait }) => [group, release, wait, ...images].join('\n')).map(
      (alike) => {
        const [{ group, images, release, wait }] = alike;
        // After a rollback or a downgrade that goes in waves, the higher tag is the older release.
        const lag = wait ?? (waits.size === 0 ? newerThan(images) : undefined);
        const clusters = alike.map(({ cluster }) => cluster);
        return {
          ...{ workload, group, version: versionOf(images), images, ...(release && { release }) },
          ...{
            clusters,
            ...(lag && { lag }),
            unconfirmed: clusters.filter((cluster) => asked.isUnconfirmed(cluster, workload)),
          },
        };
      },
    );
  });
  const inOrder =
    by === WAVE
      ? workloads.flatMap((each) => wavesOf(rollouts.get(each)).map(({ name }) => name))
      : rows.map(({ group }) => group).sort(compareText);
  const used = new Set(rows.map(({ group }) => group));
  const groups = unique([...inOrder.filter((group) => group !== NO_GROUP), NO_GROUP]).filter((group) =>
    used.has(group),
  );
  const sorted = rows.sort(
    (a, b) => compareText(a.workload, b.workload) || groups.indexOf(a.group) - groups.indexOf(b.group),
  );
  const answer = asked.answer(sorted);
  return {
    ...answer,
    by,
    groups,
    unconfirmed: answer.unconfirmed.filter(({ workload }) => workloads.includes(workload)),
  };
}

function chosenOf(known: readonly string[], name: string | undefined): readonly string[] {
  if (name === undefined) return known;
  if (known.includes(name)) return [name];
  throw failure(
    `the output has no workload named "${name}"`,
    suggest(name, known, `It has ${listSome(known, 8) || 'none'}.`),
  );
}

/** A workload that only a Hold selects has one wave, which nobody named. */
function wavesOf(rollout: Rollout | undefined): Rollout['waves'] {
  return rollout?.policy === undefined ? [] : rollout.waves;
}

function dimensionOf(
  by: string | undefined,
  workloads: readonly string[],
  rollouts: Rollouts,
  { fleet }: Survey,
): string {
  const labels = unique(fleet.clusters.flatMap((cluster) => Object.keys(cluster.labels))).sort();
  if (by === undefined) {
    const hasWaves = workloads.every((workload) => wavesOf(rollouts.get(workload)).length > 0);
    return (hasWaves ? undefined : ENVIRONMENTS.find((label) => labels.includes(label))) ?? WAVE;
  }
  if (by === WAVE || labels.includes(by)) return by;
  const choices = [WAVE, ...labels];
  throw failure(`no cluster has the label "${by}"`, suggest(by, choices, `The choices are ${listSome(choices, 8)}.`));
}

function waitOf({ wave, hold, rejected, change }: Held): string {
  if (rejected !== undefined) return `is kept from release ${rejected}, which was stopped`;
  if (hold !== undefined) return `is kept by Hold ${hold}`;
  if (wave === undefined) return 'waits for a handover';
  return `waits for wave ${wave}${change === 'removal' ? ' to remove it' : ''}`;
}

/** Compares one workload's lists of images. An image is known by its last name, since clusters often use mirrors. */
function comparison(lists: readonly (readonly string[])[]): {
  versionOf: (images: readonly string[]) => string;
  newerThan: (images: readonly string[]) => string | undefined;
} {
  const nameOf = (image: string): string => imageName(parseImage(image)).replace(/.*\//, '');
  const tagsIn = (images: readonly string[], name: string): string[] =>
    unique(images.filter((each) => nameOf(each) === name).map(tagOf)).sort();
  const distinct = [...new Map(unique(lists).map((images) => [images.join(), images])).values()];
  const names = unique(distinct.flat().map(nameOf)).sort();
  const tagsOf = (name: string): string[][] =>
    distinct.map((images) => tagsIn(images, name)).filter((tags) => tags.length > 0);
  const telling = names.filter((name) => unique(tagsOf(name).map(String)).length > 1);
  const highest = new Map(telling.map((name) => [name, highestOf(tagsOf(name).flat())]));
  return {
    versionOf(images) {
      const tags = telling.flatMap((name) => tagsIn(images, name));
      const shown = unique(tags.length > 0 ? tags : sortBy(images, nameOf).map(tagOf));
      return shown.length > 3 ? `${shown.slice(0, 2).join('+')}+…` : shown.join('+') || 'no image';
    },
    newerThan(images) {
      const name = telling.find((each) => isHigher(highest.get(each), highestOf(tagsIn(images, each))));
      return name && `is behind ${name}:${highest.get(name)}, which other clusters have`;
    },
  };
}

function tagOf(image: string): string {
  const { tag, digest } = parseImage(image);
  return [tag ?? (digest ? '' : 'latest'), digest?.replace(/^\w+:(.{7}).*/, '$1')]
    .filter((each) => each !== undefined)
    .join('@');
}

function highestOf(tags: readonly string[]): string | undefined {
  return tags
    .filter(numberOf)
    .reduce<string | undefined>((best, tag) => (!best || isHigher(tag, best) ? tag : best), undefined);
}

function isHigher(a: string | undefined, b: string | undefined): boolean {
  const [first, second] = [a, b].map(numberOf);
  return first !== undefined && second !== undefined && first.compare(second) > 0;
}

/** Only a tag that starts like `1.2` or `v3` has an order; a commit's hash has none. A suffix such as `-alpine` is no step. */
function numberOf(tag: string | undefined): SemVer | undefined {
  const start = /^v?\d{1,6}(\.\d+){0,2}(-(alpha|beta|rc)[.\d]*)?(?=$|[-_.@])/.exec(tag ?? '')?.[0];
  return (start && coerce(start, { includePrerelease: true })) || undefined;
}
