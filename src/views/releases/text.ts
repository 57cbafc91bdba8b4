import { count, listSome } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { oneLine } from '../formats/lines.js';
import type { ListedRelease } from './releases.js';

export function releasesAsText(releases: readonly ListedRelease[]): string {
  if (releases.length === 0) return 'No release is tracked. A RolloutPolicy or a Hold has its workloads tracked.';
  const rows = releases.map((release) => {
    const { workload, id, state, clusters, waves } = release;
    const where = clusters.length === 0 ? '-' : `${count(clusters.length, 'cluster')} in ${listSome(waves)}`;
    return [workload, id, state, waves.length > 0 ? where : listSome(clusters) || '-', imagesOf(release, releases)];
  });
  const [head = '', ...lines] = columns([
    ['WORKLOAD', 'RELEASE', 'STATE', 'ON', 'IMAGES'],
    ...rows.map((row) => row.map(oneLine)),
  ]);
  return [
    head,
    ...releases.flatMap(({ cause }, index) => [lines[index], ...(cause ? [`  ${oneLine(cause)}`] : [])]),
  ].join('\n');
}

/** Those that tell it from the workload's other releases come first. */
function imagesOf({ workload, images, stored }: ListedRelease, all: readonly ListedRelease[]): string {
  if (!stored) return '(from before releases were tracked)';
  const others = all.filter((each) => each.workload === workload && each.stored);
  const isCommon = (image: string): number => Number(others.every((each) => each.images.includes(image)));
  return (
    listSome(
      images.toSorted((a, b) => isCommon(a) - isCommon(b)),
      2,
    ) || '-'
  );
}
