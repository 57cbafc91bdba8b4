import type { Diagnostics } from '../../core/diagnostics.js';
import type { Declared } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import { covers, type Team } from '../../core/model/teams.js';
import { at, fileAndLine } from '../../core/origin.js';
import { ofKind } from '../declarations.js';
import { problemWithPath, tidyPath } from './paths.js';

/** The fields that are lists of names, with the form of an entry and how to put it right. */
const LISTS = [
  {
    field: 'owners',
    form: /^(@@?[\w.-]+(\/[\w.-]+)*|[^\s@#]+@[^\s@#]+)$/,
    what: 'an owner',
    remedy: 'Write "@user", "@group/team" or an email address, each as an entry of its own.',
  },
  {
    field: 'namespaces',
    form: /^[a-z0-9*?-]+$/,
    what: 'the name of a namespace',
    remedy: 'Use lower-case letters, digits and "-", with * and ? as wildcards.',
  },
  {
    field: 'clusterKinds',
    form: /^[A-Z*][A-Za-z0-9*]*(\.[a-z0-9*.-]+)?$/,
    what: 'a kind',
    remedy: 'Write it as a manifest does, with or without its group: ClusterRole, or ClusterIssuer.cert-manager.io.',
  },
] as const;

/** The Teams that the platform declares. One in a team's own files is left out, and reported with that team's others. */
export function loadTeams(
  declared: readonly Declared[],
  settings: Settings,
  earlierFiles: readonly string[],
  diagnostics: Diagnostics,
): Team[] {
  let left = (declared.filter(({ kind }) => kind === 'Team') as Team[]).map((team) =>
    checked(team, settings, diagnostics),
  );
  const holderOf = ({ origin }: Team, among: readonly Team[]): Team | undefined =>
    among.find(({ spec }) => covers(spec.paths, origin.source.file));
  // A Team that a team wrote may claim the platform's files, so only those whose own file nobody claims are believed.
  // One that claims its own file is wrong in any case, and casts no doubt on the others. If all the rest claim each
  // other's files, only the claims from files that held a Team at the last build count.
  const unclaimed = (among: readonly Team[]): Team[] => among.filter((team) => !holderOf(team, among));
  const believed: Team[] = [];
  for (;;) {
    const claimants = left.filter((team) => !holderOf(team, [team]));
    const established = claimants.filter(({ origin }) => earlierFiles.includes(origin.source.file));
    const free = [claimants, established].map(unclaimed).find((some) => some.length > 0);
    if (free === undefined) break;
    believed.push(...free);
    left = left.filter((team) => !free.includes(team) && !holderOf(team, free));
  }
  for (const team of left) {
    const holder = holderOf(team, left) ?? team;
    diagnostics.error(
      team.origin,
      `Team ${team.name} is in a file that the paths of team ${holder.name} (${fileAndLine(holder.origin)}) take in`,
      "Only the platform's files may hold a Team. Move it, or narrow those paths.",
    );
  }
  return ofKind(believed, 'Team', diagnostics);
}

/** The Team with its paths tidied, and without those that cannot be a team's. */
function checked(team: Team, settings: Settings, diagnostics: Diagnostics): Team {
  const origin = at(team.origin, 'spec');
  for (const { field, form, what, remedy } of LISTS) {
    for (const [index, entry] of (team.spec[field] ?? []).entries())
      if (!form.test(entry)) diagnostics.error(at(origin, field, index), `"${entry}" is not ${what}`, remedy);
  }
  const paths = team.spec.paths.map(tidyPath).filter((path, index) => {
    const [cause, remedy = ''] = problemWithPath(path, settings) ?? [];
    if (cause) diagnostics.error(at(origin, 'paths', index), `the path "${team.spec.paths[index]}" ${cause}`, remedy);
    return !cause;
  });
  return { ...team, spec: { ...team.spec, paths } };
}
