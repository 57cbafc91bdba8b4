import { type JsonObject, setIn } from '../../../../core/json.js';
import type { KubeObject } from '../../../../core/kube/object.js';

export interface OwnerChange {
  readonly before: KubeObject;
  readonly after: KubeObject;
}

/** A new object with its owner's name and namespace. */
export function emittedFor(owner: KubeObject, apiVersion: string, kind: string, spec: JsonObject): KubeObject {
  const { name, namespace } = owner.metadata;
  return { apiVersion, kind, metadata: namespace === undefined ? { name } : { name, namespace }, spec };
}

/** Gives an emitted object its owner's new name or namespace, if it shared the old one. */
export function followField(
  emitted: KubeObject,
  field: 'name' | 'namespace',
  { before, after }: OwnerChange,
): KubeObject {
  if (emitted.metadata[field] !== before.metadata[field]) return emitted;
  return setIn(emitted, ['metadata', field], after.metadata[field]);
}

export function followIdentity(emitted: KubeObject, owner: OwnerChange): KubeObject {
  return followField(followField(emitted, 'name', owner), 'namespace', owner);
}
