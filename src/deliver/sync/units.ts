import { posix } from 'node:path';
import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { syncSettings } from '../../compile/sync/settings.js';
import { isOpenToFlux } from '../../compile/sync/variables.js';
import { unique } from '../../core/collections.js';
import { isList, isObject, type JsonObject, objectAt, type Path, stringAt } from '../../core/json.js';
import { ignoredFields } from '../../core/kube/marks.js';
import { type Identity, identityOf, type KubeObject } from '../../core/kube/object.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import type { SyncSpec } from '../../core/model/sync.js';
import { areStrangers } from '../../core/model/teams.js';
import { FLUX_UNIT, isToolUnit, KUSTOMIZATION, NAMESPACES_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { postBuildOf } from '../../output/unit-kustomization.js';

/** What a sync tool must know about one of a cluster's folders. */
export interface SyncUnit {
  readonly name: string;
  /** Missing for our own units, such as the Namespaces. */
  readonly workload?: Workload;
  readonly sync: SyncSpec;
  /** What its files hold, which may be older than the source while a rollout holds them. */
  readonly objects: readonly KubeObject[];
  readonly sealed: readonly KubeObject[];
  /** Set when its files were made for one `postBuild` of Flux's, whatever `sync` now says. */
  readonly postBuild?: JsonObject;
  /** It has a kustomization of its own. */
  readonly isKustomized?: boolean;
  /** The cluster's other units that must sync first. */
  readonly after: readonly string[];
  /** Its dependants wait until it is healthy. */
  readonly isAwaited: boolean;
}

/** Gives a cluster's units from the names of its folders, in name order. */
export function syncUnits(
  fleet: Fleet,
  bundles: Bundles,
  previous?: Output,
): (cluster: string, names: Iterable<string>) => SyncUnit[] {
  const syncOf = syncSettings(fleet);
  const workloads = new Map(fleet.workloads.map((each) => [each.name, each]));
  return (cluster, names) => {
    const present = new Set([...names].filter((name) => !isToolUnit(name)));
    const needsOf = (name: string): readonly string[] => workloads.get(name)?.spec.dependsOn ?? [];
    // One team's `dependsOn` must not change another team's unit.
    const awaited = new Set(
      [...present].flatMap((name) =>
        needsOf(name).filter((other) => !areStrangers(workloads.get(name), workloads.get(other))),
      ),
    );
    return [...present].sort().map((name) => {
      const [workload, bundle] = [workloads.get(name), bundles.get(name)?.get(cluster)];
      const sync = workload ? syncOf(name, cluster).sync : forOwnUnits(fleet.settings.output.sync);
      return {
        name,
        workload,
        sync,
        objects: bundle?.objects.map(({ object }) => object) ?? [],
        sealed: [...(bundle?.sealed.values() ?? [])].flatMap((file) => file.objects.map(({ object }) => object)),
        postBuild:
          postBuildOf(bundle?.sealed.get(KUSTOMIZATION)?.text) ?? earlierPostBuild(workload, bundle, cluster, previous),
        isKustomized: bundle?.sealed.has(KUSTOMIZATION),
        after: unique([NAMESPACES_UNIT, ...needsOf(name)])
          .filter((other) => other !== name && present.has(other))
          .sort(),
        isAwaited: sync.awaited ?? awaited.has(name),
      };
    });
  };
}

/** Files that are held from before their workload had `substitute` keep the `postBuild` that they had, or none. */
function earlierPostBuild(
  workload: Workload | undefined,
  bundle: Bundle | undefined,
  cluster: string,
  previous?: Output,
): JsonObject | undefined {
  if (workload?.spec.substitute === undefined || !bundle || !isOpenToFlux(bundle.objects, bundle.sealed.size > 0))
    return undefined;
  const specs = previous
    ?.intactFile(cluster, FLUX_UNIT)
    ?.objects()
    .map(({ object }) => objectAt(object, 'spec'));
  const own = specs?.find((spec) => stringAt(spec, 'path')?.endsWith(`/${workload.name}`));
  return own && (objectAt(own, 'postBuild') ?? {});
}

/** The fleet's defaults apply to the Namespaces and ServiceImports too, but these are never replaced or moved. */
function forOwnUnits({ fluxNamespace: _namespace, awaited: _awaited, ...defaults }: SyncSpec = {}): SyncSpec {
  return { ...defaults, force: false };
}

/** Where a path of the output is in the repository. */
export function pathInRepository({ output, paths }: Settings, tool: 'argocd' | 'flux', path: string): string {
  return posix.join('.', output[tool]?.path ?? (output.branch === undefined ? paths.rendered : '.'), path);
}

/** Merges the user's fields into a spec. A list is added to ours, which the unit needs in order to sync. */
export function withOverlay(spec: JsonObject, overlay: JsonObject = {}): JsonObject {
  const merged = Object.entries(overlay).map(([key, theirs]) => {
    const ours = spec[key];
    if (isList(ours) && isList(theirs)) return [key, [...ours, ...theirs]];
    return [key, isObject(ours) && isObject(theirs) ? withOverlay(ours, theirs) : theirs];
  });
  return { ...spec, ...(Object.fromEntries(merged) as JsonObject) };
}

/** The objects with fields that `sync.ignoreDifferences` names, and those fields as JSON pointers. */
export function ignoredIn({ objects }: SyncUnit): { identity: Identity; pointers: string[] }[] {
  const toPointer = (path: Path): string =>
    path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
  return objects
    .map((object) => ({ identity: identityOf(object), pointers: ignoredFields(object).map(toPointer) }))
    .filter(({ pointers }) => pointers.length > 0);
}
