import type { Diagnostics } from '../../core/diagnostics.js';
import { equal, getIn, isObject, type Json } from '../../core/json.js';
import type { Fleet } from '../../core/model/fleet.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import type { SyncSpec } from '../../core/model/sync.js';
import { areStrangers } from '../../core/model/teams.js';
import { at } from '../../core/origin.js';

const under = (parent: string, names: string): string[] => names.split(' ').map((name) => `${parent}.${name}`);

/**
 * What a team may set in `sync`. The rest says with whose rights and keys a unit syncs, changes objects after they were
 * judged, or would undo what the platform sets with `prune`, `force` and `timeout`.
 */
const TEAM_FIELDS = [
  ...['prune', 'force', 'timeout', 'awaited', 'ignoreDifferences'],
  ...under('argocd', 'ignoreDifferences info revisionHistoryLimit'),
  ...under('argocd.syncPolicy', 'retry syncOptions automated.enabled automated.selfHeal automated.allowEmpty'),
  ...under('flux', 'interval retryInterval wait suspend deletionPolicy dependsOn healthChecks healthCheckExprs ignore'),
];

/** Reports the sync settings that a team wrote, and that only the platform may, or that the fleet's own override. */
export function checkTeamSync(fleet: Fleet, diagnostics: Diagnostics): void {
  for (const { team, spec, origin } of [...fleet.workloads, ...fleet.traitPolicies]) {
    for (const [path, value] of team === undefined ? [] : fieldsOf(spec.sync, [])) {
      const [field, place, key = ''] = [path.join('.'), at(origin, 'spec', 'sync', ...path), path.at(-1)];
      if (!TEAM_FIELDS.includes(field)) {
        const remedy = TEAM_FIELDS.includes(key)
          ? `Set sync.${key} instead.`
          : "Remove it. A TraitPolicy of the platform's can set it for the team's workloads.";
        diagnostics.error(place, `team ${team} may not set sync.${field}`, remedy);
      } else if (!equal(getIn(fleet.settings.output.sync, path) ?? value, value)) {
        diagnostics.warning(
          place,
          `output.sync in ${SETTINGS_FILE} overrides sync.${field} of team ${team}`,
          "Remove it here. A TraitPolicy of the platform's can set it for the team's workloads.",
        );
      }
    }
  }
}

/** Goes into a map only as far as TEAM_FIELDS does. */
function fieldsOf(value: Json | undefined, above: readonly string[]): [string[], Json | undefined][] {
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, inner]) => {
    const path = [...above, key];
    return TEAM_FIELDS.some((each) => each.startsWith(`${path.join('.')}.`)) ? fieldsOf(inner, path) : [[path, inner]];
  });
}

/** Warns of a `dependsOn` on another team's workload, if that team has not said whether it is waited for. */
export function checkWaits(
  { workloads, clusters, settings: { output } }: Fleet,
  syncOf: (workload: string, cluster: string) => { readonly sync: SyncSpec },
  diagnostics: Diagnostics,
): void {
  for (const workload of (output.argocd ?? output.flux) ? workloads : []) {
    for (const [index, name] of (workload.spec.dependsOn ?? []).entries()) {
      const other = workloads.find((each) => each.name === name);
      if (!areStrangers(workload, other)) continue;
      if (clusters.some((cluster) => syncOf(name, cluster.name).sync.awaited !== undefined)) continue;
      diagnostics.warning(
        at(workload.origin, 'spec', 'dependsOn', index),
        `workload ${workload.name} may start before ${name} is healthy, since that is team ${other?.team}'s`,
        `Ask that team to set sync.awaited to true in ${name}, or to false if there is no need to wait.`,
      );
    }
  }
}
