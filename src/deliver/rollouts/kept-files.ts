import type { Bundle, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, mapValues, sortBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { mergeDeep } from '../../core/json.js';
import { isProtected, protect } from '../../core/kube/marks.js';
import type { KubeObject } from '../../core/kube/object.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { NAMESPACES_UNIT } from '../../output/layout.js';
import { type Manifest, textOf, toManifest } from '../../output/manifest.js';
import type { Output } from '../../output/output.js';
import { haveSameNamespaces, revisionIn, type Version, versionOf } from '../../output/revision.js';
import type { PreviousBundles } from './previous-bundles.js';
import { versionOfBundle } from './versions.js';

type Namespaces = ReadonlyMap<string, readonly Manifest[]>;

/** By cluster, then by key: the Namespaces that held workloads need as they were, where the source has changed them. */
export type HeldNamespaces = ReadonlyMap<string, ReadonlyMap<string, RenderedObject>>;

/** Adds the held Namespaces to those of the other workloads, which can still change the fields that they set. */
export function withHeldNamespaces(merged: Namespaces, held: HeldNamespaces): Namespaces {
  const changed = mapValues(held, (pins, cluster) => {
    const byKey = new Map((merged.get(cluster) ?? []).map((manifest) => [manifest.key, manifest]));
    for (const [key, pin] of pins) byKey.set(key, overlay(pin, byKey.get(key)));
    return sortBy(byKey.values(), ({ object }) => object.metadata.name);
  });
  return new Map([...merged, ...changed]);
}

/** A workload's files on a cluster, which must be what the state says that they are. */
export function keptBundle(
  workload: string,
  cluster: string,
  version: Version | undefined,
  previousBundles: PreviousBundles,
  diagnostics: Diagnostics,
): Bundle | undefined {
  const bundle = previousBundles.bundle(workload, cluster);
  if (version !== undefined && bundle?.revision === revisionIn(version)) return bundle;
  return void reportEdit(`${cluster}/${workload}`, previousBundles.output, diagnostics);
}

/** Keeps the Namespaces that go with kept files. */
export class NamespaceKeeper {
  readonly namespaces = new Map<string, Map<string, RenderedObject>>();
  private readonly claiming = new Map<Bundle, Map<Bundle, Bundle>>();

  constructor(
    private readonly previousBundles: PreviousBundles,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** `version` is that of the kept `bundle`, and `wanted` is what the source asks for there. */
  keep(cluster: string, bundle: Bundle, version: Version, wanted: Bundle | undefined): Bundle {
    if (wanted !== undefined && haveSameNamespaces(version, versionOfBundle(wanted))) {
      const byWanted = getOrCreate(this.claiming, bundle, () => new Map<Bundle, Bundle>());
      return getOrCreate(byWanted, wanted, () => ({ ...bundle, namespaces: wanted.namespaces }));
    }
    this.pin(cluster, bundle, wanted, !haveSameNamespaces(version, versionOf('', [])));
    return bundle;
  }

  private pin(cluster: string, held: Bundle, wanted: Bundle | undefined, hadClaims: boolean): void {
    const onDisk = this.previousBundles.namespaces(cluster);
    if (onDisk === undefined || (hadClaims && onDisk.length === 0)) {
      reportEdit(`${cluster}/${NAMESPACES_UNIT}`, this.previousBundles.output, this.diagnostics);
      return;
    }
    const objects = [...held.objects, ...[...held.sealed.values()].flatMap((file) => file.objects)];
    const used = new Set([
      ...objects.map(({ object }) => object.metadata.namespace),
      ...(wanted?.namespaces ?? []).map(({ object }) => object.metadata.name),
    ]);
    for (const namespace of onDisk) {
      if (namespace.workload !== held.workload && !used.has(namespace.object.metadata.name)) continue;
      getOrCreate(this.namespaces, cluster, () => new Map<string, RenderedObject>()).set(namespace.key, namespace);
    }
  }
}

function reportEdit(unit: string, output: Output, diagnostics: Diagnostics): void {
  diagnostics.error(
    output.originOf(firstFileOf(unit, output)),
    `a rollout holds the files in ${output.folder}/${unit}, but they were edited or removed`,
    `Take them from the last commit that a build wrote (git checkout <commit> -- ${output.folder}/${unit}), then build again. To change them, change the source.`,
  );
}

function firstFileOf(unit: string, output: Output): string {
  const [cluster = '', name = ''] = unit.split('/');
  const paths = output.units(cluster).get(name) ?? [];
  return paths.length === 1 ? (paths[0] ?? unit) : unit;
}

function overlay(pin: RenderedObject, claimed: Manifest | undefined): Manifest {
  if (claimed === undefined) return pin;
  const merged = mergeDeep(pin.object, claimed.object) as KubeObject;
  const object = isProtected(pin.object) && !isProtected(merged) ? protect(merged) : merged;
  const manifest = toManifest(object, pin.workload, new Serialiser());
  return textOf(manifest).replace(manifest.digest, pin.digest) === textOf(pin) ? pin : manifest;
}
