import { firstResult, sortBy } from '../../../core/collections.js';
import { equal, getIn, type Json, listAt, numberAt, objectAt, own, stringAt } from '../../../core/json.js';
import { ARGO_COMPARE_OPTIONS } from '../../../core/kube/marks.js';
import { identityKey, identityOf, type KubeObject, nameOf, type ObjectName } from '../../../core/kube/object.js';
import type { Health } from '../../../core/model/reports.js';
import { parseTime } from '../../../core/time.js';
import { type ComparedObject, type Comparison, commitIn, type Locate, type Trouble, type Witness } from './witness.js';

const HEALTHS: Readonly<Record<string, Health>> = {
  Healthy: 'Healthy',
  Suspended: 'Suspended',
  Progressing: 'Progressing',
  Degraded: 'Degraded',
};
const FAILED_PHASES = ['Failed', 'Error'];
const CLUSTER_FAULT =
  /Failed to load live state|failed to get cluster (version|info)|error getting cluster|no clusters with this name|cluster .* not found/;

/** A witness for each of an Application's sources that is in our output. */
export function readApplication(application: KubeObject, locate: Locate): Witness[] {
  const sources = sourcesIn(application.spec);
  return sources.flatMap((source, index) => {
    const place = locate(stringAt(source, 'path'));
    if (place === undefined) return [];
    // Each record names the sources that it is about, and those may have been edited since.
    const commitOf = (record: Json | undefined, about = record): string | undefined => {
      const then = sourcesIn(about);
      const at =
        then.length === 0 ? index : then.findIndex((each) => locate(stringAt(each, 'path'))?.path === place.path);
      const revision = stringAt(record, 'revisions', at) ?? (at === 0 ? stringAt(record, 'revision') : undefined);
      return commitIn(revision);
    };
    const sync = objectAt(application, 'status', 'sync');
    return {
      tool: 'Argo CD',
      name: nameOf(identityOf(application)),
      ...place,
      ...readOperation(application, commitOf),
      obstacle: obstacleOf(application),
      comparison: { ...readComparison(application), commit: commitOf(sync, sync?.comparedTo) },
    };
  });
}

function sourcesIn(holder: Json | undefined): readonly Json[] {
  const [several, one] = [listAt(holder, 'sources'), objectAt(holder, 'source')];
  return several.length > 0 || one === undefined ? several : [one];
}

function readOperation(
  application: KubeObject,
  commitOf: (record: Json | undefined) => string | undefined,
): Pick<Witness, 'applied' | 'mended' | 'isBusy' | 'failure'> {
  // The history lists only the syncs of everything that succeeded.
  const recorded = commitOf(listAt(application, 'status', 'history').at(-1));
  const state = objectAt(application, 'status', 'operationState');
  const request = objectAt(state, 'operation', 'sync');
  const isWhole = (sync: Json | undefined): boolean => listAt(sync, 'resources').length === 0;
  const queued = objectAt(application, 'operation', 'sync');
  const isQueued = queued !== undefined && isWhole(queued) && queued.dryRun !== true;
  if (state === undefined || request?.dryRun === true) return { applied: recorded, isBusy: isQueued };

  const [phase = '', commit] = [stringAt(state, 'phase'), commitOf(state.syncResult)];
  if (phase === 'Succeeded') {
    const commits = isWhole(request) ? { applied: commit } : { applied: recorded, mended: commit };
    return { ...commits, isBusy: isQueued };
  }
  const hasEnded = FAILED_PHASES.includes(phase);
  // A sync that has failed and waits to be tried again is still Running, but has a time at which it finished.
  const hasFailed = hasEnded || ((numberAt(state, 'retryCount') ?? 0) > 0 && Boolean(state.finishedAt));
  const culprit = culpritIn(state);
  const failure = {
    summary: "Argo CD's last sync failed",
    commit,
    ...(culprit ?? { detail: stringAt(state, 'message') }),
  };
  return {
    applied: recorded,
    isBusy: isQueued || (!hasEnded && isWhole(request)),
    ...((hasFailed || culprit) && { failure }),
  };
}

function culpritIn(state: Json): Pick<Trouble, 'object' | 'detail'> | undefined {
  const failed = listAt(state, 'syncResult', 'resources').filter(
    (each) => stringAt(each, 'status') === 'SyncFailed' || FAILED_PHASES.includes(stringAt(each, 'hookPhase') ?? ''),
  );
  // Argo CD applies objects side by side, and lists them as they end.
  const [first] = sortBy(failed, (each) => identityKey(nameIn(each)));
  return first === undefined ? undefined : { object: nameIn(first), detail: stringAt(first, 'message') };
}

function obstacleOf(application: KubeObject): Trouble | undefined {
  const automated = objectAt(application, 'spec', 'syncPolicy', 'automated');
  const refusal = conditionOf(application, ['SyncError']);
  if (refusal?.startsWith('Skipping')) return { summary: 'Argo CD will not sync', detail: refusal };
  const isManual = automated === undefined || automated.enabled === false;
  return errorOf(application) ?? (isManual ? { summary: 'Argo CD syncs this Application only by hand' } : undefined);
}

function errorOf(application: KubeObject): Comparison['fault'] {
  if (application.metadata.deletionTimestamp) return { summary: 'Argo CD is deleting the Application' };
  const detail = conditionOf(application, ['InvalidSpecError', 'ComparisonError', 'UnknownError']);
  if (detail === undefined) return undefined;
  const isOfCluster = CLUSTER_FAULT.test(detail.slice(0, 1000));
  return { summary: `Argo CD cannot ${isOfCluster ? 'read the cluster' : 'compare'}`, detail, isOfCluster };
}

function conditionOf(application: KubeObject, types: readonly string[]): string | undefined {
  const conditions = listAt(application, 'status', 'conditions');
  const found = firstResult(types, (type) => conditions.find((each) => stringAt(each, 'type') === type));
  return found === undefined ? undefined : (stringAt(found, 'message') ?? '');
}

function readComparison(application: KubeObject): Comparison {
  const { spec, status } = application;
  const timeAt = (from: Json | undefined, ...path: string[]): number => parseTime(stringAt(from, ...path) ?? '') ?? 0;
  const refreshedAt = timeAt(status, 'reconciledAt');
  const resources = listAt(status, 'resources').filter((each) => getIn(each, ['hook']) !== true);
  const options = application.metadata.annotations?.[ARGO_COMPARE_OPTIONS] ?? '';
  return {
    destination: destinationIn(spec),
    fault: errorOf(application) ?? doubtOf(application),
    isSynced: stringAt(status, 'sync', 'status') === 'Synced',
    isBeforeSync: refreshedAt <= timeAt(listAt(status, 'history').at(-1), 'deployedAt'),
    health: healthIn(status) ?? 'Unknown',
    objects: new Map(resources.map((each) => [identityKey(nameIn(each)), readResource(each)])),
    hasObjectHealth: stringAt(status, 'resourceHealthSource') !== 'appTree',
    hasOtherSources: sourcesIn(spec).length > 1,
    defaultNamespace: stringAt(spec, 'destination', 'namespace') ?? '',
    prunes: getIn(spec, ['syncPolicy', 'automated', 'prune']) === true,
    comparesOnServer: options.includes('ServerSideDiff=true'),
    refreshedAt,
    activeAt: Math.max(
      refreshedAt,
      timeAt(status, 'health', 'lastTransitionTime'),
      timeAt(status, 'operationState', 'finishedAt'),
    ),
  };
}

/** Why a comparison that reports no error is still not one of this folder with this cluster. */
function doubtOf({ spec, status }: KubeObject): Trouble | undefined {
  const comparedTo = objectAt(status, 'sync', 'comparedTo');
  const hasMoved = destinationIn(comparedTo) !== '' && !equal(comparedTo?.destination, getIn(spec, ['destination']));
  if (hasMoved || !['Synced', 'OutOfSync'].includes(stringAt(status, 'sync', 'status') ?? ''))
    return { summary: 'Argo CD has not compared the Application with the cluster' };
  const isLocal = listAt(status, 'operationState', 'operation', 'sync', 'manifests').length > 0;
  return isLocal ? { summary: "Argo CD last synced someone's local files, and compares with those" } : undefined;
}

function destinationIn(holder: Json | undefined): string {
  return stringAt(holder, 'destination', 'name') || (stringAt(holder, 'destination', 'server') ?? '');
}

function readResource(resource: Json): ComparedObject {
  const isMissing = stringAt(resource, 'health', 'status') === 'Missing';
  const state = stringAt(resource, 'status') === 'Synced' ? 'synced' : isMissing ? 'missing' : 'differs';
  return {
    state: getIn(resource, ['requiresPruning']) === true ? 'extra' : state,
    health: healthIn(resource),
    message: stringAt(resource, 'health', 'message'),
  };
}

function healthIn(holder: Json | undefined): Health | undefined {
  const written = stringAt(holder, 'health', 'status');
  return written ? (own(HEALTHS, written) ?? 'Unknown') : undefined;
}

function nameIn(resource: Json): ObjectName {
  const part = (key: string): string => stringAt(resource, key) ?? '';
  return nameOf({ group: part('group'), kind: part('kind'), namespace: part('namespace'), name: part('name') });
}
