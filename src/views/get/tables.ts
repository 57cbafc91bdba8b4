// Each answer as a table for people, and as CSV with one cluster on each line.
import { groupBy, sortBy, splitBy } from '../../core/collections.js';
import { amountIn, formatAmount, RESOURCE_NAMES, RESOURCES, type Resource } from '../../core/kube/amounts.js';
import { capLines, count, listSome } from '../../core/words.js';
import { abbreviate } from '../../system/store/git/repository.js';
import { columns } from '../formats/columns.js';
import type { Cell } from '../formats/csv.js';
import { oneLine } from '../formats/lines.js';
import { joinBlocks } from '../formats/terminal.js';
import type { GetImagesResult, ImageRow } from './images.js';
import type { GetObjectsResult } from './objects.js';
import type { GetRequestsResult, RequestsRow } from './requests.js';
import type { Answer } from './survey.js';
import type { GetVersionsResult, VersionRow } from './versions.js';

export interface Layout<Result> {
  text(result: Result): string;
  csv(result: Result): Cell[][];
}

export const images: Layout<GetImagesResult> = {
  text(result) {
    const { rows, lingering, mentioned, reported } = result;
    const line = ({ image, workload, where }: ImageRow, note: string): string[] => [image, workload, where, note];
    const doubt = ({ clusters, unconfirmed }: (typeof rows)[number]): string =>
      !reported || unconfirmed.length === 0
        ? ''
        : `not confirmed${unconfirmed.length < clusters.length ? ` on ${listSome(unconfirmed)}` : ''}`;
    const lines = [
      ...rows.map((row) => line(row, doubt(row))),
      ...lingering.map((row) => line(row, 'no longer published, but may still run')),
      ...mentioned.map((row) => line(row, 'named outside a container, so it may run')),
    ];
    const empty = 'No image matches. To search within names, use a pattern such as "*ssl*".';
    return page(
      result,
      ['IMAGE', 'WORKLOAD', 'CLUSTERS', 'NOTE'],
      sortBy(lines, ([image = '']) => image),
      { empty, notes: lines.length > 0 ? [] : doubts(result) },
    );
  },
  csv({ rows, lingering, mentioned }) {
    const lines = ({ image, workload, clusters }: ImageRow, state: (cluster: string) => string): Cell[][] =>
      clusters.map((cluster) => [image, workload, cluster, state(cluster)]);
    return [
      ['image', 'workload', 'cluster', 'state'],
      ...rows.flatMap((row) => {
        const doubted = new Set(row.unconfirmed);
        return lines(row, (cluster) => (doubted.has(cluster) ? 'unconfirmed' : 'confirmed'));
      }),
      ...lingering.flatMap((row) => lines(row, () => 'lingering')),
      ...mentioned.flatMap((row) => lines(row, () => 'mentioned')),
    ];
  },
};

export const versions: Layout<GetVersionsResult> = {
  text(result) {
    const { rows, groups, reported } = result;
    const marked = ({ version, lag, unconfirmed }: VersionRow): string =>
      `${version}${lag ? '*' : ''}${reported && unconfirmed.length > 0 ? '?' : ''}`;
    const clustersOf = (alike: readonly VersionRow[]): string[] => alike.flatMap(({ clusters }) => clusters).sort();
    const cell = (own: readonly VersionRow[] = []): string => {
      const parts = [...groupBy(own, marked)].map(([text, alike], _index, all) =>
        all.length > 1 ? `${text} (${clustersOf(alike).length})` : text,
      );
      return capLines(parts, 3).join(', ') || '-';
    };
    const lines = splitBy(rows, ({ workload }) => workload).map((own) => {
      const byGroup = groupBy(own, ({ group }) => group);
      return [own[0].workload, ...groups.map((group) => cell(byGroup.get(group)))];
    });
    const lags = splitBy(
      rows.filter(({ lag }) => lag),
      ({ workload, lag }) => `${workload} ${lag}`,
    ).map((alike) => `* ${alike[0].workload} on ${listSome(clustersOf(alike))} ${alike[0].lag}.`);
    const headings =
      groups.length === 1 && groups[0] === '(none)' ? ['VERSION'] : groups.map((group) => group.toUpperCase());
    return page(result, ['WORKLOAD', ...headings], lines, { notes: [...lags, ...doubts(result, '? ')] });
  },
  csv: ({ rows, by }) => [
    ['workload', by, 'cluster', 'version', 'release', 'lag', 'confirmed', 'images'],
    ...rows.flatMap(({ workload, group, clusters, version, release, lag, unconfirmed, images: all }) =>
      clusters.map((cluster) => [
        workload,
        group,
        cluster,
        version,
        release,
        lag,
        !unconfirmed.includes(cluster),
        all.join(' '),
      ]),
    ),
  ],
};

export const requests: Layout<GetRequestsResult> = {
  text(result) {
    const lines = result.rows.map((row) => {
      const canGrow = RESOURCES.some((resource) => row.most[resource] > row[resource]);
      return [
        ...[row.cluster, String(row.pods), ...RESOURCES.map((resource) => usage(row, resource))],
        ...RESOURCES.map((resource) => (canGrow ? usage({ ...row, ...row.most }, resource) : '')),
        row.overloaded ? 'over capacity' : '',
      ];
    });
    const names = RESOURCES.map((resource) => RESOURCE_NAMES[resource].toUpperCase());
    const notes = result.assumptions.map(({ message, objects }) => `${message}: ${listSome(objects)}.`);
    const headings = ['CLUSTER', 'PODS', ...names, ...names.map((name) => `MAX-${name}`), 'NOTE'];
    return page(result, headings, lines, { notes: [...notes, ...doubts(result)] });
  },
  csv: ({ rows }) => [
    ['cluster', 'cpu', 'memory', 'pods', 'maxCpu', 'maxMemory', 'capacityCpu', 'capacityMemory', 'overloaded'],
    ...rows.map(({ cluster, cpu, memory, pods, most, capacity, overloaded }) => [
      ...[cluster, cpu, memory, pods, most.cpu, most.memory, capacity?.cpu, capacity?.memory, overloaded],
    ]),
  ],
};

/** `1.5`, or `1.5/4 (38%)`. */
function usage(row: RequestsRow, resource: Resource): string {
  const [requested = 0, capacity] = [row, row.capacity].map((amounts) =>
    amountIn({ [resource]: amounts?.[resource] }, resource),
  );
  const share = capacity ? ` (${Math.ceil((100 * requested) / capacity)}%)` : '';
  return (
    formatAmount(resource, requested) + (capacity === undefined ? '' : `/${formatAmount(resource, capacity)}${share}`)
  );
}

const OBJECT_FIELDS = ['cluster', 'workload', 'kind', 'namespace', 'name'] as const;
const objectLines = ({ rows }: GetObjectsResult): string[][] =>
  rows.map((row) => OBJECT_FIELDS.map((field) => row[field]));

export const objects: Layout<GetObjectsResult> = {
  text(result) {
    const listed = new Set(result.rows.map(({ workload }) => workload));
    const unconfirmed = result.unconfirmed.filter(({ workload }) => listed.size === 0 || listed.has(workload));
    const more = { empty: 'No object matches.', notes: doubts({ ...result, unconfirmed }) };
    return page(
      result,
      OBJECT_FIELDS.map((field) => field.toUpperCase()),
      objectLines(result),
      more,
    );
  },
  csv: (result) => [[...OBJECT_FIELDS], ...objectLines(result)],
};

function doubts({ reported, unconfirmed }: Answer<unknown>, mark = ''): string[] {
  const lines = splitBy(reported ? unconfirmed : [], ({ where }) => where).map(
    (alike) =>
      `${mark}What is published for ${listSome(alike.map(({ workload }) => workload))} is not confirmed on ${alike[0].where}.`,
  );
  return lines.length > 5
    ? [
        ...lines.slice(0, 4),
        `${mark}${count(unconfirmed.length, 'workload')} are not confirmed somewhere; see \`fanfold status\`.`,
      ]
    : lines;
}

/** A column with nothing in it is left out. */
function page(
  { at, reported }: Answer<unknown>,
  headings: readonly string[],
  lines: readonly (readonly string[])[],
  { empty = 'Nothing is published for these clusters.', notes = [] }: { empty?: string; notes?: readonly string[] },
): string {
  const isUsed = headings.map((_heading, index) => lines.some((line) => line[index]));
  const table = [headings, ...lines].map((line) => line.filter((_cell, index) => isUsed[index]).map(oneLine));
  const below = [
    ...notes,
    ...(at ? [`This is the output of ${abbreviate(at.commit)}, committed at ${at.time}.`] : []),
    ...(reported ? [] : [`No cluster ${at ? 'had' : 'has'} reported, so none of this is confirmed.`]),
  ];
  return joinBlocks([lines.length > 0 ? columns(table) : [empty], below.map(oneLine)]);
}
