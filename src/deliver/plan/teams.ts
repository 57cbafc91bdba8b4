import { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson, type Json } from '../../core/json.js';
import type { Declared, Fleet, Workload } from '../../core/model/fleet.js';
import { select } from '../../core/model/selectors.js';
import { covers } from '../../core/model/teams.js';
import { at, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import type { StateFile } from '../../output/state/state.js';
import { readTeams, type TeamsState, teamsFile } from '../../output/state/teams.js';

/** Compares the Teams with those of the previous output, and gives the state that the next build compares with. */
export function planTeams(
  { fleet, previous, kept }: { readonly fleet: Fleet; readonly previous: Output; readonly kept: ReadonlySet<string> },
  diagnostics: Diagnostics,
): StateFile[] {
  const earlier = readTeams(previous, diagnostics);
  checkLeftovers(fleet, earlier.teams, diagnostics);
  if (fleet.teams.length === 0) return [];
  const teams = fleet.teams.map(({ name, origin, spec }) => ({ name, file: origin.source.file, paths: spec.paths }));
  const policies = [...fleet.placementPolicies, ...fleet.traitPolicies].filter(({ team }) => team === undefined);
  // While a workload is kept, a policy's own error may be why.
  const soundPolicies = kept.size > 0 ? earlier.soundPolicies : policies.map((each) => hashOfPolicy(each, fleet));
  return [teamsFile({ teams, soundPolicies })];
}

/** It covers the definitions too, since they decide what a policy's traits match. */
export function hashOfPolicy({ kind, name, spec }: Declared<unknown>, fleet: Fleet): string {
  const definitions = [...fleet.traitDefinitions, ...fleet.workloadDefinitions].map((each) => each.spec);
  return shortHash(canonicalJson([kind, name, spec, definitions] as Json));
}

/** When a Team goes or loses a path, its policies become the platform's, and their `workloads: {}` means everyone. */
function checkLeftovers(fleet: Fleet, earlier: TeamsState['teams'], diagnostics: Diagnostics): void {
  const policies = [...fleet.placementPolicies, ...fleet.traitPolicies, ...fleet.rolloutPolicies, ...fleet.holds];
  for (const { kind, name, spec, origin } of policies.filter(({ team }) => team === undefined)) {
    const former = earlier.find(({ paths }) => covers(paths, origin.source.file));
    if (former === undefined) continue;
    const wasOwn = (workload: Workload): boolean =>
      workload.team === former.name ||
      covers(former.paths, workload.origin.source.file) ||
      covers(former.paths, `${fleet.settings.paths.templates}/${workload.name}/workload.yaml`);
    const selected = select(spec.workloads, 'workload', fleet.workloads, origin, new Diagnostics());
    const others = selected.filter((each) => !wasOwn(each)).map((each) => each.name);
    if (others.length === 0) continue;
    // With no origin in its details it belongs to no workload, so it also stops `--keep-going`.
    diagnostics.add({
      severity: 'error',
      ...positionOf(at(origin, 'spec', 'workloads')),
      message: `${kind} ${name} was team ${former.name}'s and is now in no Team's paths, so it would also reach ${listSome(others)}`,
      remedy:
        "Remove it, or name its workloads. If it is meant to reach them, move it out of that team's former paths.",
    });
  }
}
