import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { parseFieldPath } from '../../core/field-path.js';
import { canonicalJson, getIn, type JsonObject, mergeDeep } from '../../core/json.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { TraitPolicySpec } from '../../core/model/kinds/trait-policy.js';
import { select } from '../../core/model/selectors.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import type { SyncSpec } from '../../core/model/sync.js';
import { RESERVED_FIELDS } from '../../core/model/sync-overlays.js';
import { compileTarget } from '../../core/model/targets.js';
import { compareRanks } from '../../core/model/teams.js';
import { at, type Origin } from '../../core/origin.js';
import { checkTeamSync, checkWaits } from '../teams/sync.js';

/** One place in the fleet that has `sync`. */
export interface SyncLayer {
  readonly sync: SyncSpec;
  readonly origin: Origin;
  readonly policy?: string;
  /** Set if a team wrote it. */
  readonly team?: string;
}

/** The layers that reach a workload on a cluster, from the weakest, and what they add up to. */
export interface SyncSettings {
  readonly layers: readonly SyncLayer[];
  readonly sync: SyncSpec;
}

type Tool = 'argocd' | 'flux';

/** The settings that only one of the tools can honour. */
const ONLY_FOR: Readonly<Record<string, Tool>> = {
  serviceAccountName: 'flux',
  fluxNamespace: 'flux',
  flux: 'flux',
  argocd: 'argocd',
};

/**
 * Looks settings up whether or not the workload is placed on the cluster, since a handover may keep it there. Equal
 * layers give the same object.
 */
export function syncSettings(fleet: Fleet): (workload: string, cluster: string) => SyncSettings {
  const { defaults, own, policies } = layersIn(fleet);
  // Compiling the TraitPolicies reports their selectors' errors.
  const ignored = new Diagnostics();
  const selections = policies.map(({ layer, spec }, index) => ({
    index,
    layer,
    workloads: new Set(
      select(spec.workloads, 'workload', fleet.workloads, layer.origin, ignored).map(({ name }) => name),
    ),
    clusters: new Set(select(spec.clusters, 'cluster', fleet.clusters, layer.origin, ignored).map(({ name }) => name)),
  }));
  const known = new Map<string, SyncSettings>();
  return (workload, cluster) => {
    const applying = selections.filter((each) => each.workloads.has(workload) && each.clusters.has(cluster));
    let key = own.has(workload) ? workload : '';
    for (const { index } of applying) key += ` ${index}`;
    return getOrCreate(known, key, () => {
      const written = [...defaults, ...(own.get(workload) ?? []), ...applying.map(({ layer }) => layer)];
      // All that the platform sets comes after a team's, even the fleet's defaults.
      const layers = written.toSorted(compareRanks);
      return { layers, sync: layers.map(({ sync }) => sync).reduce<JsonObject>(mergeDeep, {}) };
    });
  };
}

/** Reports what the shape of `sync` cannot. */
export function checkSyncSettings(fleet: Fleet, diagnostics: Diagnostics): void {
  const { defaults, own, policies } = layersIn(fleet);
  checkTeamSync(fleet, diagnostics);
  if (fleet.teams.length > 0) checkWaits(fleet, syncSettings(fleet), diagnostics);
  for (const { sync, origin } of [...defaults, ...[...own.values()].flat(), ...policies.map(({ layer }) => layer)]) {
    for (const key of Object.keys(sync)) {
      const tools = ONLY_FOR[key] ? [ONLY_FOR[key]] : (['argocd', 'flux'] as const);
      if (tools.some((tool) => fleet.settings.output[tool])) continue;
      const remedy = `Set ${tools.map((tool) => `output.${tool}`).join(' or ')} in ${SETTINGS_FILE}, or remove it.`;
      diagnostics.warning(at(origin, key), `no tool that this fleet is built for can honour sync.${key}`, remedy);
    }
    if (canonicalJson(sync).includes('${{')) {
      diagnostics.error(origin, 'sync takes no expressions', 'To vary it by cluster, set sync in a TraitPolicy.');
    }
    for (const [tool, fields] of Object.entries(RESERVED_FIELDS)) {
      for (const path of fields.map((field) => [tool, ...field.split('.')])) {
        if (getIn(sync, path) === undefined) continue;
        const message = `sync.${path.join('.')} would change what the workload syncs, or to where`;
        diagnostics.error(
          at(origin, ...path),
          message,
          'Remove it. A workload always syncs its own folder to its cluster.',
        );
      }
    }
    for (const [index, { target = [], fieldPaths }] of (sync.ignoreDifferences ?? []).entries()) {
      const rule = at(origin, 'ignoreDifferences', index);
      compileTarget(target, at(rule, 'target'), diagnostics);
      for (const [place, text] of fieldPaths.entries()) {
        const problem = problemWithPath(text);
        if (problem) diagnostics.error(at(rule, 'fieldPaths', place), `"${text}" ${problem}`, PATH_REMEDY);
      }
    }
  }
}

const PATH_REMEDY = "Write a path such as spec.replicas, webhooks[*].clientConfig or metadata.labels['a.b/c'].";

function problemWithPath(text: string): string | undefined {
  const path = text.startsWith('/') ? undefined : parseFieldPath(text);
  if (path === undefined) return 'is not a field path';
  const [top, map, key] = path;
  const isOneKey =
    (map === 'labels' || map === 'annotations') && key !== undefined && !/^\*$|^fanfold\.dev\//.test(`${key}`);
  const hidesIdentity = top === 'metadata' ? !isOneKey : ['apiVersion', 'kind', '*'].includes(`${top}`);
  return hidesIdentity ? 'covers what identifies the object and its revision' : undefined;
}

function layersIn({ settings, workloads, traitPolicies }: Fleet): {
  defaults: SyncLayer[];
  own: Map<string, SyncLayer[]>;
  policies: { layer: SyncLayer; spec: TraitPolicySpec }[];
} {
  const layer = (sync: SyncSpec | undefined, origin: Origin, team?: string, policy?: string): SyncLayer[] =>
    sync ? [{ sync, origin: at(origin, 'sync'), team, policy }] : [];
  const withSync = workloads.filter(({ spec }) => spec.sync);
  return {
    defaults: layer(settings.output.sync, at(settings.origin, 'output')),
    own: new Map(withSync.map(({ name, spec, origin, team }) => [name, layer(spec.sync, at(origin, 'spec'), team)])),
    policies: traitPolicies
      .toSorted((a, b) => compareRanks({ ...a, ...a.spec }, { ...b, ...b.spec }))
      .flatMap(({ name, spec, origin, team }) =>
        layer(spec.sync, at(origin, 'spec'), team, name).map((each) => ({ layer: each, spec })),
      ),
  };
}

export function prunes({ prune, argocd, flux }: SyncSpec): boolean {
  return ![prune, getIn(argocd, ['syncPolicy', 'automated', 'prune']), flux?.prune].includes(false);
}
