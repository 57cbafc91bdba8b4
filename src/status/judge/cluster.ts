import { sortBy, unique } from '../../core/collections.js';
import { listAt } from '../../core/json.js';
import { isObserved, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { groupKindOf, identityKey, identityOf, type KubeObject, nameOf } from '../../core/kube/object.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { findLive, type Observation } from '../../core/model/observation.js';
import {
  type ClusterReport,
  type LeftOver,
  type ObjectReport,
  type WorkloadReport,
  worstState,
} from '../../core/model/reports.js';
import { isToolUnit, isWorkloadUnit, NAMESPACES_UNIT } from '../../output/layout.js';
import type { StoredObject } from '../../output/output.js';
import type { Published } from '../../output/published.js';
import { boundedLine } from './bounds.js';
import { type DriftRules, driftRulesFor } from './drift.js';
import type { DefinedRules } from './health/defined.js';
import { asksForSuspension } from './health/rules.js';
import { surroundingsOf } from './health/surroundings.js';
import { type JudgeContext, judgeObject } from './object.js';
import { runsOf } from './runs.js';
import { notYetRemoved, runningHooks } from './unfinished.js';

const MOST_LEFT_OVER = 200;

export interface JudgeRules extends Pick<DriftRules, 'replicasPathOf'> {
  readonly published: Published;
  readonly health: DefinedRules;
  readonly pulledSchemas: () => readonly KubeObject[];
}

/** The objects to look for on a cluster. */
export function expectedOn(cluster: string, published: Published): KubeObject[] {
  return [...published.output.units(cluster).keys()]
    .filter((unit) => !isToolUnit(unit))
    .flatMap((unit) => published.objects(cluster, unit).map(({ object }) => object))
    .filter(isObserved);
}

/** The kinds of the objects that lately left the cluster's workloads, as a report's `kinds` spell them. */
export function removedKindsOn(cluster: string, { output, removals }: Published): string[] {
  const objects = output.workloadsOn(cluster).flatMap((name) => removals.get(name)?.objects ?? []);
  return objects.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`);
}

/** The report for one observation. Every `since` is `observedAt`; `rewriteOf` carries earlier ones over. */
export function judgeCluster(
  cluster: string,
  observation: Observation,
  observedAt: string,
  { published, health, replicasPathOf, pulledSchemas }: JudgeRules,
): ClusterReport {
  const { output } = published;
  const head = reportHead(cluster, observedAt);
  const revisionOf = (unit: string): { revision: string; since: string } => ({
    revision: output.revision(cluster, unit),
    since: observedAt,
  });
  const entries = (judge: (workload: string) => UnitState): ClusterReport['workloads'] =>
    Object.fromEntries(output.workloadsOn(cluster).map((name) => [name, { ...revisionOf(name), ...judge(name) }]));
  if (!observation.reachable) {
    const workloads = entries(() => ({ sync: 'Unknown', health: 'Unknown', objects: [] }));
    return { ...head, reachable: false, message: observation.message, facts: {}, workloads };
  }

  const units = new Map([...output.units(cluster).keys()].map((unit) => [unit, published.objects(cluster, unit)]));
  const rendered = [...units.values()].flat();
  const objects = rendered.map(({ object }) => object);
  const driftRules = driftRulesFor(objects, observation.objects.values(), replicasPathOf);
  const around = surroundingsOf(observation, objects, pulledSchemas);
  const context = { snapshot: observation, health, around, ...driftRules };
  const shared = [...units]
    .filter(([unit]) => !isWorkloadUnit(unit) && !isToolUnit(unit))
    .flatMap(([, stored]) => judgeUnit(stored, context, () => false).objects);
  const ours = [...observation.objects.values()].filter(isOurs);
  const matched = new Set(rendered.map(({ object, key }) => findLive(observation.objects, object, key)));
  const unmatched = ours.filter((object) => !matched.has(object));
  const leftOver = leftOverIn(unmatched);
  const judgeWorkload = (name: string): UnitState => {
    const state = judgeUnit(units.get(name) ?? [], context, (key) => published.wantsStatus(name, key));
    const objects = [...state.objects, ...notYetRemoved(name, cluster, published.removals.get(name), unmatched)];
    const { sync } = worstState(objects);
    const hooks = sync === 'Current' ? [] : runningHooks(name, ours);
    const others = objects.filter((each) => !hooks.some((hook) => identityKey(hook) === identityKey(each)));
    const runs = runsOf(units.get(name) ?? [], { revision: output.revision(cluster, name), sync }, context);
    return { ...state, sync, objects: [...hooks, ...others], runs };
  };
  return {
    ...head,
    reachable: true,
    facts: observation.facts,
    workloads: entries(judgeWorkload),
    ...(units.has(NAMESPACES_UNIT) && { namespaces: revisionOf(NAMESPACES_UNIT) }),
    ...(shared.length > 0 && { shared }),
    ...(leftOver.length > 0 && { leftOver }),
    kinds: unique(ours.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`))
      .map(boundedLine)
      .sort()
      .slice(0, MOST_LEFT_OVER),
  };
}

export function reportHead(
  name: string,
  observedAt: string,
): Pick<ClusterReport, 'apiVersion' | 'kind' | 'metadata' | 'observedAt'> {
  return { apiVersion: API_VERSION, kind: 'ClusterReport', metadata: { name }, observedAt };
}

export type UnitState = Omit<WorkloadReport, 'revision' | 'since'>;

/** A unit's state is that of its worst object. */
function judgeUnit(
  stored: readonly StoredObject[],
  context: JudgeContext,
  wantsStatus: (key: string) => boolean,
): UnitState {
  const objects: ObjectReport[] = [];
  let isAsRendered = true;
  for (const each of stored) {
    const report = judgeObject(each, context, wantsStatus(each.key));
    if (report === undefined) continue;
    objects.push(report);
    if (report.health === 'Suspended') isAsRendered &&= asksForSuspension(each.object, context.health);
  }
  const { sync, health } = worstState(objects);
  return { sync, health, ...(health === 'Suspended' && isAsRendered && { suspendedAsRendered: true }), objects };
}

/** Our label is not enough: controllers copy it to the objects that they own, and to a Service's Endpoints. */
export function isOurs(object: KubeObject): boolean {
  return (
    object.metadata.labels?.[WORKLOAD_LABEL] !== undefined &&
    listAt(object, 'metadata', 'ownerReferences').length === 0 &&
    groupKindOf(object) !== 'Endpoints'
  );
}

function leftOverIn(unmatched: readonly KubeObject[]): LeftOver[] {
  const entries = unmatched.map((object) => {
    const entry = { ...nameOf(identityOf(object)), workload: object.metadata.labels?.[WORKLOAD_LABEL] ?? '' };
    return Object.fromEntries(Object.entries(entry).map(([key, text]) => [key, boundedLine(text)])) as LeftOver;
  });
  return sortBy(entries, identityKey).slice(0, MOST_LEFT_OVER);
}
