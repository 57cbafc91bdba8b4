import type { Diagnostics } from '../../core/diagnostics.js';
import { isObject, type Json } from '../../core/json.js';
import { at, type Origin } from '../../core/origin.js';

const under = (parent: string, names: string): string[] => names.split(' ').map((name) => `${parent}.${name}`);

/**
 * What a team may set in `sync`. The rest says with whose rights and keys a unit syncs, changes objects after they were
 * judged, or would undo what the platform sets with `prune`, `force` and `timeout`.
 */
const TEAM_FIELDS = [
  ...['prune', 'force', 'timeout', 'ignoreDifferences'],
  ...under('argocd', 'ignoreDifferences info revisionHistoryLimit'),
  ...under('argocd.syncPolicy', 'retry syncOptions automated.enabled automated.selfHeal automated.allowEmpty'),
  ...under('flux', 'interval retryInterval wait suspend deletionPolicy dependsOn healthChecks healthCheckExprs ignore'),
];

/** Reports the sync settings that a team wrote, and that only the platform may. */
export function checkTeamSync(sync: Json | undefined, team: string, origin: Origin, diagnostics: Diagnostics): void {
  const walk = (value: Json | undefined, path: readonly string[]): void => {
    for (const [key, inner] of Object.entries(isObject(value) ? value : {})) {
      const field = [...path, key].join('.');
      if (TEAM_FIELDS.includes(field)) continue;
      if (TEAM_FIELDS.some((each) => each.startsWith(`${field}.`))) walk(inner, [...path, key]);
      else {
        const remedy = TEAM_FIELDS.includes(key)
          ? `Set sync.${key} instead.`
          : "Remove it. A TraitPolicy of the platform's can set it for the team's workloads.";
        diagnostics.error(at(origin, ...path, key), `team ${team} may not set sync.${field}`, remedy);
      }
    }
  };
  walk(sync, []);
}
