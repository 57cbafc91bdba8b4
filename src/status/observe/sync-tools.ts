import { type JsonObject, listAt, stringAt } from '../../core/json.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { ApiAnswer, ApiFailure, Kubectl } from '../../system/programs/kubectl.js';
import { toObject } from './items.js';

/** The kinds with which Argo CD and Flux sync a folder, each with its API versions from the newest. */
export const APPLICATION = {
  group: 'argoproj.io',
  kind: 'Application',
  plural: 'applications',
  versions: ['v1alpha1'],
};
const KUSTOMIZATION = {
  group: 'kustomize.toolkit.fluxcd.io',
  kind: 'Kustomization',
  plural: 'kustomizations',
  versions: ['v1', 'v1beta2'],
};
export const SYNC_KINDS = [APPLICATION, KUSTOMIZATION];

type SyncKind = typeof APPLICATION;
/** Reduces an object as soon as it is read. An Application can be large, and an Argo CD can have thousands. */
type Reduce<T> = (object: KubeObject) => readonly T[];

export interface SyncTools<T> {
  readonly found: readonly T[];
  /** The first kind that the cluster has, and that could not be listed. */
  readonly unread?: ApiFailure & { readonly kind: string };
}

/** A cluster's Applications and Kustomizations. `apis` are those that it serves, if that is known. */
export async function observeSyncTools<T>(
  kubectl: Kubectl,
  apis: readonly string[] | undefined,
  reduce: Reduce<T>,
): Promise<SyncTools<T>> {
  const found: T[] = [];
  let unread: SyncTools<T>['unread'];
  for (const type of SYNC_KINDS) {
    const apiVersion = apiVersionsOf(type).find((each) => apis?.includes(each) ?? true);
    if (apiVersion === undefined) continue;
    // Argo Rollouts has the same group, and a server refuses to list even a kind that it does not have.
    const discovery = await kubectl.get(`/apis/${apiVersion}`);
    const isServed = (resources: JsonObject): boolean =>
      listAt(resources, 'resources').some((each) => stringAt(each, 'name') === type.plural);
    if ('value' in discovery && !isServed(discovery.value)) continue;
    const answer = await list(kubectl, `/apis/${apiVersion}/${type.plural}`, { apiVersion, kind: type.kind }, reduce);
    if ('value' in answer) found.push(...answer.value);
    else if (answer.problem !== 'not-found') unread ??= { ...answer, kind: type.kind };
  }
  return { found, unread };
}

/** The Applications in the namespace of one Argo CD. */
export function observeApplications<T>(
  kubectl: Kubectl,
  namespace: string,
  reduce: Reduce<T>,
): Promise<ApiAnswer<T[]>> {
  const [apiVersion = ''] = apiVersionsOf(APPLICATION);
  const path = `/apis/${apiVersion}/namespaces/${encodeURIComponent(namespace)}/${APPLICATION.plural}`;
  return list(kubectl, path, { apiVersion, kind: APPLICATION.kind }, reduce);
}

function apiVersionsOf({ group, versions }: SyncKind): string[] {
  return versions.map((version) => `${group}/${version}`);
}

async function list<T>(
  kubectl: Kubectl,
  path: string,
  type: Pick<KubeObject, 'apiVersion' | 'kind'>,
  reduce: Reduce<T>,
): Promise<ApiAnswer<T[]>> {
  const answer = await kubectl.list(path, {}, (item) => {
    const object = toObject(item, type);
    return { reduced: object && groupKindOf(object) === groupKindOf(type) ? reduce(object) : undefined };
  });
  if ('problem' in answer) return answer;
  if (answer.value.some(({ reduced }) => reduced === undefined))
    return { problem: 'garbage', message: 'a list holds something that is not of its kind' };
  return { value: answer.value.flatMap(({ reduced }) => reduced ?? []) };
}
