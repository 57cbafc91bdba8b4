import { groupBy, unique } from '../../core/collections.js';
import { getIn, type JsonObject, listAt, objectAt, own, stringAt } from '../../core/json.js';
import { type Amounts, amountIn, byResource } from '../../core/kube/amounts.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { minorOf } from '../../core/kube/version.js';
import type { Facts } from '../../core/model/reports.js';

const NODE_LABELS = ['kubernetes.io/arch', 'topology.kubernetes.io/region', 'topology.kubernetes.io/zone'];
const GPU_LABELS = [
  'nvidia.com/gpu.present',
  'nvidia.com/gpu.product',
  'amd.com/gpu.device-id',
  'cloud.google.com/gke-accelerator',
  'k8s.amazonaws.com/accelerator',
  'kubernetes.azure.com/accelerator',
];
const GPU_RESOURCE = /^(nvidia\.com\/(gpu|mig-)|amd\.com\/gpu|gpu\.intel\.com\/)/;
const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-plane|master)$/;
const LABEL_VALUE = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const GROUP_VERSION = /^[a-z0-9][a-z0-9.-]{0,252}\/[a-z0-9][a-z0-9-]{0,62}$/;
const KIND = /^[A-Z][A-Za-z0-9]{0,62}$/;
const MOST_APIS = 2000;
const MOST_KINDS = 10_000;

export interface NodeFacts {
  readonly labels: readonly (string | undefined)[];
  readonly hasGpu: boolean;
  readonly version: string | undefined;
  /** Missing for a node that takes no ordinary pods, or does not say. */
  readonly allocatable?: Amounts;
}

export function nodeFacts(node: JsonObject): NodeFacts {
  const labels = objectAt(node, 'metadata', 'labels');
  const capacity = Object.entries(objectAt(node, 'status', 'capacity') ?? {});
  return {
    labels: NODE_LABELS.map((key) => stringAt(labels, key)),
    hasGpu:
      GPU_LABELS.some((key) => (own(labels, key) ?? 'false') !== 'false') ||
      capacity.some(([name, amount]) => GPU_RESOURCE.test(name) && (parseQuantity(amount)?.digits ?? 0n) > 0n),
    version: minorOf(stringAt(node, 'status', 'nodeInfo', 'kubeletVersion') ?? ''),
    allocatable: allocatableOf(node),
  };
}

function allocatableOf(node: JsonObject): Amounts | undefined {
  const isClosed =
    getIn(node, ['spec', 'unschedulable']) === true ||
    listAt(node, 'spec', 'taints').some(
      (taint) => CONTROL_PLANE.test(stringAt(taint, 'key') ?? '') && stringAt(taint, 'effect') !== 'PreferNoSchedule',
    );
  const stated = objectAt(node, 'status', 'allocatable') ?? objectAt(node, 'status', 'capacity');
  const amounts = byResource((resource) => amountIn(stated, resource) ?? Number.NaN);
  return !isClosed && amounts.cpu + amounts.memory < 2 ** 48 ? amounts : undefined;
}

/** Memory is rounded down to whole mebibytes, so that a person can read it. */
function capacityOf(nodes: readonly NodeFacts[]): Pick<Facts, 'capacity'> {
  const open = nodes.flatMap(({ allocatable }) => allocatable ?? []);
  if (open.length === 0) return {};
  const { cpu, memory } = byResource((resource) => open.reduce((sum, each) => sum + each[resource], 0));
  const mebibytes = Math.floor(memory / 2 ** 20);
  return {
    capacity: {
      cpu: cpu % 1000 === 0 ? cpu / 1000 : `${cpu}m`,
      memory: mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`,
      nodes: open.length,
    },
  };
}

/** A label describes the cluster only when all of its nodes have the same value. */
export function factsOfNodes(nodes: readonly NodeFacts[]): Facts {
  const agreed = NODE_LABELS.flatMap((key, index) => {
    const [value, ...others] = unique(nodes.map(({ labels }) => labels[index]));
    return value !== undefined && others.length === 0 && LABEL_VALUE.test(value) ? [[key, value] as const] : [];
  });
  return {
    labels: Object.fromEntries(agreed),
    capabilities: nodes.some(({ hasGpu }) => hasGpu) ? ['gpu'] : [],
    ...capacityOf(nodes),
  };
}

export function apisBeyondBuiltIn(served: readonly string[], kubernetesVersion: string | undefined): string[] {
  const builtIn = Catalogue.builtIn(kubernetesVersion).apis;
  const beyond = served.filter((api) => GROUP_VERSION.test(api) && !builtIn.has(api));
  return unique(beyond).sort().slice(0, MOST_APIS);
}

/** Each pair is an API and one of its kinds. Those of other APIs than `apis` are left out. */
export function kindsIn(apis: readonly string[], pairs: readonly (readonly [string, string])[]): Pick<Facts, 'kinds'> {
  const byApi = groupBy(pairs.filter(([, kind]) => KIND.test(kind)).slice(0, MOST_KINDS), ([api]) => api);
  const entries = apis.flatMap((api) => {
    const kinds = byApi.get(api)?.map(([, kind]) => kind);
    return kinds ? [[api, unique(kinds).sort()] as const] : [];
  });
  return entries.length > 0 ? { kinds: Object.fromEntries(entries) } : {};
}

/** A dump has no discovery documents, so the version and the APIs are inferred from its Nodes and CRDs. */
export function factsOfDump(nodes: readonly NodeFacts[], definitions: readonly JsonObject[]): Facts {
  // No kubelet may be newer than the API server, so the newest kubelet's version is the best estimate.
  const versions = nodes.flatMap(({ version }) => version ?? []);
  const kubernetesVersion = versions.sort((a, b) => a.length - b.length || Number(a) - Number(b)).at(-1);
  const served = definitions.flatMap((definition) =>
    listAt(definition, 'spec', 'versions')
      .filter((version) => getIn(version, ['served']) === true)
      .map(
        (version) =>
          [
            `${stringAt(definition, 'spec', 'group')}/${stringAt(version, 'name')}`,
            stringAt(definition, 'spec', 'names', 'kind') ?? '',
          ] as const,
      ),
  );
  const apis = apisBeyondBuiltIn(
    served.map(([api]) => api),
    kubernetesVersion,
  );
  return {
    ...(kubernetesVersion !== undefined && { kubernetesVersion }),
    ...(definitions.length > 0 && { apis, ...kindsIn(apis, served) }),
    ...(nodes.length > 0 && factsOfNodes(nodes)),
  };
}
