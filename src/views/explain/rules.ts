import { reachOf } from '../../compile/admit/judges/rules.js';
import type { Trace } from '../../compile/render/render.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { describeObject } from '../../core/kube/object.js';
import type { Position } from '../../core/kube/yaml/source.js';
import type { Fleet } from '../../core/model/fleet.js';
import { matchesTarget } from '../../core/model/targets.js';
import { positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { fileLine, type Section } from './section.js';

/** A Rule that selects the workload and the cluster. */
export interface RuleExplanation extends Position {
  readonly rule: string;
  readonly severity: 'error' | 'warning';
  readonly check: string;
  /** Those that it judges. */
  readonly objects: readonly string[];
}

export function rulesOf(fleet: Fleet, { job, objects }: Trace): RuleExplanation[] {
  return fleet.rules.flatMap((rule) => {
    const { workloads, clusters } = reachOf(rule, fleet, new Diagnostics());
    if (!workloads.has(job.workload) || !clusters.has(job.cluster.name)) return [];
    const { check, severity = 'error', objects: target } = rule.spec;
    const judged = objects.flatMap(({ object }) => (matchesTarget(target, object) ? describeObject(object) : []));
    return { ...positionOf(rule.origin), rule: rule.name, severity, check, objects: judged };
  });
}

export function rulesSection(rules: readonly RuleExplanation[]): Section {
  const rows = rules.map((each) => [fileLine(each), each.rule, each.severity, listSome(each.objects) || 'no object']);
  return { heading: 'Rules, and what they judge', lines: columns(rows) };
}
