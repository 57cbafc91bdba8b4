import { setIn } from '../core/json.js';
import type { KubeObject, KubeType } from '../core/kube/object.js';
import type { Catalogue } from '../core/kube/schemas/catalogue.js';

const BUILT_IN = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

export function isBuiltInNamespace(name: string): boolean {
  return BUILT_IN.includes(name);
}

export function isNamespaceName(name: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name);
}

export function createdNamespace(name: string): KubeObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

/** An object that names no namespace lands in `default`. */
export function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace || 'default';
}

/**
 * An unknown kind counts as namespaced: a server ignores a needless namespace, but a missing one misplaces the object.
 */
export function isNamespaced(object: KubeType, { catalogue }: { readonly catalogue: Catalogue }): boolean {
  return catalogue.kindInfo(object.apiVersion, object.kind)?.namespaced ?? true;
}

/** Puts an object that names no namespace into one. */
export function withNamespace(object: KubeObject, namespace: string | undefined, catalogue: Catalogue): KubeObject {
  if (namespace === undefined || object.metadata.namespace) return object;
  return isNamespaced(object, { catalogue }) ? setIn(object, ['metadata', 'namespace'], namespace) : object;
}
