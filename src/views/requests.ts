import type { Diagnostics } from '../core/diagnostics.js';
import { RequestCounter, type Requests } from '../core/kube/requests.js';
import type { WorkloadKinds } from '../core/kube/workload-kinds.js';
import type { Output } from '../output/output.js';
import { unitReader } from './unit-reader.js';

/** Gives what an output asks of each cluster. */
export function requestsIn(
  output: Output,
  kinds: WorkloadKinds,
  diagnostics: Diagnostics,
): (cluster: string, nodes: number | undefined) => Requests {
  const counter = new RequestCounter(kinds);
  const read = unitReader(output, (object) => (counter.needs(object) ? [object] : []), diagnostics);
  return (cluster, nodes) =>
    counter.count(
      output.workloadsOn(cluster).flatMap((unit) => read(cluster, unit)),
      nodes,
    );
}
