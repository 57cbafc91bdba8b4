import { splitBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { formatPath } from '../../core/json.js';
import {
  type Amounts,
  amountIn,
  formatAmount,
  RESOURCE_NAMES,
  RESOURCES,
  type Resource,
} from '../../core/kube/amounts.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Cluster } from '../../core/model/fleet.js';
import type { Output } from '../../output/output.js';
import { requestsIn } from '../requests.js';
import type { Finding, Findings } from './findings.js';
import type { RawNotice } from './review.js';

/** A move is large from this part of the requests and this amount, or from this part of the capacity. */
const LARGE = { ofRequests: 0.2, amount: { cpu: 500, memory: 512 * 2 ** 20 }, ofCapacity: 0.1 };
const MOST_NOTICES = 5;

/** The fields that can move requests, beside whole objects and a custom kind's replicas. Other changes are spared the count. */
const COUNTED =
  /^$|resources|replica|parallelism|completions|suspend|overhead|runtimeClass|restartPolicy|scaleTargetRef|limits|postBuild|containers\[[^\]]*\]\.name$/i;

interface Sides {
  readonly before: Output;
  readonly after: Output;
  readonly kinds: WorkloadKinds;
}

/** Says where a change moves a cluster's requests much, the largest move first. */
export function requestNotices(findings: Findings, clusters: readonly Cluster[], sides: Sides): RawNotice[] {
  const counts = new Set(
    [...sides.kinds.table.values()].flatMap(({ replicas }) => (replicas ? formatPath(replicas) : [])),
  );
  const mayMove = ({ field: { path } = { path: '' } }: Finding): boolean => COUNTED.test(path) || counts.has(path);
  const touched = new Set(
    findings
      .list()
      .flat()
      .flatMap((group) => (mayMove(group.finding) ? group.clusters : [])),
  );
  // The comparison has reported any file that cannot be read.
  const ignored = new Diagnostics();
  const [before, after] = [
    requestsIn(sides.before, sides.kinds, ignored),
    requestsIn(sides.after, sides.kinds, ignored),
  ];
  const moves = clusters.flatMap(({ name, capacity }) => {
    if (!touched.has(name)) return [];
    const [old, now] = [before(name, capacity?.nodes), after(name, capacity?.nodes)];
    const parts = RESOURCES.flatMap((resource) => moveOf(resource, old, now, amountIn(capacity, resource)));
    const size = Math.max(...RESOURCES.map((each) => Math.abs(now[each] - old[each]) / LARGE.amount[each]));
    return parts.length > 0 ? { name, size, message: `requests change: ${parts.join('; ')}` } : [];
  });
  const groups = splitBy(
    moves.sort((a, b) => b.size - a.size),
    ({ message }) => message,
  );
  const rest = groups.splice(MOST_NOTICES).flat();
  return [
    ...groups.map((alike) => ({ message: alike[0].message, clusters: alike.map(({ name }) => name) })),
    ...(rest.length > 0 ? [{ message: 'requests also change much', clusters: rest.map(({ name }) => name) }] : []),
  ];
}

function moveOf(resource: Resource, before: Amounts, after: Amounts, capacity = Infinity): string[] {
  const [old, now] = [before[resource], after[resource]];
  const size = Math.abs(now - old);
  const isLarge =
    size >= Math.max(old * LARGE.ofRequests, LARGE.amount[resource]) ||
    size > capacity * LARGE.ofCapacity ||
    old > capacity !== now > capacity;
  if (!isLarge) return [];
  const share = capacity > 0 && capacity < Infinity ? `, ${Math.ceil((100 * now) / capacity)}% of capacity` : '';
  return [`${RESOURCE_NAMES[resource]} from ${formatAmount(resource, old)} to ${formatAmount(resource, now)}${share}`];
}
