import { sortBy, unique } from '../../core/collections.js';
import { listAt } from '../../core/json.js';
import { WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { groupKindOf, identityOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { keyOfName, nameOf } from '../../core/model/object-names.js';
import { findLive, type Observation, type Snapshot } from '../../core/model/observation.js';
import {
  type ClusterReport,
  HEALTH_STATES,
  type LeftOver,
  type ObjectReport,
  SYNC_STATES,
  type WorkloadReport,
  worst,
} from '../../core/model/reports.js';
import { FLUX_UNIT, isWorkloadUnit, NAMESPACES_UNIT } from '../../output/layout.js';
import type { StoredObject } from '../../output/output.js';
import type { Published } from '../../output/published.js';
import { boundedLine } from './bounds.js';
import { autoscaledIn, type DriftRules } from './drift.js';
import { asksForSuspension, type DefinedRules } from './health/rules.js';
import { type Court, isObserved, judgeObject } from './object.js';

const MOST_LEFT_OVER = 200;

export interface Standards extends Pick<DriftRules, 'replicasPathOf'> {
  readonly published: Published;
  readonly health: DefinedRules;
}

export interface Sighting {
  readonly cluster: string;
  readonly observation: Observation;
  readonly observedAt: string;
}

/** The objects to look for on a cluster. */
export function expectedOn(cluster: string, published: Published): KubeObject[] {
  return [...published.output.units(cluster).keys()]
    .filter((unit) => unit !== FLUX_UNIT)
    .flatMap((unit) => published.objects(cluster, unit).map(({ object }) => object))
    .filter(isObserved);
}

/** The report of one observation by itself: every `since` is the time of that observation. */
export function judgeCluster({ cluster, observation, observedAt }: Sighting, standards: Standards): ClusterReport {
  const { published } = standards;
  const head = { apiVersion: API_VERSION, kind: 'ClusterReport', metadata: { name: cluster }, observedAt } as const;
  const entries = (judge: (workload: string) => Judgement): ClusterReport['workloads'] =>
    Object.fromEntries(
      published.output
        .workloadsOn(cluster)
        .map((name) => [
          name,
          { revision: published.output.revision(cluster, name), since: observedAt, ...judge(name) },
        ]),
    );
  if (!observation.reachable) {
    const workloads = entries(() => ({ sync: 'Unknown', health: 'Unknown', objects: [] }));
    return { ...head, reachable: false, message: observation.message, facts: {}, workloads };
  }

  const units = new Map(
    [...published.output.units(cluster).keys()].map((unit) => [unit, published.objects(cluster, unit)]),
  );
  const rendered = [...units.values()].flat();
  const court = courtFor(observation, rendered, standards);
  const shared = [...units]
    .filter(([unit]) => !isWorkloadUnit(unit) && unit !== FLUX_UNIT)
    .flatMap(([, objects]) => judgeUnit(objects, court, () => false).objects);
  const ours = [...observation.objects.values()].filter(isOurs);
  const leftOver = leftOverIn(ours, rendered, observation);
  return {
    ...head,
    reachable: true,
    facts: observation.facts,
    workloads: entries((name) => judgeUnit(units.get(name) ?? [], court, (key) => published.wantsStatus(name, key))),
    ...(units.has(NAMESPACES_UNIT) && {
      namespaces: { revision: published.output.revision(cluster, NAMESPACES_UNIT), since: observedAt },
    }),
    ...(shared.length > 0 && { shared }),
    ...(leftOver.length > 0 && { leftOver }),
    kinds: unique(ours.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`))
      .map(boundedLine)
      .sort()
      .slice(0, MOST_LEFT_OVER),
  };
}

type Judgement = Omit<WorkloadReport, 'revision' | 'since'>;

function courtFor(snapshot: Snapshot, stored: readonly StoredObject[], { health, replicasPathOf }: Standards): Court {
  const rendered = stored.map(({ object }) => object);
  const definitions = rendered.filter(isCrd);
  const catalogue = Catalogue.builtIn().withDefinitions(definitions);
  const autoscaled = autoscaledIn([...rendered, ...snapshot.objects.values()]);
  return { snapshot, health, replicasPathOf, catalogue, autoscaled };
}

/** A unit is as well as its worst object. */
function judgeUnit(stored: readonly StoredObject[], court: Court, wantsStatus: (key: string) => boolean): Judgement {
  const objects: ObjectReport[] = [];
  let isAsRendered = true;
  for (const each of stored) {
    const report = judgeObject(each, court, wantsStatus(each.key));
    if (report === undefined) continue;
    objects.push(report);
    if (report.health === 'Suspended') isAsRendered &&= asksForSuspension(each.object, court.health);
  }
  const health = worst(
    HEALTH_STATES,
    objects.map((each) => each.health),
  );
  return {
    sync: worst(
      SYNC_STATES,
      objects.map((each) => each.sync),
    ),
    health,
    ...(health === 'Suspended' && isAsRendered && { suspendedAsRendered: true }),
    objects,
  };
}

/** Controllers copy our label to what they make: to objects that name their owner, and to a Service's Endpoints. */
export function isOurs(object: KubeObject): boolean {
  return (
    object.metadata.labels?.[WORKLOAD_LABEL] !== undefined &&
    listAt(object, 'metadata', 'ownerReferences').length === 0 &&
    groupKindOf(object) !== 'Endpoints'
  );
}

function leftOverIn(ours: readonly KubeObject[], rendered: readonly StoredObject[], snapshot: Snapshot): LeftOver[] {
  const accounted = new Set(rendered.map(({ object, key }) => findLive(snapshot.objects, object, key)));
  const entries = ours
    .filter((object) => !accounted.has(object))
    .map((object) => {
      const entry = { ...nameOf(identityOf(object)), workload: object.metadata.labels?.[WORKLOAD_LABEL] ?? '' };
      return Object.fromEntries(Object.entries(entry).map(([key, text]) => [key, boundedLine(text)])) as LeftOver;
    });
  return sortBy(entries, keyOfName).slice(0, MOST_LEFT_OVER);
}
