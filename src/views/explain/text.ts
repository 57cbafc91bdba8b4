import { unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import { serviceLines } from '../../deliver/services/explain.js';
import { oneLine } from '../formats/lines.js';
import { painter } from '../formats/terminal.js';
import { tellArrival } from './arrival.js';
import type { Explanation, Passage } from './explanation.js';
import { tellFunnel } from './funnels.js';
import { tellHistory } from './history.js';
import { tellRollout } from './rollout.js';
import { tellParameters, tellTraits } from './settings.js';
import { tellLayers } from './values.js';

/** The sections, in the order in which they are printed. One with no lines is left out. */
const sections: readonly ((explanation: Explanation) => Passage | readonly Passage[] | undefined)[] = [
  ({ policies }) => policies?.map(tellFunnel),
  ({ placement, cluster = '' }) => placement && tellArrival(placement, cluster),
  ({ rollout, cluster }) => rollout && tellRollout(rollout, cluster),
  ({ parameters }) => parameters && tellParameters(parameters),
  ({ values }) => values && tellLayers(values),
  ({ traits }) => traits && tellTraits(traits),
  ({ history }) => history && tellHistory(history),
  ({ services }) => services?.map((service) => passageOf(serviceLines(service))),
];

export function explanationText(explanation: Explanation, colour: boolean): string {
  const paint = painter(colour);
  const passages = sections
    .flatMap((tell) => tell(explanation) ?? [])
    .filter(({ lines }) => lines.length > 0)
    .map(({ heading, lines }) =>
      [paint(oneLine(heading), 'bold'), ...lines.map((line) => `  ${oneLine(line)}`)].join('\n'),
    );
  return [headline(explanation), ...passages].join('\n\n');
}

/** From a heading with indented lines below it. */
function passageOf([heading = '', ...lines]: readonly string[]): Passage {
  return { heading, lines: lines.map((line) => line.replace(/^ {2}/, '')) };
}

function headline({ workload, cluster, policies = [], placement }: Explanation): string {
  if (cluster !== undefined) return `${workload} is ${placement?.placed ? '' : 'not '}placed on ${cluster}.`;
  const clusters = unique(policies.flatMap(({ chosen }) => chosen.map((each) => each.cluster))).sort();
  if (clusters.length > 0)
    return `${workload} is placed on ${count(clusters.length, 'cluster')}: ${listSome(clusters, 8)}.`;
  return `${workload} is placed on no cluster${policies.length === 0 ? ': no policy selects it' : ''}.`;
}
