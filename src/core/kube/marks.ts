import { objectAt, setIn, stringAt } from '../json.js';
import type { KubeObject } from './object.js';

// The labels and annotations that we, Argo CD and Flux give a meaning to.
export const WORKLOAD_LABEL = 'fanfold.dev/workload';
export const DIGEST_ANNOTATION = 'fanfold.dev/digest';
export const EXPAND_ANNOTATION = 'fanfold.dev/expand';
export const OBSERVE_ANNOTATION = 'fanfold.dev/observe';
export const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const FLUX_PRUNE = 'kustomize.toolkit.fluxcd.io/prune';
export const FLUX_SSA = 'kustomize.toolkit.fluxcd.io/ssa';

const ARGO_PROTECTION = ['Prune=false', 'Delete=false'];

export function annotate(object: KubeObject, key: string, value: string | undefined): KubeObject {
  return setIn(object, ['metadata', 'annotations', key], value);
}

function syncOptions(object: KubeObject): string[] {
  const options = stringAt(object.metadata.annotations, ARGO_SYNC_OPTIONS) ?? '';
  return options
    .split(',')
    .map((option) => option.trim())
    .filter((option) => option !== '');
}

/** Tells Argo CD and Flux never to delete the object, keeping its other sync options. */
export function protect(object: KubeObject): KubeObject {
  // Options that are not text stay as they are, for validation to report.
  if (typeof (object.metadata.annotations?.[ARGO_SYNC_OPTIONS] ?? '') !== 'string') return object;
  const others = syncOptions(object).filter((option) => !/^(Prune|Delete)=/.test(option));
  return annotate(
    annotate(object, ARGO_SYNC_OPTIONS, [...others, ...ARGO_PROTECTION].join(',')),
    FLUX_PRUNE,
    'disabled',
  );
}

/** We do not know whether Argo CD or Flux syncs a cluster, so both must be told to keep the object. */
export function isProtected(object: KubeObject): boolean {
  const options = syncOptions(object);
  return (
    object.metadata.annotations?.[FLUX_PRUNE] === 'disabled' && ARGO_PROTECTION.every((each) => options.includes(each))
  );
}

/** Whether Argo CD runs the object as a hook. It does so for Helm's hooks too. */
export function isHook({ metadata: { annotations } }: KubeObject): boolean {
  return (annotations?.['argocd.argoproj.io/hook'] ?? annotations?.['helm.sh/hook']) !== undefined;
}

export function isCreateOnly({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[FLUX_SSA] === 'IfNotPresent';
}

/** Without the label and the digest that Fanfold adds. */
export function withoutMarks(object: KubeObject): KubeObject {
  const without = (source: KubeObject, map: string, key: string): KubeObject => {
    const { [key]: _mark, ...rest } = objectAt(source, 'metadata', map) ?? {};
    return setIn(source, ['metadata', map], Object.keys(rest).length > 0 ? rest : undefined);
  };
  return without(without(object, 'labels', WORKLOAD_LABEL), 'annotations', DIGEST_ANNOTATION);
}
