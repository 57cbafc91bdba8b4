import { unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import { serviceSection } from '../../deliver/services/explain.js';
import { oneLine } from '../formats/lines.js';
import { painter } from '../formats/terminal.js';
import { approvalsSection } from './approvals.js';
import { capacitySection } from './capacity.js';
import type { Explanation } from './explain.js';
import { funnelSection } from './funnels.js';
import { historySection } from './history.js';
import { parametersSection, traitsSection } from './parameters-and-traits.js';
import { placementSection } from './placement.js';
import { rolloutSection } from './rollout.js';
import { rulesSection } from './rules.js';
import type { Section } from './section.js';
import { syncSection } from './sync.js';
import { valuesSection } from './values.js';

/** The sections, in the order in which they are printed. One with no lines is left out. */
const sections: readonly ((explanation: Explanation) => Section | readonly Section[] | undefined)[] = [
  ({ policies }) => policies?.map(funnelSection),
  ({ placement, cluster = '' }) => placement && placementSection(placement, cluster),
  ({ capacity }) => capacity && capacitySection(capacity),
  ({ rollout, cluster }) => rollout && rolloutSection(rollout, cluster),
  ({ approvals }) => approvals && approvalsSection(approvals),
  ({ parameters }) => parameters && parametersSection(parameters),
  ({ values }) => values && valuesSection(values),
  ({ traits }) => traits && traitsSection(traits),
  ({ sync }) => sync && syncSection(sync),
  ({ rules }) => rules && rulesSection(rules),
  ({ history }) => history && historySection(history),
  ({ services }) => services?.map(serviceSection),
];

export function explanationText(explanation: Explanation, colour: boolean): string {
  const paint = painter(colour);
  const texts = sections
    .flatMap((toSection) => toSection(explanation) ?? [])
    .filter(({ lines }) => lines.length > 0)
    .map(({ heading, lines }) =>
      [paint(oneLine(heading), 'bold'), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n'),
    );
  const owner = explanation.team === undefined ? '' : ` It belongs to team ${explanation.team}.`;
  return [headline(explanation) + owner, ...texts].join('\n\n');
}

function headline({ workload, cluster, policies = [], placement }: Explanation): string {
  if (cluster !== undefined) return `${workload} is ${placement?.placed ? '' : 'not '}placed on ${cluster}.`;
  const clusters = unique(policies.flatMap(({ chosen }) => chosen.map((each) => each.cluster))).sort();
  if (clusters.length > 0)
    return `${workload} is placed on ${count(clusters.length, 'cluster')}: ${listSome(clusters, 8)}.`;
  return `${workload} is placed on no cluster${policies.length === 0 ? ': no policy selects it' : ''}.`;
}
