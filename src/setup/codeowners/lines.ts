import type { Team } from '../../core/model/teams.js';

/** One line of a CODEOWNERS file. */
export interface OwnersLine {
  /** From the top of the repository. */
  readonly pattern: string;
  readonly owners: readonly string[];
}

export interface TeamLine extends OwnersLine {
  readonly team: string;
}

/** `prefix` is the fleet's root from the top of the repository: empty, or ending in `/`. */
export function teamLines(teams: readonly Team[], prefix: string): TeamLine[] {
  return teams.flatMap(({ name, spec: { paths, owners = [] } }) =>
    (owners.length > 0 ? paths : [])
      .flatMap(patternsOf)
      .map((pattern) => ({ team: name, pattern: `/${prefix}${pattern}`.replaceAll(' ', '\\ '), owners })),
  );
}

/** GitLab goes into a folder only after a final slash: to it, a final `**` is one level, and a bare name is a file. */
function patternsOf(path: string): string[] {
  if (/\/(\*\*)?$/.test(path)) return [path.replace(/\/(\*\*\/?)?$/, '/')];
  return /\.(ya?ml|json)$/i.test(path) ? [path] : [path, `${path}/`];
}

/** The comments around a fleet's lines. They show which lines are left over when a Team or a path goes. */
export function markersOf(prefix: string): readonly [start: string, end: string] {
  const teams = `the Teams${prefix === '' ? '' : ` of ${prefix}`}`;
  return [`# From ${teams}. Written by fanfold codeowners.`, `# End of ${teams}.`];
}

export function lineText({ pattern, owners }: OwnersLine): string {
  return [pattern, ...owners].join(' ');
}
