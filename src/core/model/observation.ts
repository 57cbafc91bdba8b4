import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../kube/marks.js';
import { identityKey, identityOf, type KubeObject, keyOf } from '../kube/object.js';
import type { Facts } from './reports.js';

/** The result of reading a cluster once. */
export type Observation = Snapshot | { readonly reachable: false; readonly message: string };

export interface Snapshot {
  readonly reachable: true;
  /** By key. Never a Secret. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** Why a kind, such as `Deployment.apps`, could not be read. Its objects are unknown, not missing. */
  readonly unread: ReadonlyMap<string, string>;
  /** Whether the server has a `status` subresource for a custom kind. A dump does not say. */
  readonly statusServed?: ReadonlyMap<string, boolean>;
  readonly facts: Facts;
}

/** A rendered object's live counterpart. The server drops a namespace that a cluster-scoped object was given. */
export function findLive(
  objects: Snapshot['objects'],
  rendered: KubeObject,
  key = keyOf(rendered),
): KubeObject | undefined {
  const live = objects.get(key);
  if (live === undefined && key.includes('${')) return findFilled(objects, rendered, key);
  if (live !== undefined || !rendered.metadata.namespace) return live;
  const unscoped = objects.get(identityKey({ ...identityOf(rendered), namespace: '' }));
  return unscoped?.metadata.namespace ? undefined : unscoped;
}

/** An object whose name or namespace Flux fills in is known by its digest, or else by the rest of its name. */
function findFilled(objects: Snapshot['objects'], { metadata }: KubeObject, key: string): KubeObject | undefined {
  const [start = '', end = ''] = key.split(/\$\{.*\}/s);
  const alike = [...objects]
    .filter(([other]) => other.startsWith(start) && other.endsWith(end))
    .map(([, live]) => live)
    .filter((live) => live.metadata.labels?.[WORKLOAD_LABEL] === metadata.labels?.[WORKLOAD_LABEL]);
  const digest = metadata.annotations?.[DIGEST_ANNOTATION];
  return alike.find((live) => live.metadata.annotations?.[DIGEST_ANNOTATION] === digest) ?? alike[0];
}
