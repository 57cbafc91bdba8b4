import { equal, getIn, stringAt } from '../../core/json.js';
import { ARGO_SYNC_OPTIONS, FLUX_FORCE, ignoredFields, isCreateOnly, isHook } from '../../core/kube/marks.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { isImmutable, isKept } from './immutable.js';
import type { Risk } from './review.js';

export interface Consequence {
  readonly risk: Risk;
  readonly notes: readonly string[];
}

/** Kinds whose running pods stay as they are when the template changes. */
const KEEP_THEIR_PODS = ['CronJob.batch', 'Job.batch', 'PodTemplate', 'ReplicaSet.apps', 'ReplicationController'];

/** The risk of changing the field at `names`, with notes for the reviewer. */
export function consequenceOf(
  before: KubeObject,
  after: KubeObject,
  names: readonly string[],
  kinds: WorkloadKinds,
): Consequence {
  const dropsCount = equal(names, kinds.of(after)?.replicas) && getIn(after, names) === undefined;
  const isIgnored = ignoredFields(after).some((path) =>
    path.filter((step) => typeof step === 'string').every((step, index) => step === names[index]),
  );
  const notes = [
    ...(isCreateOnly(after) ? ['create-only: Flux does not update it'] : []),
    ...(isIgnored ? ['in sync.ignoreDifferences: a cluster that has the object keeps its own value'] : []),
    ...(dropsCount ? ['without a count it drops to one pod, unless an autoscaler has already set it'] : []),
    ...(isKept(before, after, names)
      ? ['no effect: the cluster keeps the old value until the object is made anew']
      : []),
  ];
  if (isImmutable(before, after, names)) return { risk: 'immutable', notes: [...notes, ...immutableNotes(after)] };
  return { risk: restartsPods(after, names, kinds) ? 'restart' : 'other', notes };
}

/** What the sync tools do when the API server refuses the update. */
function immutableNotes(object: KubeObject): string[] {
  const { annotations = {} } = object.metadata;
  const byArgo = isHook(object) || annotations[ARGO_SYNC_OPTIONS]?.includes('Force=true');
  const byFlux = annotations[FLUX_FORCE]?.toLowerCase() === 'enabled';
  if (byArgo && byFlux) return ['Argo CD and Flux delete it and create it again'];
  if (byArgo || byFlux) return [`${byArgo ? 'Argo CD' : 'Flux'} deletes it and creates it again`];
  return ['the update is refused until the object is deleted or renamed'];
}

function restartsPods(object: KubeObject, names: readonly string[], kinds: WorkloadKinds): boolean {
  const kind = groupKindOf(object);
  if (KEEP_THEIR_PODS.includes(kind) || stringAt(object, 'spec', 'updateStrategy', 'type') === 'OnDelete') return false;
  if (kind === 'Pod') return names[0] === 'spec' && names.at(-1) === 'image';
  const { podTemplate, podSpec, images = [] } = kinds.of(object) ?? {};
  return [podTemplate, podSpec, ...images].some((path) => {
    const steps = path?.filter((step) => typeof step === 'string' && step !== '*');
    return steps?.every((step, index) => step === names[index]);
  });
}
