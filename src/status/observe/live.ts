import { getOrCreate, groupBy, mapConcurrently, unique } from '../../core/collections.js';
import { type JsonObject, listAt, stringAt } from '../../core/json.js';
import { WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { groupKindOf, groupOf, type KubeObject, keyOf } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { minorOf } from '../../core/kube/version.js';
import { findLive, type Observation } from '../../core/model/observation.js';
import type { Facts } from '../../core/model/reports.js';
import type { ApiAnswer, ApiFailure, Kubectl } from '../../system/programs/kubectl.js';
import { apisBeyondBuiltIn, factsOfNodes, kindsIn, nodeFacts } from './facts.js';
import { toObject } from './items.js';
import { ALWAYS_LISTED, AUTOSCALER, parseType, type ResourceType, STORAGE_CLASS } from './kinds.js';

export interface Search {
  /** The objects that should be there. */
  readonly expected: readonly KubeObject[];
  /** Further kinds to search for objects of ours, as in a report's `kinds`. */
  readonly kinds: readonly string[];
}

/** The problems that concern one kind and leave the rest of the cluster readable. */
const PER_KIND_PROBLEMS: readonly ApiFailure['problem'][] = ['forbidden', 'not-found', 'failed'];
const API_VERSION = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9][a-z0-9-]*$/;
const PLURAL = /^[a-z0-9][a-z0-9-]*$/;

const DISCOVERIES_AT_ONCE = 4;

/** Reads a cluster with at most two paged lists for each kind. It never asks for Secrets. */
export async function observeCluster(kubectl: Kubectl, { expected, kinds }: Search): Promise<Observation> {
  const reader = new ClusterReader(kubectl);
  const facts = await reader.readFacts();
  const byKind = groupBy(expected, groupKindOf);
  const types = [...expected, ...ALWAYS_LISTED, ...kinds.map(parseType)];
  for (const [kind, [type]] of groupBy(types, groupKindOf)) {
    if (type && reader.failure === undefined) await reader.readKind(type, byKind.get(kind) ?? []);
  }
  await reader.readStorageClasses();
  const served = await reader.readKinds(reader.failure === undefined ? (facts.apis ?? []) : []);
  const { failure, objects, unread, statusServed } = reader;
  return failure === undefined
    ? { reachable: true, objects, unread, statusServed, facts: { ...facts, ...served } }
    : { reachable: false, message: failure };
}

class ClusterReader {
  readonly objects = new Map<string, KubeObject>();
  readonly unread = new Map<string, string>();
  readonly statusServed = new Map<string, boolean>();
  /** Set by the first error that makes the whole cluster count as unreachable. */
  failure: string | undefined;
  private readonly discovered = new Map<string, Promise<ApiAnswer<JsonObject>>>();

  constructor(private readonly kubectl: Kubectl) {}

  async readFacts(): Promise<Facts> {
    const version = await this.kubectl.get('/version');
    const kubernetesVersion = 'value' in version ? minorOf(stringAt(version.value, 'gitVersion') ?? '') : undefined;
    if (kubernetesVersion === undefined) {
      this.failure = 'message' in version ? version.message : 'the server names no Kubernetes version';
      return {};
    }
    const groups = this.unwrap(await this.kubectl.get('/apis'));
    if (this.failure !== undefined) return {};
    const served = listAt(groups, 'groups')
      .flatMap((group) => listAt(group, 'versions'))
      .flatMap((each) => stringAt(each, 'groupVersion') ?? []);
    const nodes = this.unwrap(await this.kubectl.list('/api/v1/nodes', {}, nodeFacts));
    return {
      kubernetesVersion,
      ...(groups && { apis: apisBeyondBuiltIn(served, kubernetesVersion) }),
      ...(nodes && factsOfNodes(nodes)),
    };
  }

  async readKind({ apiVersion, kind }: ResourceType, expected: readonly KubeObject[]): Promise<void> {
    const type = { apiVersion, kind };
    const collection = await this.collectionOf(type);
    if (collection === undefined) return;
    const { path, namespaced } = collection;
    if (kind === AUTOSCALER.kind) return void (await this.list(type, path, {}));
    if (!(await this.list(type, path, { labelSelector: WORKLOAD_LABEL }))) return;

    // An expected object may exist without our label, if someone else created it.
    const missing = expected.filter((object) => findLive(this.objects, object) === undefined);
    if (missing.length === 0) return;
    const names = new Set(missing.map(({ metadata }) => metadata.name));
    await this.list(type, path, fieldSelectorFor(missing, namespaced), ({ metadata }) => names.has(metadata.name));
  }

  /** An API that does not answer, as an aggregated one may not, is left out and fails nothing. */
  async readKinds(apis: readonly string[]): Promise<Pick<Facts, 'kinds'>> {
    const pairs = await mapConcurrently(apis, DISCOVERIES_AT_ONCE, async (api) => {
      const answer = await getOrCreate(this.discovered, `/apis/${api}`, () => this.kubectl.get(`/apis/${api}`));
      return listAt('value' in answer ? answer.value : undefined, 'resources')
        .filter((each) => PLURAL.test(stringAt(each, 'name') ?? ''))
        .map((each) => [api, stringAt(each, 'kind') ?? ''] as const);
    });
    return kindsIn(apis, pairs.flat());
  }

  /** Only its class tells whether a claim is Pending by design. */
  async readStorageClasses(): Promise<void> {
    const isPending = (object: KubeObject): boolean =>
      object.kind === 'PersistentVolumeClaim' && stringAt(object, 'status', 'phase') === 'Pending';
    if (this.failure !== undefined || ![...this.objects.values()].some(isPending)) return;
    await this.list(STORAGE_CLASS, '/apis/storage.k8s.io/v1/storageclasses', {});
  }

  private async list(
    type: ResourceType,
    path: string,
    query: Readonly<Record<string, string>>,
    isWanted: (object: KubeObject) => boolean = () => true,
  ): Promise<boolean> {
    let isGarbled = false;
    const answer = await this.kubectl.list(path, query, (item) => {
      const object = toObject(item, type);
      isGarbled ||= object === undefined || groupKindOf(object) !== groupKindOf(type);
      return object && isWanted(object) ? object : undefined;
    });
    const garbled: ApiFailure = { problem: 'garbage', message: 'a list holds something that is not of its kind' };
    const objects = this.unwrap(isGarbled ? garbled : answer, type);
    for (const object of objects ?? []) this.objects.set(keyOf(object), object);
    return objects !== undefined;
  }

  /**
   * The URL path for listing a kind. Undefined if the cluster does not serve it, and for any kind that maps to Secrets.
   */
  private async collectionOf(type: ResourceType): Promise<{ path: string; namespaced: boolean } | undefined> {
    const { apiVersion, kind } = type;
    if (!API_VERSION.test(apiVersion)) return undefined;
    const isCore = groupOf(apiVersion) === '';
    const base = `/${isCore ? 'api' : 'apis'}/${apiVersion}`;
    const info = Catalogue.builtIn().kindInfo(apiVersion, kind) ?? (await this.discover(base, type));
    if (info === undefined || (isCore && info.plural === 'secrets')) return undefined;
    return { path: `${base}/${info.plural}`, namespaced: info.namespaced };
  }

  private async discover(
    base: string,
    type: ResourceType,
  ): Promise<{ plural: string; namespaced: boolean } | undefined> {
    const answer = await getOrCreate(this.discovered, base, () => this.kubectl.get(base));
    const resources = listAt(this.unwrap(answer, type), 'resources');
    const resource = resources.find(
      (each) => stringAt(each, 'kind') === type.kind && PLURAL.test(stringAt(each, 'name') ?? ''),
    ) as { name: string; namespaced?: boolean } | undefined;
    const hasStatus = resources.some((each) => stringAt(each, 'name') === `${resource?.name}/status`);
    this.statusServed.set(groupKindOf(type), hasStatus);
    return resource && { plural: resource.name, namespaced: resource.namespaced === true };
  }

  private unwrap<T>(answer: ApiAnswer<T>, type?: ResourceType): T | undefined {
    if ('value' in answer) return answer.value;
    if (!PER_KIND_PROBLEMS.includes(answer.problem)) this.failure ??= answer.message;
    else if (type && answer.problem !== 'not-found') this.unread.set(groupKindOf(type), answer.message);
    return undefined;
  }
}

/** A field selector for the name or namespace that all the objects share, to avoid listing the whole kind. */
function fieldSelectorFor(objects: readonly KubeObject[], namespaced: boolean): Record<string, string> {
  const shared = (field: string, values: readonly string[]): string[] =>
    unique(values).length === 1 ? [`metadata.${field}=${values[0]?.replace(/[\\,=]/g, '\\$&')}`] : [];
  const names = objects.map(({ metadata }) => metadata.name);
  const namespaces = namespaced ? objects.map(({ metadata }) => metadata.namespace || 'default') : [];
  const terms = [...shared('name', names), ...shared('namespace', namespaces)];
  return terms.length === 0 ? {} : { fieldSelector: terms.join(',') };
}
