import { posix } from 'node:path';
import {
  compact,
  filterFields,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  objectAt,
  type StringMap,
} from '../../../core/json.js';
import { groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { fits } from '../../../core/model/check.js';
import { kustomizationOverlay } from '../../../core/model/sync-overlays.js';

export const FLUX_GROUP = 'kustomize.toolkit.fluxcd.io';
/** What Flux calls its namespace, its root Kustomization, and the root's source. */
export const FLUX_SYSTEM = 'flux-system';
/** How SOPS starts an encrypted value. */
export const CIPHERTEXT = 'ENC[AES256_GCM,';

export type Reference = JsonObject & { readonly kind?: string; readonly name: string; readonly namespace?: string };

export type Spec = JsonObject & {
  readonly sourceRef?: Reference;
  readonly targetNamespace?: string;
  readonly patches?: readonly JsonObject[];
  readonly images?: readonly JsonObject[];
  readonly components?: readonly string[];
  readonly commonMetadata?: { readonly labels?: StringMap; readonly annotations?: StringMap };
  readonly postBuild?: JsonObject & { readonly substitute?: StringMap; readonly substituteFrom?: readonly Reference[] };
  readonly decryption?: JsonObject & { readonly secretRef?: Reference };
  readonly serviceAccountName?: string;
  readonly dependsOn?: readonly (Reference & { readonly readyExpr?: string })[];
  readonly healthChecks?: readonly Reference[];
};

/** One of Flux's Kustomizations, as it reaches the cluster. */
export interface Kustomization {
  readonly id: string;
  readonly name: string;
  readonly namespace: string;
  /** From the top of its source, which is `.`. */
  readonly path: string;
  readonly spec: Spec;
  /** The fields that are unknown or malformed. They are not in `spec`. */
  readonly misfits: JsonObject;
  readonly object: KubeObject;
}

/** The fields that Flux writes into the folder's own kustomization. */
export const BUILD_FIELDS = [
  ...['targetNamespace', 'namePrefix', 'nameSuffix', 'patches', 'images', 'components', 'ignoreMissingComponents'],
  'buildMetadata',
];

export function isKustomization(object: KubeObject): boolean {
  return groupKindOf(object) === `Kustomization.${FLUX_GROUP}`;
}

export function kustomizationOf(object: KubeObject): Kustomization {
  const { name, namespace = FLUX_SYSTEM } = object.metadata;
  const written = withoutNulls(
    filterFields(objectAt(object, 'spec') ?? {}, (_key, value) => value !== ''),
  ) as JsonObject;
  // Older versions of the API have two more ways to write a patch.
  const { patchesStrategicMerge: _merges, patchesJson6902: _operations, validation: _unused, ...current } = written;
  const patches = [
    ...listAt(written, 'patchesStrategicMerge').map((patch) => ({ patch: JSON.stringify(patch) })),
    ...listAt(written, 'patches'),
    ...(listAt(written, 'patchesJson6902') as JsonObject[]).map((each) => ({
      ...each,
      patch: JSON.stringify(each.patch),
    })),
  ];
  const whole = compact({ ...current, patches: patches.length > 0 ? patches : undefined });
  const spec = filterFields(whole, (key, value) => fits(kustomizationOverlay, { [key]: value })) as Spec;
  const misfits = filterFields(whole, (key) => spec[key] === undefined);
  return { id: `${namespace}/${name}`, name, namespace, path: cleanPath(spec.path), spec, misfits, object };
}

/** A server drops them. */
function withoutNulls(value: Json): Json {
  return mapChildren(isObject(value) ? filterFields(value, (_key, each) => each !== null) : value, withoutNulls);
}

/** Flux never lets a path leave its source. */
export function cleanPath(path: unknown): string {
  return posix.join('/', typeof path === 'string' ? path : '').replace(/^\/|\/$/g, '') || '.';
}

export function isBelow(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}

/** The id of what a Kustomization refers to. */
export function idOf(reference: Reference, { namespace }: Pick<Kustomization, 'namespace'>): string {
  return `${reference.namespace || namespace}/${reference.name}`;
}

export function isEncrypted(object: KubeObject): boolean {
  return objectAt(object, 'sops')?.mac !== undefined;
}

/** A Secret that Kustomize generated from an encrypted file. */
export function holdsEncryptedFile(object: KubeObject): boolean {
  const values = object.kind === 'Secret' && !isEncrypted(object) ? Object.values(objectAt(object, 'data') ?? {}) : [];
  return values.some((value) => typeof value === 'string' && Buffer.from(value, 'base64').includes(CIPHERTEXT));
}

export function needsKey(object: KubeObject): boolean {
  return isEncrypted(object) || holdsEncryptedFile(object);
}
