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
  if (live !== undefined || !rendered.metadata.namespace) return live;
  const unscoped = objects.get(identityKey({ ...identityOf(rendered), namespace: '' }));
  return unscoped?.metadata.namespace ? undefined : unscoped;
}
