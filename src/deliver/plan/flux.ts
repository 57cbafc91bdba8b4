import { posix } from 'node:path';
import { hasGeneratedObjects } from '../../compile/place/object-selection.js';
import { shortHash } from '../../core/hash.js';
import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import { asNamePart } from '../../core/model/names.js';
import type { FluxSettings, Settings } from '../../core/model/settings.js';
import { FLUX_UNIT, isWorkloadUnit, NAMESPACES_UNIT } from '../../output/layout.js';

const ROOT_NAME = 'fanfold';
/** Flux puts a Kustomization's name in a label on each of its objects. */
const MAX_NAME = 63;

/**
 * A Kustomization for each of a cluster's sync units; none without `output.flux`. `hasSealed` says whether a unit has
 * SOPS files, which a rollout may still hold after the source has dropped them.
 */
export function fluxObjects(
  cluster: string,
  units: readonly string[],
  fleet: Fleet,
  hasSealed?: (unit: string) => boolean,
): KubeObject[] {
  const { flux } = fleet.settings.output;
  if (flux === undefined) return [];
  const present = new Set(units.filter((unit) => unit !== FLUX_UNIT));
  const workloads = new Map(fleet.workloads.filter(({ name }) => present.has(name)).map((each) => [each.name, each]));
  const awaited = new Set([...workloads.values()].flatMap(({ spec }) => spec.dependsOn ?? []));

  return [...present].sort().map((unit) => {
    const workload = workloads.get(unit);
    const needs = new Set([NAMESPACES_UNIT, ...(workload?.spec.dependsOn ?? [])]);
    const dependsOn = [...needs].filter((other) => other !== unit && present.has(other)).sort();
    return kustomization(nameFor(unit), flux, {
      path: fluxPath(fleet.settings, `${cluster}/${unit}`),
      ...(dependsOn.length > 0 && { dependsOn: dependsOn.map((other) => ({ name: nameFor(other) })) }),
      // Without this, a dependant starts as soon as these objects are applied, before they work.
      ...(awaited.has(unit) && { wait: true }),
      ...(isWorkloadUnit(unit) && (mayBeSealed(workload) || hasSealed?.(unit)) && { decryption: decryption(flux) }),
    });
  });
}

/** The Kustomization that syncs a cluster's other Kustomizations. Deleting it leaves them all in place. */
export function fluxRoot(cluster: string, settings: Settings, flux: FluxSettings): KubeObject {
  return kustomization(ROOT_NAME, flux, {
    path: fluxPath(settings, `${cluster}/${FLUX_UNIT}`),
    deletionPolicy: 'Orphan',
  });
}

export function fluxNamespace(flux: FluxSettings): string {
  return flux.namespace ?? 'flux-system';
}

/** Where a path of the output is in the repository, as Flux writes it. */
export function fluxPath({ output, paths }: Settings, path: string): string {
  const folder = output.flux?.path ?? (output.branch === undefined ? paths.rendered : '.');
  return `./${posix.join('.', folder, path)}`;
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
function nameFor(unit: string): string {
  const name = `${ROOT_NAME}-${unit.replace(/^_/, '-')}`;
  if (name.length <= MAX_NAME && asNamePart(name) === name) return name;
  const suffix = `-${shortHash(unit)}`;
  return name.replaceAll('.', '-').slice(0, MAX_NAME - suffix.length) + suffix;
}

/** Only plain manifests are known before rendering; any other source may bring SOPS files to some clusters. */
function mayBeSealed(workload: Workload | undefined): boolean {
  return workload === undefined || workload.content.sealed.length > 0 || hasGeneratedObjects(workload);
}

function decryption({ sopsSecret }: FluxSettings): JsonObject {
  return { provider: 'sops', ...(sopsSecret !== undefined && { secretRef: { name: sopsSecret } }) };
}
