import { getOrCreate } from '../collections.js';
import { getIn, type Json, listAt, numberAt, objectAt, stringAt } from '../json.js';
import { type Amounts, amountIn, byResource } from './amounts.js';
import { HPA, KEDA, scaledBy, scaleKeyOf } from './autoscalers.js';
import { imagesIn, unsetImageOf } from './images.js';
import { INSTALLERS } from './installers.js';
import { groupKindOf, type KubeObject, mayBeCustom } from './object.js';
import { type PodDefaults, podRequest } from './pod-request.js';
import type { WorkloadKinds } from './workload-kinds.js';

/** What the manifests leave open, and the count had to settle. */
export type Assumption = 'autoscaler' | 'nodes' | 'oneNode' | 'job' | 'noRequests' | 'uncounted';

/** What some objects ask of one cluster. */
export interface Requests extends Amounts {
  readonly pods: number;
  /** With every autoscaler at its maximum. */
  readonly most: Amounts;
  /** The objects that each assumption was made for. */
  readonly assumed: ReadonlyMap<Assumption, readonly KubeObject[]>;
}

interface Pods {
  readonly spec: Json;
  readonly key: string;
  readonly count: number;
  readonly assumption?: 'nodes' | 'job';
  /** Without the cluster's defaults. */
  readonly each: Amounts;
}

/** Beside the kinds that run pods, these change how many there are or what each one asks for. */
const INFLUENCES = new Set([HPA, KEDA, 'LimitRange', 'RuntimeClass.node.k8s.io']);
const KEDA_MAXIMUM = 100;

/** Counts requests. It remembers each object, because clusters share most of theirs. */
export class RequestCounter {
  private readonly known = new WeakMap<KubeObject, Pods | 'uncounted' | 'influence' | 'nothing'>();

  constructor(private readonly kinds: WorkloadKinds) {}

  /** Whether `count` has any use for an object. */
  needs(object: KubeObject): boolean {
    return this.roleOf(object) !== 'nothing';
  }

  /** `objects` are one cluster's. A DaemonSet gets a pod on each of its `nodes`, or one if that is not known. */
  count(objects: readonly KubeObject[], nodes?: number): Requests {
    const influences = new Influences(objects.filter((object) => this.roleOf(object) === 'influence'));
    const total = { cpu: 0, memory: 0, pods: 0, most: { cpu: 0, memory: 0 } };
    const assumed = new Map<Assumption, KubeObject[]>();
    for (const object of objects) {
      const pods = this.roleOf(object);
      const assume = (what: Assumption): unknown => getOrCreate(assumed, what, () => []).push(object);
      if (pods === 'uncounted') assume('uncounted');
      if (typeof pods === 'string') continue;
      const defaults = influences.defaultsFor(object, pods.spec);
      const each = defaults ? podRequest(pods.spec, defaults) : pods.each;
      const scaled = influences.scaled(pods);
      const [count, most = count] = scaled ?? [pods.assumption === 'nodes' ? (nodes ?? 1) : pods.count];
      if (most === 0) continue;
      if (scaled) assume('autoscaler');
      else if (pods.assumption)
        assume(pods.assumption === 'nodes' && nodes === undefined ? 'oneNode' : pods.assumption);
      if (each.cpu + each.memory === 0) assume('noRequests');
      total.pods += count;
      total.cpu += count * each.cpu;
      total.memory += count * each.memory;
      total.most.cpu += most * each.cpu;
      total.most.memory += most * each.memory;
    }
    return { ...total, assumed };
  }

  private roleOf(object: KubeObject): Pods | 'uncounted' | 'influence' | 'nothing' {
    return getOrCreate(this.known, object, () => {
      const kind = groupKindOf(object);
      if (INFLUENCES.has(kind)) return 'influence';
      if (kind === 'PodTemplate') return 'nothing';
      const { podSpec, replicas } = this.kinds.of(object) ?? {};
      const spec = podSpec && objectAt(object, ...podSpec);
      if (spec === undefined) return podSpec || this.mayRunPods(object) ? 'uncounted' : 'nothing';
      const { count, assumption } = fixedCount(object) ?? { count: wholeNumber(replicas && getIn(object, replicas)) };
      const each = podRequest(spec);
      // SOPS has encrypted a number, or Flux is to fill it in.
      if (Number.isNaN(count + each.cpu + each.memory)) return 'uncounted';
      return { spec, key: scaleKeyOf(object), count, assumption, each };
    });
  }

  private mayRunPods(object: KubeObject): boolean {
    if (!mayBeCustom(object)) return false;
    if (INSTALLERS.includes(groupKindOf(object)) || unsetImageOf(object)) return true;
    return imagesIn(object, this.kinds).some(({ basis }) => basis !== 'guessed');
  }
}

function wholeNumber(value: Json | undefined, otherwise = 1): number {
  return typeof value === 'object' ? otherwise : Number(value ?? otherwise);
}

/** For the kinds that have no `replicas`. */
function fixedCount(object: KubeObject): Pick<Pods, 'count' | 'assumption'> | undefined {
  const kind = groupKindOf(object);
  if (kind === 'DaemonSet.apps') return { count: 1, assumption: 'nodes' };
  if (kind !== 'Job.batch' && kind !== 'CronJob.batch') return undefined;
  const job = objectAt(object, 'spec', 'jobTemplate', 'spec') ?? objectAt(object, 'spec');
  const isSuspended = job?.suspend === true || getIn(object, ['spec', 'suspend']) === true;
  const count = isSuspended ? 0 : Math.min(wholeNumber(job?.parallelism), wholeNumber(job?.completions, Infinity));
  return { count, assumption: 'job' };
}

/** One cluster's autoscalers, LimitRanges and RuntimeClasses. */
class Influences {
  private readonly scalers = new Map<string, KubeObject>();
  private readonly requests = new Map<string, Partial<Amounts>>();
  private readonly overheads = new Map<string | undefined, Json | undefined>();

  constructor(objects: readonly KubeObject[]) {
    for (const object of objects) {
      const target = scaledBy(object);
      if (target !== undefined) this.scalers.set(target, object);
      else if (object.kind === 'RuntimeClass')
        this.overheads.set(object.metadata.name, getIn(object, ['overhead', 'podFixed']));
      else this.addLimitRange(object);
    }
  }

  defaultsFor({ metadata }: KubeObject, spec: Json): PodDefaults | undefined {
    const request = this.requests.get(metadata.namespace ?? 'default');
    const overhead = this.overheads.size > 0 ? this.overheads.get(stringAt(spec, 'runtimeClassName')) : undefined;
    return request || overhead ? { request, overhead } : undefined;
  }

  /** The number of pods to count, and the most that there can be. An HPA leaves what is scaled to zero alone. */
  scaled({ key, count }: Pods): [number, number] | undefined {
    const scaler = this.scalers.get(key);
    if (scaler === undefined || (count === 0 && groupKindOf(scaler) === HPA)) return undefined;
    const least = numberAt(scaler, 'spec', 'minReplicas') ?? numberAt(scaler, 'spec', 'minReplicaCount') ?? 0;
    const most = numberAt(scaler, 'spec', 'maxReplicas') ?? numberAt(scaler, 'spec', 'maxReplicaCount') ?? KEDA_MAXIMUM;
    return [Math.min(Math.max(count, least), most), most];
  }

  /** The API server takes a missing `defaultRequest` from `default`, that from `max`, and failing both, from `min`. */
  private addLimitRange(range: KubeObject): void {
    const namespace = range.metadata.namespace ?? 'default';
    for (const limit of listAt(range, 'spec', 'limits').filter((each) => stringAt(each, 'type') === 'Container')) {
      const earlier = this.requests.get(namespace);
      const maps = ['defaultRequest', 'default', 'max', 'min'].map((field) => getIn(limit, [field]));
      const request = byResource(
        (resource) => earlier?.[resource] ?? maps.map((map) => amountIn(map, resource)).find(Number.isFinite),
      );
      this.requests.set(namespace, request);
    }
  }
}
