import { filterFields, type Json, objectAt, setIn } from '../../core/json.js';
import {
  ARGO_COMPARE_OPTIONS,
  ARGO_SYNC_OPTIONS,
  annotate,
  FLUX_FORCE,
  FLUX_PRUNE,
  isKeptByHelm,
  optionsIn,
  TTL_ANNOTATION,
  UNOBSERVED_ANNOTATION,
} from '../../core/kube/marks.js';
import { isNamespace, type KubeObject } from '../../core/kube/object.js';
import { withoutServerFields } from '../../fleet/workloads/objects.js';

/** What a build adds to the annotations of Argo CD and Flux, so that an object syncs. */
const ADDED = {
  [ARGO_COMPARE_OPTIONS]: ['IgnoreExtraneous'],
  [ARGO_SYNC_OPTIONS]: ['Force=true', 'ServerSideApply=false'],
  [FLUX_FORCE]: ['enabled'],
  [FLUX_PRUNE]: [],
};
/** And what it adds to an object that is kept although the source did not say so in these words. */
const ADDED_TO_KEPT = { ...ADDED, [ARGO_SYNC_OPTIONS]: ['Prune=false', 'Delete=false'], [FLUX_PRUNE]: ['disabled'] };

/** The fleet's object without what a build adds to the old one. */
export function withoutAdditions(object: KubeObject, old: KubeObject): KubeObject {
  const isKept = isNamespace(old) || isKeptByHelm(old);
  let bare = object;
  for (const [key, added] of Object.entries<readonly string[]>(isKept ? ADDED_TO_KEPT : ADDED)) {
    const [was, is] = [optionsIn(old, key), optionsIn(object, key)];
    if (was.every((each) => is.includes(each)) && is.every((each) => was.includes(each) || added.includes(each)))
      bare = annotate(bare, key, old.metadata.annotations?.[key]);
  }
  const ttl = object.metadata.annotations?.[TTL_ANNOTATION];
  return ttl === undefined ? bare : setIn(bare, ['spec', 'ttlSecondsAfterFinished'], Number(ttl));
}

/** Without Fanfold's labels and annotations, and without what a server ignores in a manifest. */
export function comparable(object: KubeObject): Json {
  let bare = withoutServerFields(object);
  for (const map of ['labels', 'annotations']) {
    const rest = filterFields(objectAt(bare, 'metadata', map) ?? {}, (key) => !key.startsWith('fanfold.dev/'));
    bare = setIn(bare, ['metadata', map], Object.keys(rest).length > 0 ? rest : undefined);
  }
  return bare;
}

/** The empty ConfigMap that a build adds to a workload in which the collector can see nothing else. */
export function isCarrier({ kind, metadata, data }: KubeObject): boolean {
  const isMarked = metadata.annotations?.[UNOBSERVED_ANNOTATION] !== undefined;
  return isMarked && kind === 'ConfigMap' && metadata.name.startsWith('fanfold-') && data === undefined;
}
