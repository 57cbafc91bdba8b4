import { unique } from '../../core/collections.js';
import { parseDuration } from '../../core/duration.js';
import { parseFieldPath, pathsMatching } from '../../core/field-path.js';
import { canonicalJson, formatPath, type Path, setIn, updateIn } from '../../core/json.js';
import {
  ARGO_COMPARE_OPTIONS,
  ARGO_SYNC_OPTIONS,
  annotate,
  FLUX_FORCE,
  IGNORED_ANNOTATION,
  isCreateOnly,
  isHook,
  isKeptByHelm,
  isProtected,
  protect,
  TTL_ANNOTATION,
  ttlOf,
  withArgoOptions,
} from '../../core/kube/marks.js';
import { groupKindOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Settings } from '../../core/model/settings.js';
import { matchesTarget } from '../../core/model/targets.js';
import type { SyncSettings } from './settings.js';

export interface SyncContext {
  readonly settings: SyncSettings;
  readonly output: Settings['output'];
  readonly catalogue: Catalogue;
}

/** Argo CD's `Force` works only with client-side apply, which copies the object into an annotation of limited size. */
const REPLACE_IF_REFUSED = ['Force=true', 'ServerSideApply=false'];
const LARGEST_FOR_CLIENT_SIDE = 200_000;

/** Changes a rendered object as its sync settings and the fleet's sync tool require. */
export function adaptForSync(object: KubeObject, context: SyncContext): KubeObject {
  return [keepAsHelmWould, runOnce, limitHook, allowReplacing, ignoreWhenLeft, markIgnoredFields].reduce<KubeObject>(
    (adapted, step) => step(adapted, context),
    object,
  );
}

/** Neither tool heeds Helm's annotation when it prunes. */
function keepAsHelmWould(object: KubeObject): KubeObject {
  return isKeptByHelm(object) ? protect(object) : object;
}

/** A sync tool recreates a Job that its time to live has deleted, so it would run for ever. Argo CD's hooks do not. */
function runOnce(object: KubeObject, { output }: SyncContext): KubeObject {
  const ttl = ttlOf(object);
  if (ttl === undefined || !(output.flux || (output.argocd && !isHook(object)))) return object;
  return annotate(setIn(object, ['spec', 'ttlSecondsAfterFinished'], undefined), TTL_ANNOTATION, `${ttl}`);
}

/** Argo CD has no timeout for one Application, but a hook that passes its deadline ends the sync. */
function limitHook(object: KubeObject, { output, settings: { sync } }: SyncContext): KubeObject {
  if (!output.argocd || sync.timeout === undefined || !isHook(object) || !runsOnce(object)) return object;
  const seconds = Math.max(Math.ceil((parseDuration(sync.timeout) ?? 0) / 1000), 1);
  return updateIn(object, ['spec', 'activeDeadlineSeconds'], (own) => own ?? seconds);
}

/** A Job's template is immutable, so a changed Job has to be deleted and created again. */
function allowReplacing(object: KubeObject, { output, settings: { sync } }: SyncContext): KubeObject {
  const isWanted = runsOnce(object) || (sync.force && !holdsData(object));
  if (!isWanted || isCreateOnly(object) || isProtected(object)) return object;
  const forFlux = output.flux
    ? annotate(object, FLUX_FORCE, object.metadata.annotations?.[FLUX_FORCE] ?? 'enabled')
    : object;
  const suitsArgo = output.argocd && !isHook(object) && canonicalJson(object).length < LARGEST_FOR_CLIENT_SIDE;
  return suitsArgo ? withArgoOptions(forFlux, ARGO_SYNC_OPTIONS, REPLACE_IF_REFUSED) : forFlux;
}

function runsOnce(object: KubeObject): boolean {
  return groupKindOf(object) === 'Job.batch' || (groupKindOf(object) === 'Pod' && isHook(object));
}

/** Replacing one of these would delete what is stored in it. */
export function holdsData(object: KubeObject): boolean {
  return isCrd(object) || ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim'].includes(groupKindOf(object));
}

function ignoreWhenLeft(object: KubeObject, { output }: SyncContext): KubeObject {
  return (output.argocd || !output.flux) && isProtected(object) ? ignoreExtraneous(object) : object;
}

/** Without this, an Application is OutOfSync for as long as a kept object outlives its manifest. */
export function ignoreExtraneous(object: KubeObject): KubeObject {
  return withArgoOptions(object, ARGO_COMPARE_OPTIONS, ['IgnoreExtraneous']);
}

/** The annotation tells the collector, and travels with the object when a rollout holds it. */
function markIgnoredFields(object: KubeObject, { settings: { sync } }: SyncContext): KubeObject {
  const matchingPaths = (text: string): Path[] => {
    const pattern = parseFieldPath(text);
    return pattern ? pathsMatching(object, pattern) : [];
  };
  const paths = (sync.ignoreDifferences ?? [])
    .filter(({ target }) => matchesTarget(target, object))
    .flatMap(({ fieldPaths }) => fieldPaths.flatMap(matchingPaths));
  return paths.length === 0 ? object : annotate(object, IGNORED_ANNOTATION, unique(paths.map(formatPath)).join('\n'));
}
