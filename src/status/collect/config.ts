import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics } from '../../core/diagnostics.js';
import { parseFieldPath } from '../../core/field-path.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import { definedKind } from '../../core/model/health-rule.js';
import type { Settings } from '../../core/model/settings.js';
import { compileQuery } from '../../core/model/status-query.js';
import { loadFleet } from '../../fleet/load.js';
import { loadPulledSchemas } from '../../fleet/schemas/pulled.js';
import { staysInside } from '../../system/store/paths.js';
import type { FoldInputs } from '../fold/workload-status.js';
import type { JudgeRules } from '../judge/cluster.js';
import { compileHealthRules, unknownRules } from '../judge/health/defined.js';
import { shippedRules } from '../shipped.js';

/** What `collect` needs from the source. It does not load the workloads, so the fleet need not build. */
export interface CollectorConfig extends Omit<JudgeRules, 'published'>, Omit<FoldInputs, 'published'> {
  readonly settings: Settings;
  readonly inventory: ReadonlySet<string>;
  /** The kubeconfig context. Undefined if its Cluster may have failed to load: a guess could reach another cluster. */
  readonly contextOf: (cluster: string) => string | undefined;
}

/** Throws only for broken settings. Other errors are reported as warnings. */
export function loadCollectorConfig(root: string, diagnostics: Diagnostics): CollectorConfig {
  const found = new Diagnostics();
  const fleet = loadFleet(root, found, { only: ['clusters', 'policies'] });
  const { settings, workloadDefinitions } = fleet;
  const broken = found.list().flatMap(({ severity, file }) => (severity === 'error' && file) || []);
  const isInventoryComplete = !broken.some((file) => `${file}/`.startsWith(`${settings.paths.clusters}/`));
  const hasBrokenDefinition = broken.some((file) => textOf(fleet.root, file).includes('WorkloadDefinition'));

  const clusters = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const own = compileHealthRules(workloadDefinitions, found);
  const replicasPaths = new Map(
    workloadDefinitions.map((each) => [
      definedKind(each.spec),
      parseFieldPath(each.spec.replicasPath ?? 'spec.replicas'),
    ]),
  );
  const queries = fleet.statusCollectors.flatMap((collector) => {
    const query = compileQuery(collector, found);
    return query ? [[collector.name, query] as const] : [];
  });
  for (const problem of found.list()) {
    if (problem.severity === 'error') diagnostics.add({ ...problem, severity: 'warning' });
  }
  let pulled: readonly KubeObject[] | undefined;
  return {
    settings,
    inventory: new Set(clusters.keys()),
    contextOf: (name) => clusters.get(name)?.context ?? (isInventoryComplete ? name : undefined),
    factsOf: (name) => clusters.get(name)?.facts ?? { name, labels: {}, properties: {}, capabilities: [] },
    health: (object) => own(object) ?? (hasBrokenDefinition ? unknownRules(object) : undefined) ?? shippedRules(object),
    pulledSchemas: () => (pulled ??= loadPulledSchemas(fleet.root, settings, new Diagnostics())),
    replicasPathOf: (object) => replicasPaths.get(groupKindOf(object)),
    queries: new Map(queries),
  };
}

function textOf(root: string, file: string): string {
  const path = join(root, file);
  if (!staysInside(root, file)) return '';
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';
}
