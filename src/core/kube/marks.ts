import { parseFieldPath } from '../field-path.js';
import { numberAt, objectAt, type Path, setIn, stringAt } from '../json.js';
import { groupKindOf, isSecret, type KubeObject } from './object.js';

// The labels and annotations that we, Argo CD and Flux give a meaning to.
export const WORKLOAD_LABEL = 'fanfold.dev/workload';
export const DIGEST_ANNOTATION = 'fanfold.dev/digest';
export const EXPAND_ANNOTATION = 'fanfold.dev/expand';
export const OBSERVE_ANNOTATION = 'fanfold.dev/observe';
export const IGNORED_ANNOTATION = 'fanfold.dev/ignore-differences';
export const UNOBSERVED_ANNOTATION = 'fanfold.dev/unobserved-hash';
export const TTL_ANNOTATION = 'fanfold.dev/removed-ttl';
export const ARGO_COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const ARGO_SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
export const FLUX_FORCE = 'kustomize.toolkit.fluxcd.io/force';
export const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const FLUX_PRUNE = 'kustomize.toolkit.fluxcd.io/prune';
export const FLUX_SSA = 'kustomize.toolkit.fluxcd.io/ssa';
export const HELM_RESOURCE_POLICY = 'helm.sh/resource-policy';

const ARGO_PROTECTION = ['Prune=false', 'Delete=false'];

export function annotate(object: KubeObject, key: string, value: string | undefined): KubeObject {
  return setIn(object, ['metadata', 'annotations', key], value);
}

/** The items of one of Argo CD's comma-separated annotations. */
export function optionsIn(object: KubeObject, key = ARGO_SYNC_OPTIONS): string[] {
  const options = stringAt(object.metadata.annotations, key);
  if (options === undefined) return [];
  return options
    .split(',')
    .map((option) => option.trim())
    .filter((option) => option !== '');
}

/** Adds options, such as `Force=true`, to one of those annotations. If it already sets any of them, it is left alone. */
export function withArgoOptions(object: KubeObject, key: string, options: readonly string[]): KubeObject {
  const written = optionsIn(object, key);
  const isSet = written.some((each) => options.some((option) => option.split('=')[0] === each.split('=')[0]));
  return isSet ? object : annotate(object, key, [...written, ...options].join(','));
}

/** Tells Argo CD and Flux never to delete the object, keeping its other sync options. */
export function protect(object: KubeObject): KubeObject {
  // Options that are not text stay as they are, for validation to report.
  if (typeof (object.metadata.annotations?.[ARGO_SYNC_OPTIONS] ?? '') !== 'string') return object;
  const others = optionsIn(object).filter((option) => !/^(Prune|Delete)=/.test(option));
  return annotate(
    annotate(object, ARGO_SYNC_OPTIONS, [...others, ...ARGO_PROTECTION].join(',')),
    FLUX_PRUNE,
    'disabled',
  );
}

/** We do not know whether Argo CD or Flux syncs a cluster, so both must be told to keep the object. */
export function isProtected(object: KubeObject): boolean {
  const options = optionsIn(object);
  return (
    object.metadata.annotations?.[FLUX_PRUNE] === 'disabled' && ARGO_PROTECTION.every((each) => options.includes(each))
  );
}

/** Helm does not heed the annotation on a hook. */
export function isKeptByHelm(object: KubeObject): boolean {
  return (
    stringAt(object.metadata.annotations, HELM_RESOURCE_POLICY)?.trim().toLowerCase() === 'keep' && !isHook(object)
  );
}

/** Whether Argo CD runs the object as a hook. It does so for Helm's hooks too. */
export function isHook({ metadata: { annotations } }: KubeObject): boolean {
  return (annotations?.['argocd.argoproj.io/hook'] ?? annotations?.['helm.sh/hook']) !== undefined;
}

/** Whether a sync tool deletes the object and creates it again, rather than fail to update it. */
export function isMadeAnew(object: KubeObject): boolean {
  const isForced = /^enabled$/i.test(stringAt(object.metadata.annotations, FLUX_FORCE) ?? '');
  return isHook(object) || isForced || optionsIn(object).includes('Force=true');
}

export function isCreateOnly({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[FLUX_SSA] === 'IfNotPresent';
}

/** Whether no sync fails on a refused update of the object, since it is made anew or left as it is. */
export function isNeverUpdated(object: KubeObject): boolean {
  return isMadeAnew(object) || isCreateOnly(object);
}

/** Whether Flux or Argo CD puts a label or annotation with this key on what it applies. */
export function isAddedBySync(key: string): boolean {
  return /^(kustomize\.toolkit\.fluxcd\.io\/name(space)?|argocd\.argoproj\.io\/tracking-id)$/.test(key);
}

/** Without the label and the digest that Fanfold adds. */
export function withoutMarks(object: KubeObject): KubeObject {
  const without = (source: KubeObject, map: string, key: string): KubeObject => {
    const { [key]: _mark, ...rest } = objectAt(source, 'metadata', map) ?? {};
    return setIn(source, ['metadata', map], Object.keys(rest).length > 0 ? rest : undefined);
  };
  return without(without(object, 'labels', WORKLOAD_LABEL), 'annotations', DIGEST_ANNOTATION);
}

/** Whether Argo CD or Flux is told to leave the object on the cluster when it leaves the output. */
export function mayOutliveOutput(object: KubeObject): boolean {
  return object.metadata.annotations?.[FLUX_PRUNE] === 'disabled' || optionsIn(object).includes('Prune=false');
}

/** The collector never reads Secrets. */
export function isObserved(object: KubeObject): boolean {
  return !isSecret(object) && object.metadata.annotations?.[OBSERVE_ANNOTATION] !== 'false';
}

export function ttlOf(object: KubeObject): number | undefined {
  return groupKindOf(object) === 'Job.batch' ? numberAt(object, 'spec', 'ttlSecondsAfterFinished') : undefined;
}

/** Hooks, and Jobs with a time to live, are deleted once they have run. */
export function mayBeGone(object: KubeObject): boolean {
  return isHook(object) || ttlOf(object) !== undefined;
}

/** What Argo CD's and Helm's annotations of this name say. */
function hookSetting({ metadata }: KubeObject, key: string): string {
  return [`argocd.argoproj.io/${key}`, `helm.sh/${key}`].map((each) => metadata.annotations?.[each]).join();
}

/** A hook that must succeed before the other objects are applied, and that is deleted only if it does. */
export function isPassingPreHook(object: KubeObject): boolean {
  const policy = hookSetting(object, 'hook-delete-policy');
  const goesOnlyOnSuccess = /succeeded/i.test(policy) && !/failed/i.test(policy) && ttlOf(object) === undefined;
  return /PreSync|pre-(install|upgrade)/.test(hookSetting(object, 'hook')) && goesOnlyOnSuccess;
}

/** A hook that runs after every other object was applied, and that nothing deletes until the next sync. */
export function isLastingPostHook(object: KubeObject): boolean {
  const isDeleted = /succeeded|failed/i.test(hookSetting(object, 'hook-delete-policy')) || ttlOf(object) !== undefined;
  return /PostSync|post-(install|upgrade)/.test(hookSetting(object, 'hook')) && !isDeleted;
}

/** The fields that `sync.ignoreDifferences` names in this object. */
export function ignoredFields({ metadata }: KubeObject): Path[] {
  const written = stringAt(metadata.annotations, IGNORED_ANNOTATION)?.split('\n') ?? [];
  return written.map(parseFieldPath).filter((path) => path !== undefined);
}
