import { type Json, type JsonObject, type StringMap, stringAt } from '../json.js';

export type Metadata = JsonObject & {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
};

export type KubeObject = JsonObject & {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
};

export type KubeType = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Two objects with equal identities are the same object. The core group and a missing namespace are `''`. */
export type Identity = {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
};

/** An identity as reports store it: the core group and a missing namespace are left out. */
export type ObjectName = Pick<Identity, 'kind' | 'name'> & Partial<Identity>;

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

export function identityOf({ apiVersion, kind, metadata }: KubeObject): Identity {
  return { group: groupOf(apiVersion), kind, namespace: metadata.namespace ?? '', name: metadata.name };
}

/** An identity as a map key. No namespace and `default` give the same key, since both end up in `default`. */
export function identityKey({ group = '', kind, namespace = '', name }: ObjectName): string {
  return `${group}/${kind}/${namespace === 'default' ? '' : namespace}/${name}`;
}

export function keyOf(object: KubeObject): string {
  return identityKey(identityOf(object));
}

/** By kind. A table finds a string that it has seen before much faster than a new one. */
const groupKinds = new Map<string, { readonly apiVersion: string; readonly groupKind: string }>();

/** `Deployment.apps`, or `Service` in the core group: the key of every table by kind. */
export function groupKindOf({ apiVersion, kind }: KubeType): string {
  const known = groupKinds.get(kind);
  if (known?.apiVersion === apiVersion) return known.groupKind;
  const group = groupOf(apiVersion);
  const groupKind = group === '' ? kind : `${kind}.${group}`;
  groupKinds.set(kind, { apiVersion, groupKind });
  return groupKind;
}

/** `Deployment shop/web`, for messages. */
export function describeIdentity({ kind, namespace = '', name }: ObjectName): string {
  return `${kind} ${namespace === '' ? '' : `${namespace}/`}${name}`;
}

export function describeObject(object: KubeObject): string {
  return describeIdentity(identityOf(object));
}

/** A reference to an object in the same namespace, as in `scaleTargetRef`. */
export function referenceTo({ apiVersion, kind, metadata }: KubeObject): JsonObject {
  return { apiVersion, kind, name: metadata.name };
}

export function isSecret(object: KubeObject): boolean {
  return groupKindOf(object) === 'Secret';
}

/** True for a Secret, including one embedded in another object. False for a reference to one. */
export function isSecretValue(value: JsonObject): boolean {
  return (
    value.kind === 'Secret' &&
    ((value.apiVersion === 'v1' && 'metadata' in value) || 'data' in value || 'stringData' in value)
  );
}

export function isNamespace({ apiVersion, kind }: KubeType): boolean {
  return kind === 'Namespace' && apiVersion === 'v1';
}

export function isCrd({ apiVersion, kind }: KubeType): boolean {
  return kind === 'CustomResourceDefinition' && groupOf(apiVersion) === 'apiextensions.k8s.io';
}

export function isKubeObject(value: Json | undefined): value is KubeObject {
  return (
    stringAt(value, 'apiVersion') !== undefined &&
    stringAt(value, 'kind') !== undefined &&
    stringAt(value, 'metadata', 'name') !== undefined
  );
}

export function nameOf({ group, kind, namespace, name }: Identity): ObjectName {
  return { ...(group !== '' && { group }), kind, ...(namespace !== '' && { namespace }), name };
}

export function nameOfKey(key: string): ObjectName {
  const [group = '', kind = '', namespace = '', ...name] = key.split('/');
  return nameOf({ group, kind, namespace, name: name.join('/') });
}

/** A custom kind's group always has a dot. So have some of Kubernetes' own, such as networking.k8s.io. */
export function mayBeCustom({ apiVersion }: KubeObject): boolean {
  return groupOf(apiVersion).includes('.');
}
