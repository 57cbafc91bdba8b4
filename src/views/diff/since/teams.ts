import { unique } from '../../../core/collections.js';
import { splitDocuments } from '../../../core/kube/yaml/read-own.js';
import type { Fleet } from '../../../core/model/fleet.js';
import { teamOfFile } from '../../../core/model/teams.js';
import { isToolUnit } from '../../../output/layout.js';
import type { Output } from '../../../output/output.js';
import type { RawSafeguard } from './safeguards.js';
import type { Sides } from './sources.js';

interface Touched extends Pick<Sides, 'before' | 'paths'> {
  readonly after: Output;
  /** Source files. */
  readonly changed: readonly string[];
  readonly workloads: readonly string[];
  readonly safeguards: readonly RawSafeguard[];
}

/** The last part of the folder that a Kustomization or an Application syncs, which is the workload's name. */
const SYNCED_FOLDER = /^ +path: .*\/([\w.-]+)["']?$/m;

/** The teams that a change touches, in either source. Undefined if neither has a Team. */
export function teamsIn(fleets: readonly Fleet[], touched: Touched): string[] | undefined {
  if (fleets.every(({ teams }) => teams.length === 0)) return undefined;
  const workloads = new Set([
    ...touched.workloads,
    ...syncedDifferently(touched),
    ...touched.safeguards.flatMap((each) => each.workloads ?? []),
  ]);
  return unique([
    ...touched.safeguards.flatMap(({ kind, name }) => (kind === 'Team' ? name : [])),
    ...fleets.flatMap((fleet) => [
      ...touched.changed.flatMap((file) => teamOfFile(fleet, file)?.name ?? []),
      ...fleet.workloads.flatMap(({ name, team = [] }) => (workloads.has(name) ? team : [])),
    ]),
  ]).sort();
}

/** The workloads whose Kustomization or Application changes. It compares text, as parsing every one would be slow. */
function syncedDifferently({ before, after, paths }: Touched): string[] {
  return paths
    .filter((path) => isToolUnit(path.split('/')[1] ?? ''))
    .flatMap((path) => {
      const old = new Set(splitDocuments(before.tree.read(path) ?? ''));
      return splitDocuments(after.tree.read(path) ?? '').flatMap((text) =>
        old.has(text) ? [] : (SYNCED_FOLDER.exec(text)?.[1] ?? []),
      );
    });
}
