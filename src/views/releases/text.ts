import { count, listSome } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { oneLine } from '../formats/lines.js';
import { tellingFirst } from './images.js';
import type { ListedRelease } from './releases.js';

export function releasesAsText(releases: readonly ListedRelease[]): string {
  if (releases.length === 0) return 'No release is tracked. A RolloutPolicy or a Hold has its workloads tracked.';
  const rows = releases.map((release) => {
    const { workload, id, state, clusters, waves, source } = release;
    const where = clusters.length === 0 ? '-' : `${count(clusters.length, 'cluster')} in ${listSome(waves)}`;
    return [
      workload,
      id,
      state,
      waves.length > 0 ? where : listSome(clusters) || '-',
      source?.slice(0, 12) ?? '-',
      imagesOf(release, releases),
    ];
  });
  const [head = '', ...lines] = columns([
    ['WORKLOAD', 'RELEASE', 'STATE', 'ON', 'SOURCE', 'IMAGES'],
    ...rows.map((row) => row.map(oneLine)),
  ]);
  return [
    head,
    ...releases.flatMap(({ cause }, index) => [lines[index], ...(cause ? [`  ${oneLine(cause)}`] : [])]),
  ].join('\n');
}

function imagesOf({ workload, images, stored }: ListedRelease, all: readonly ListedRelease[]): string {
  if (!stored) return '(from before releases were tracked)';
  return (
    listSome(
      tellingFirst(
        images,
        all.filter((each) => each.workload === workload),
      ),
      2,
    ) || '-'
  );
}
