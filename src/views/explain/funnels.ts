import { describeClusters, funnelOf, type RejectedClusters } from '../../compile/place/funnel.js';
import { decisionOf } from '../../compile/place/reasons.js';
import { groupBy } from '../../core/collections.js';
import type { Flags } from '../../core/model/flags.js';
import { type Position, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import type { PickTerms } from '../../output/state/bindings.js';
import { columns } from '../formats/columns.js';
import { type ExplainContext, fileLine, type Section } from './section.js';

/** How one policy gets from the whole fleet to its clusters. */
export interface Funnel extends Position {
  readonly policy: string;
  readonly clusters: number;
  readonly removed: readonly RejectedClusters[];
  readonly chosen: readonly Chosen[];
  readonly pick?: PickTerms;
  readonly flags: Flags;
}

interface Chosen {
  readonly cluster: string;
  readonly reason: string;
  /** Its share of each entry of the policy's `replicas`. */
  readonly replicas?: readonly number[];
}

const MOST_ROWS = 20;
const MOST_NAMES = 5;

export function funnelsOf({ scheduler, placement: { assignments }, workload }: ExplainContext): Funnel[] {
  return scheduler.policiesOf(workload).map((policy) => {
    const reached = [...(assignments.get(workload.name) ?? [])].filter(([, { selections }]) =>
      selections.some((each) => each.policy === policy.name),
    );
    const chosen = reached.map(([cluster, { shares = [] }]): Chosen => {
      const replicas = shares.filter(({ division }) => division.policy === policy.name).map((each) => each.replicas);
      const { reason } = decisionOf(scheduler, policy, workload, cluster);
      return { cluster, reason, ...(replicas.length > 0 && { replicas }) };
    });
    return {
      policy: policy.name,
      ...positionOf(policy.origin),
      clusters: scheduler.fleet.clusters.length,
      removed: funnelOf(scheduler, policy, workload),
      chosen,
      ...(policy.pick && { pick: policy.pick.terms }),
      flags: policy.flags,
    };
  });
}

export function funnelSection(funnel: Funnel): Section {
  const { policy, clusters, removed, chosen, pick, flags } = funnel;
  const width = String(clusters).length + 1;
  const figure = (amount: number): string => String(amount).padStart(width);
  const rows = [
    [figure(clusters), 'clusters', 'in the fleet'],
    ...removed.map((group) => [
      figure(-group.clusters.length),
      group.rule,
      describeClusters(group.clusters, group.reason, MOST_NAMES),
    ]),
    [figure(chosen.length), 'chosen', pick ? describePick(pick) : ''],
  ];
  const alike = groupBy(
    chosen,
    ({ reason, replicas }) => reason + (replicas ? `; replicas: ${replicas.join(', ')}` : ''),
  );
  const namesOf = (group: readonly Chosen[]): string[] => group.map(({ cluster }) => cluster);
  const choices = [...alike].map(([reason, group]) => describeClusters(namesOf(group), reason, MOST_NAMES));
  const shown = choices.length > MOST_ROWS + 1 ? choices.slice(0, MOST_ROWS) : choices;
  if (shown.length < choices.length) shown.push(`and ${choices.length - MOST_ROWS} more; --json lists them all`);
  return {
    heading: `Policy ${policy} (${fileLine(funnel)})`,
    lines: [...columns(rows), ...shown.map((line) => `${' '.repeat(width + 2)}${line}`), ...describeFlags(flags)],
  };
}

export function describeFlags({ statusCollectors, ...switches }: Flags): string[] {
  const raised = Object.entries(switches).flatMap(([name, isOn]) => (isOn ? name : []));
  if (statusCollectors.length > 0) raised.push(`statusCollectors ${listSome(statusCollectors)}`);
  return raised.length === 0 ? [] : [`with ${raised.join(', ')}`];
}

function describePick({ count: amount = 0, onePer, spread = [] }: PickTerms): string {
  const size = onePer === undefined ? `count ${amount}` : `one per ${onePer}`;
  return [size, ...spread.map(({ label, maxSkew }) => `spread over ${label} with maxSkew ${maxSkew}`)].join(', ');
}
