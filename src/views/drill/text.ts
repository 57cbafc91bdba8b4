import { splitBy } from '../../core/collections.js';
import type { Diagnostic } from '../../core/diagnostics.js';
import { capLines, count, listSome } from '../../core/words.js';
import { oneLine } from '../formats/lines.js';
import { joinBlocks } from '../formats/terminal.js';
import type { Drill, DrillResult } from './drill.js';

const MOST_LINES = 20;

/** One drill in full. Of several, only what fails is spelt out. */
export function drillsAsText({ drills, passed }: Pick<DrillResult, 'drills' | 'passed'>, isSeries: boolean): string {
  const failed = drills.filter((drill) => !drill.passed);
  const verdict = passed
    ? `The fleet survives each of ${count(drills.length, 'loss', 'losses')}.`
    : `The fleet does not survive ${failed.length} of ${count(drills.length, 'loss', 'losses')}.`;
  const blocks = isSeries
    ? [
        drills.flatMap((drill) => [
          headline(drill),
          ...[...harms(drill), ...caveats(drill)].flat().map((line) => `  ${line}`),
        ]),
        [verdict],
      ]
    : drills.flatMap((drill) => [
        [headline(drill)],
        ...harms(drill),
        ...changes(drill),
        ...caveats(drill),
        evacuation(drill),
      ]);
  return joinBlocks(blocks.map((lines) => lines.map(oneLine)));
}

function headline({ without, clusters, passed, moves }: Drill): string {
  const names = listSome(clusters.map(({ name }) => name));
  const verdict = passed
    ? `survives${moves.length > 0 ? `, with ${count(moves.length, 'move')}` : ''}`
    : 'does NOT survive';
  return `Without ${without}${names === without ? '' : ` (${names})`}, the fleet ${verdict}.`;
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...capLines(lines, MOST_LINES).map((line) => `  ${line}`)] : [];
}

function harms({ lost, services, overloads, problems }: Drill): string[][] {
  const inSet = (set: string): string => (set === 'default' ? '' : `, in the cluster set ${set}`);
  return [
    section('Nowhere to go', lost),
    section(
      'Services with no exporter left',
      services.map(({ namespace, name, clusterSet }) => `${namespace}/${name}${inSet(clusterSet)}`),
    ),
    section(
      'Over capacity',
      overloads.map(({ cluster, asked }) => `${cluster} is asked for ${asked}`),
    ),
    section('The evacuation would not build', problemLines(problems, 'error')),
  ];
}

function problemLines(problems: readonly Diagnostic[], wanted: Diagnostic['severity']): string[] {
  return problems
    .filter(({ severity }) => severity === wanted)
    .flatMap(({ file, line, message, remedy }) => [
      `${file ? `${file}:${line}: ` : ''}${message}`,
      ...(wanted === 'error' ? remedy.split('\n').map((part) => `  ${part}`) : []),
    ]);
}

function changes({ moves, shares, shrinks, problems }: Drill): string[][] {
  return [
    section(
      'Moves',
      moves.map(
        ({ workload, from, to }) =>
          `${workload}: ${from.length > 0 ? `from ${listSome(from)} ` : ''}to ${listSome(to)}`,
      ),
    ),
    section(
      'Divided replicas',
      splitBy(shares, ({ workload, from, to }) => `${workload} ${from} ${to}`).map((alike) => {
        const [{ workload, from, to }] = alike;
        return `${workload}: from ${from} to ${count(to, 'pod')} on ${listSome(alike.map(({ cluster }) => cluster))}`;
      }),
    ),
    section(
      'On fewer clusters',
      splitBy(shrinks, ({ from, remaining }) => `${from.length} ${remaining}`).map((alike) => {
        const [{ from, remaining }] = alike;
        return `${listSome(alike.map(({ workload }) => workload))}: ${remaining} of ${remaining + from.length} left`;
      }),
    ),
    section('The evacuation would warn', problemLines(problems, 'warning')),
  ];
}

function caveats({ unjudged, uncounted, tolerating }: Drill): string[][] {
  const about = (names: readonly string[], say: (list: string) => string): string[] =>
    names.length > 0 ? [say(listSome(names))] : [];
  return [
    about(unjudged, (list) => `It is not known whether the new work fits on ${list}: no capacity is stated.`),
    about(uncounted, (list) => `It is not known how much room ${list} will need: the output does not show every pod.`),
    about(tolerating, (list) => `A toleration keeps ${list} on the lost clusters, with no replacement.`),
  ];
}

function evacuation({ clusters, taint }: Drill): string[] {
  const heading = `To evacuate, add {key: ${taint.key}, effect: ${taint.effect}} to spec.taints of each Cluster below. Then run \`fanfold approve\`, and publish.`;
  return section(
    heading,
    clusters.map(({ name, file, line }) => `${name} (${file}:${line})`),
  );
}
