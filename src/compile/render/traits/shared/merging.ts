import type { Json, Path } from '../../../../core/json.js';
import { MergeError } from '../../../../core/kube/merge.js';
import { isKubeObject, type KubeObject } from '../../../../core/kube/object.js';
import type { Refusal } from '../../trait.js';

/** Runs a strategic merge of the property at `path`, and turns a patch that cannot apply into a refusal. */
export function tryMerge<T>(path: Path, merge: () => T): T | Refusal {
  try {
    return merge();
  } catch (error) {
    if (!(error instanceof MergeError)) throw error;
    return { refused: error.message, remedy: error.remedy, path: [...path, ...error.path] };
  }
}

/** The result of a patch, if that is still a Kubernetes object. */
export function patched(result: Json | undefined, path: Path): KubeObject | Refusal {
  if (isKubeObject(result)) return result;
  return {
    refused: 'the patch leaves no apiVersion, kind or metadata.name',
    remedy: 'Keep all three as strings. To drop an object, use the "remove" trait.',
    path,
  };
}
