import { createdNamespace, isBuiltInNamespace } from '../../compile/namespaces.js';
import { hasGeneratedObjects } from '../../compile/place/object-selection.js';
import { holdsData } from '../../compile/sync/adapt.js';
import { unique } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { compact, equal, type JsonObject, setIn, updateIn } from '../../core/json.js';
import { annotate, FLUX_PRUNE, FLUX_SSA, isProtected } from '../../core/kube/marks.js';
import { identityOf, type KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { asNamePart } from '../../core/model/names.js';
import type { FluxSettings, Settings } from '../../core/model/settings.js';
import { FLUX_UNIT } from '../../output/layout.js';
import { patchTarget } from '../../output/unit-kustomization.js';
import { ignoredIn, pathInRepository, type SyncUnit, withOverlay } from './units.js';

export const ROOT_NAME = 'fanfold';
/** Flux puts a Kustomization's name in a label on each of its objects. */
const MAX_NAME = 63;

/**
 * A Kustomization for each of a cluster's units, and then the Namespaces that those live in. `catalogue` is asked only
 * about objects that name no namespace.
 */
export function fluxObjects(
  cluster: string,
  units: readonly SyncUnit[],
  settings: Settings,
  catalogue: () => Catalogue,
): KubeObject[] {
  const { flux } = settings.output;
  if (flux === undefined) return [];
  const home = fluxNamespace(flux);
  const homes = new Map(units.map(({ name, sync }) => [name, sync.fluxNamespace ?? home]));
  const kustomizations = units.map((unit) => {
    const own = homes.get(unit.name) ?? home;
    const from = (namespace = home): JsonObject => (namespace === own ? {} : { namespace });
    const { name, sync, objects, sealed, after, postBuild } = unit;
    const patches = [...objects, ...sealed]
      .filter(
        ({ apiVersion, kind, metadata }) => !metadata.namespace && catalogue().kindInfo(apiVersion, kind)?.namespaced,
      )
      .map(intoDefaultNamespace);
    const ignore = ignoredIn(unit).map(({ identity, pointers }) => ({
      target: patchTarget(identity),
      paths: pointers,
    }));
    const spec = compact({
      path: `./${pathInRepository(settings, 'flux', `${cluster}/${name}`)}`,
      sourceRef: { kind: 'GitRepository', name: flux.source, ...from(home) },
      prune: sync.prune,
      timeout: sync.timeout,
      serviceAccountName: sync.serviceAccountName,
      // Other objects have Flux's annotation for this. A SOPS file cannot take one.
      ...(sync.force && !objects.some((each) => holdsData(each) || isProtected(each)) && { force: true }),
      ...(after.length > 0 && {
        dependsOn: after.map((other) => ({ name: nameFor(other), ...from(homes.get(other)) })),
      }),
      // Without this, a dependant starts as soon as these objects are applied, before they work.
      ...(unit.isAwaited && { wait: true }),
      // Flux fails if the key's Secret is missing, and another namespace may not have it.
      ...((own === home ? mayBeSealed(unit) : sealed.length > 0) && { decryption: decryption(flux) }),
      ...(patches.length > 0 && { patches }),
      ...(ignore.length > 0 && { ignore }),
    });
    const object = kustomization(nameFor(name), { ...flux, namespace: own }, spec);
    const whole = updateIn(object, ['spec'], (ours) => withOverlay(ours as JsonObject, sync.flux));
    return postBuild ? setIn(whole, ['spec', 'postBuild'], equal(postBuild, {}) ? undefined : postBuild) : whole;
  });
  const others = unique(homes.values()).filter((name) => name !== home && !isBuiltInNamespace(name));
  return [...kustomizations, ...others.sort().map(createdIfMissing)];
}

/** Flux applies nothing of a folder while one object's Namespace is missing, not even the unit that would create it. */
function createdIfMissing(namespace: string): KubeObject {
  return annotate(annotate(createdNamespace(namespace), FLUX_SSA, 'IfNotPresent'), FLUX_PRUNE, 'disabled');
}

/** Flux refuses an object with no namespace. Its `targetNamespace` would move all the unit's other objects too. */
function intoDefaultNamespace(object: KubeObject): JsonObject {
  return {
    target: patchTarget({ ...identityOf(object), namespace: 'default' }),
    patch: JSON.stringify([{ op: 'add', path: '/metadata/namespace', value: 'default' }]),
  };
}

/** The Kustomization that syncs a cluster's other Kustomizations. Deleting it leaves them all in place. */
export function fluxRoot(cluster: string, settings: Settings, flux: FluxSettings): KubeObject {
  return kustomization(ROOT_NAME, flux, {
    path: `./${pathInRepository(settings, 'flux', `${cluster}/${FLUX_UNIT}`)}`,
    deletionPolicy: 'Orphan',
  });
}

export function fluxNamespace(flux: FluxSettings): string {
  return flux.namespace ?? 'flux-system';
}

function kustomization(name: string, flux: FluxSettings, spec: JsonObject): KubeObject {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: fluxNamespace(flux) },
    spec: {
      interval: flux.interval ?? '10m',
      retryInterval: '1m',
      timeout: '5m',
      sourceRef: { kind: 'GitRepository', name: flux.source },
      prune: true,
      ...spec,
    },
  };
}

/**
 * Renaming a Kustomization deletes its objects, so a name depends on the unit alone. Our own units get a double
 * dash, which no workload's name can produce.
 */
export function nameFor(unit: string): string {
  const name = `${ROOT_NAME}-${unit.replace(/^_/, '-')}`;
  if (name.length <= MAX_NAME && asNamePart(name) === name) return name;
  const suffix = `-${shortHash(unit)}`;
  return name.replaceAll('.', '-').slice(0, MAX_NAME - suffix.length) + suffix;
}

/** Only plain manifests are known before rendering; any other source may bring SOPS files to some clusters. */
function mayBeSealed({ workload, sealed }: SyncUnit): boolean {
  return (
    sealed.length > 0 ||
    (workload !== undefined && (workload.content.sealed.length > 0 || hasGeneratedObjects(workload)))
  );
}

function decryption({ sopsSecret }: FluxSettings): JsonObject {
  return { provider: 'sops', ...(sopsSecret !== undefined && { secretRef: { name: sopsSecret } }) };
}
