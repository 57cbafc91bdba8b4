import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { isGlob } from '../../core/glob.js';
import { PULLED_FOLDER } from '../../core/model/fleet.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { covers, type Team } from '../../core/model/teams.js';
import { at, fileAndLine, type Origin } from '../../core/origin.js';
import { isInside } from '../../system/store/paths.js';
import { listFiles } from '../files.js';

/** One entry of a Team's `paths`. */
export interface TeamPath {
  readonly team: Team;
  readonly path: string;
  readonly origin: Origin;
  /** The files that it takes in today. */
  readonly files: readonly string[];
  /** A file that it would take in, whether or not that exists. */
  readonly sample: string;
}

const PLATFORM_FILES = [SETTINGS_FILE, 'fanfold.lock', 'vendor', PULLED_FOLDER, 'CODEOWNERS', 'docs/CODEOWNERS'];

/** As people write it, a path may start with `./` or `/`, and have Windows' separators. */
export function tidyPath(written: string): string {
  return posix.normalize(written.trim().replaceAll('\\', '/')).replace(/^\//, '');
}

/** The cause and the remedy, if a tidied path cannot be a team's. */
export function problemWithPath(path: string, { paths }: Settings): [string, string] | undefined {
  if (/^!|[[\]{}#\p{Cc}]|[^/]\*\*|\*\*[^/]/u.test(path)) {
    const remedy = 'Use * for part of a name, and ** alone for any folders. Write each alternative as a path.';
    return ['is not a pattern that CODEOWNERS can hold', remedy];
  }
  const start = fixedPart(path);
  const taken = [...PLATFORM_FILES, paths.clusters, paths.rendered, paths.status].find(
    (place) => covers([path], place) || isInside(start, place) || isInside(place, start),
  );
  if (taken === undefined && !path.startsWith('.')) return undefined;
  return [
    path.startsWith('..') ? 'leads out of the fleet' : `reaches ${taken ?? start}, which only the platform may change`,
    `Start it with a folder such as ${paths.templates}/ or ${paths.policies}/.`,
  ];
}

export function teamPaths(root: string, teams: readonly Team[]): TeamPath[] {
  const listings = new Map<string, readonly string[]>();
  const filesAt = (place: string): readonly string[] => {
    const stats = statSync(join(root, posix.dirname(place)), { throwIfNoEntry: false })?.isDirectory()
      ? statSync(join(root, place), { throwIfNoEntry: false })
      : undefined;
    // Loading reports the links that cannot be followed.
    return stats?.isDirectory() ? listFiles(root, place, new Diagnostics()) : stats ? [place] : [];
  };
  return teams.flatMap((team) =>
    team.spec.paths.map((path, index) => {
      const [start, alone] = [fixedPart(path), [path]];
      const files = getOrCreate(listings, start, () => filesAt(start)).filter((file) => covers(alone, file));
      const sample = path.replace(/\/$/, '/*').replace(/\*+|\?/g, 'x');
      return { team, path, files, sample, origin: at(team.origin, 'spec', 'paths', index) };
    }),
  );
}

/** Reports the paths that match nothing, and those of two teams that take in the same file, now or once it exists. */
export function checkPaths(all: readonly TeamPath[], diagnostics: Diagnostics): void {
  for (const [index, one] of all.entries()) {
    const { team, path, origin, files } = one;
    if (files.length === 0) {
      const remedy = "Correct it, or the files that it means are the platform's. Paths start at the fleet's root.";
      diagnostics.warning(origin, `the path ${path} of team ${team.name} matches no file`, remedy);
    }
    for (const other of all.slice(0, index).filter((each) => each.team !== team)) {
      const shared = sharedFile(one, other) ?? sharedFile(other, one);
      if (shared === undefined) continue;
      diagnostics.error(
        origin,
        `the path ${path} of team ${team.name} overlaps ${other.path} of team ${other.team.name} (${fileAndLine(other.origin)}): both take in ${shared}`,
        'A file has one team. Narrow one of the paths, or leave what they share to the platform.',
      );
    }
  }
}

function sharedFile(inner: TeamPath, outer: TeamPath): string | undefined {
  if (!isInside(fixedPart(outer.path), fixedPart(inner.path))) return undefined;
  const [paths, theirs] = [[outer.path], new Set(outer.files)];
  return inner.files.find((file) => theirs.has(file)) ?? (covers(paths, inner.sample) ? inner.sample : undefined);
}

/** The folders before the first wildcard, or the whole path if it has none. */
function fixedPart(path: string): string {
  const names = path.replace(/\/$/, '').split('/');
  const wild = names.findIndex(isGlob);
  return (wild < 0 ? names : names.slice(0, wild)).join('/') || '.';
}
