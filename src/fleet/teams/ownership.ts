import { realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { isList, type Json, type JsonObject } from '../../core/json.js';
import type { Declared, Fleet, Workload } from '../../core/model/fleet.js';
import { alternativesOf } from '../../core/model/label-selectors.js';
import type { SelectorSpec } from '../../core/model/selectors.js';
import { describeOwner, TEAM_LABEL, teamOfFile } from '../../core/model/teams.js';
import { at, fileOrigin, type Origin } from '../../core/origin.js';

type Teams = Pick<Fleet, 'teams'>;

const SELECTING_KINDS = ['PlacementPolicy', 'TraitPolicy', 'RolloutPolicy', 'Hold'];
/** What a team's files in the policies folder may hold. Every other kind would reach beyond the team. */
const TEAM_KINDS = [...SELECTING_KINDS, 'StatusCollector', 'BindingPolicy'];

/** False, with an error, for a document in a team's file that only the platform may write. */
export function mayHold(fleet: Teams, kind: string | undefined, origin: Origin, diagnostics: Diagnostics): boolean {
  const team = TEAM_KINDS.includes(kind ?? '') ? undefined : teamOfFile(fleet, origin.source.file);
  if (team === undefined) return true;
  diagnostics.error(
    at(origin, 'kind'),
    `this file is team ${team.name}'s, and only the platform's files may hold the kind ${kind}`,
    "Move the document to a file that is in no Team's paths.",
  );
  return false;
}

/** The cause and the remedy, if what `reader` owns would be made from a file that another team can edit. */
export function problemWithReading(
  fleet: Teams,
  reader: string | undefined,
  file: string,
): [string, string] | undefined {
  const team = teamOfFile(fleet, file);
  if (team === undefined || team.name === reader) return undefined;
  return [
    `${describeOwner(reader)} cannot build on ${file}, which is team ${team.name}'s`,
    "That team's edits would change this output. Copy the files, or move them to a folder of the platform's.",
  ];
}

/** Reports the files that are links into another team's paths. */
export function checkLinks(root: string, fleet: Teams, files: readonly string[], diagnostics: Diagnostics): void {
  for (const file of files) {
    const real = relative(root, realpathSync.native(join(root, file))).replaceAll(sep, '/');
    const problem = real !== file && problemWithReading(fleet, teamOfFile(fleet, file)?.name, real);
    if (problem) diagnostics.error(fileOrigin(file), ...problem);
  }
}

/** Gives a workload to the team that owns any of its `files`. */
export function withTeam(
  workload: Workload,
  files: readonly string[],
  fleet: Teams,
  diagnostics: Diagnostics,
): Workload {
  const { name, origin } = workload;
  const [team, other] = unique(files.flatMap((file) => teamOfFile(fleet, file)?.name ?? []));
  if (other !== undefined) {
    const remedy = 'A workload has one team. Change their paths, or split the workload.';
    diagnostics.error(origin, `teams ${team} and ${other} both own files of workload ${name}`, remedy);
  }
  const { [TEAM_LABEL]: written = team, ...rest } = workload.labels;
  if (written !== team) {
    diagnostics.error(
      at(origin, 'metadata', 'labels', TEAM_LABEL),
      `workload ${name} belongs to ${describeOwner(team)}, not to team ${written}`,
      "Remove this label. Fanfold sets it from the Teams' paths.",
    );
  }
  const labels = team === undefined ? rest : { ...rest, [TEAM_LABEL]: team };
  return { ...workload, labels, facts: { name, labels }, ...(team !== undefined && { team }) };
}

/** Gives a policy to the team whose file it is in, and narrows its selector to that team's workloads. */
export function scoped(policy: Declared, fleet: Teams & Pick<Fleet, 'workloads'>, diagnostics: Diagnostics): Declared {
  const team = teamOfFile(fleet, policy.origin.source.file)?.name;
  if (team === undefined) return policy;
  if (!SELECTING_KINDS.includes(policy.kind)) return { ...policy, team };
  const written = (policy.spec.workloads ?? {}) as SelectorSpec;
  const own = { key: TEAM_LABEL, operator: 'In', values: [team] };
  const alternatives = alternativesOf<Exclude<SelectorSpec, readonly Json[]>>(
    written,
    at(policy.origin, 'spec', 'workloads'),
  ).map(([alternative, origin]): JsonObject => {
    for (const [index, name] of (alternative.names ?? []).entries()) {
      const named = fleet.workloads.find((each) => each.name === name);
      if (named === undefined || named.team === team) continue;
      diagnostics.error(
        at(origin, 'names', index),
        `${policy.kind} ${policy.name} is team ${team}'s, but workload ${name} belongs to ${describeOwner(named.team)}`,
        "A team's policy reaches only its own workloads. Remove the name, or move the policy to a file of the platform's.",
      );
    }
    return { ...alternative, matchExpressions: [...(alternative.matchExpressions ?? []), own] };
  });
  return { ...policy, team, spec: { ...policy.spec, workloads: isList(written) ? alternatives : alternatives[0] } };
}
