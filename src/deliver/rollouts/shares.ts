import type { Division } from '../../compile/place/placement.js';
import { type Bundle, toManifest, withRevision } from '../../compile/render/bundle.js';
import { numberAt, type Path, setIn } from '../../core/json.js';
import { HPA, scales } from '../../core/kube/autoscalers.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { matchesTarget } from '../../core/model/targets.js';

/** A field that holds a share of divided replicas, and that an update would change. */
export interface ShareChange {
  /** The object's key. */
  readonly key: string;
  readonly path: Path;
  readonly from: number;
  readonly to: number;
}

const BOUNDS: readonly Path[] = [
  ['spec', 'minReplicas'],
  ['spec', 'maxReplicas'],
];

/** The replicas that these divisions set in a Bundle, and their autoscalers' bounds. */
export function dividedFields(
  { objects }: Bundle,
  divisions: readonly Division[],
  kinds: WorkloadKinds,
): { key: string; object: KubeObject; path: Path }[] {
  const divided = objects
    .map(({ object }) => object)
    .filter((object) => kinds.of(object)?.replicas && divisions.some(({ target }) => matchesTarget(target, object)));
  const pathsIn = (object: KubeObject): readonly Path[] => {
    if (divided.includes(object)) return [kinds.of(object)?.replicas ?? []];
    return groupKindOf(object) === HPA && divided.some((each) => scales(object, each)) ? BOUNDS : [];
  };
  return objects.flatMap(({ key, object }) => pathsIn(object).map((path) => ({ key, object, path })));
}

/** How one cluster's divided fields differ between its files and what is wanted. */
export function shiftsOf(
  had: Bundle,
  wanted: Bundle,
  divisions: readonly Division[],
  kinds: WorkloadKinds,
): ShareChange[] {
  return dividedFields(wanted, divisions, kinds).flatMap(({ key, object, path }) => {
    const from = numberAt(had.objects.find((each) => each.key === key)?.object, ...path);
    const to = numberAt(object, ...path);
    return from === undefined || to === undefined || from === to ? [] : { key, path, from, to };
  });
}

/** The wanted Bundle with every share that would shrink left as it is. */
export function withoutShrinking(wanted: Bundle, shifts: readonly ShareChange[]): Bundle {
  const shrinking = shifts.filter(({ from, to }) => to < from);
  if (shrinking.length === 0) return wanted;
  const objects = wanted.objects.map((each) => {
    const object = shrinking
      .filter(({ key }) => key === each.key)
      .reduce((changed, { path, from }) => setIn(changed, path, from), each.object);
    return object === each.object ? each : { ...each, ...toManifest(object, wanted.workload, new Serialiser()) };
  });
  return withRevision({ ...wanted, objects });
}
