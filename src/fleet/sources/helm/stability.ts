import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { equal, formatPath, isList, isObject, type Json, own, type Path } from '../../../core/json.js';
import { describeObject, keyOf } from '../../../core/kube/object.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import type { Origin } from '../../../core/origin.js';
import { listSome } from '../../../core/words.js';
import { isSameOutput, type Printed } from '../output.js';
import { type Actions, CORRECTIONS, changedBy } from './adapt.js';
import type { Rewrite, Rewrites } from './calls.js';

type Output = readonly Printed[];

/** One way to render charts, by Helm or through Kustomize. */
export interface Runner {
  readonly actions: readonly Actions[];
  run(rewrites: Rewrites, timeZone?: string): Promise<Output>;
  /** Caches an output under the runner's inputs and this name. */
  readonly remember: (name: string, make: () => Promise<Output>) => Promise<Output>;
  readonly objectsIn: (output: Output, problems: Diagnostics) => SourceObject[];
}

/** Stand-ins for the clock and for a die. The two of each differ in every part, down to the day of the week. */
const clockAt = (time: string): Rewrite => ({ head: `(toDate "2006-01-02T15:04:05Z07:00" "${time}")` });
const LOW: Rewrites = new Map([
  ['now', clockAt('2021-02-03T04:05:06Z')],
  ['randInt', { head: 'min', tail: ' | int ' }],
]);
const HIGH: Rewrites = new Map([
  ['now', clockAt('2038-11-28T17:48:59Z')],
  ['randInt', { head: 'max', tail: ' | add -1 | int ' }],
]);

/**
 * What the charts give. Two runs that differ are an error. But two runs can agree by chance, as they do on the year
 * or on the throw of a die, so such a chart is also run with two fixed clocks and dice. If those differ, it is a warning.
 */
export async function stableOutput(runner: Runner, problems: Diagnostics): Promise<Output> {
  const { actions, remember, objectsIn } = runner;
  const [inTemplates, inData] = [actions.flatMap((each) => each.inTemplates), actions.flatMap((each) => each.inData)];
  if (changedBy([...inTemplates, ...inData], LOW).length === 0)
    return remember('output', () => runTwice((zone) => runner.run(CORRECTIONS, zone), objectsIn, false));

  // A chart may refuse a stand-in, as a date on which its licence has expired.
  const runWith = (fixed: Iterable<[string, Rewrite]>, zone?: string): Promise<Output> =>
    runner.run(new Map([...CORRECTIONS, ...fixed]), zone).catch(() => runner.run(CORRECTIONS, zone));
  const readsClock = changedBy(inTemplates, new Map([['now', clockAt('')]])).length > 0;
  const output = await remember('output', async () => {
    // Neither a die nor the tick of a second may decide whether this fails.
    const fixed = [...LOW].filter(([name]) => name !== 'now' || !readsClock);
    await runTwice((zone) => runWith(fixed, zone), objectsIn, readsClock);
    return runner.run(CORRECTIONS);
  });
  const first = objectsIn(await remember('low', () => runWith(LOW)), new Diagnostics());
  const second = objectsIn(await remember('high', () => runWith(HIGH)), new Diagnostics());
  for (const { origin, what } of instabilities(first, second)) {
    const message = `${what} comes from the clock or from chance, so a build without the cache may change it`;
    problems.warning(origin, message, "Give it a fixed value through the chart's values.");
  }
  return output;
}

/** If a chart may read the clock, the second run has another second and date. */
async function runTwice(
  run: (timeZone?: string) => Promise<Output>,
  objectsIn: Runner['objectsIn'],
  readsClock: boolean,
): Promise<Output> {
  const first = await run();
  if (readsClock) await sleep(1001 - (Date.now() % 1000));
  const farZone = new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Etc/GMT-14';
  const second = await run(readsClock ? farZone : undefined);
  if (isSameOutput(first, second)) return first;

  const [ignored, problems] = [new Diagnostics(), new Diagnostics()];
  for (const { origin, what } of instabilities(objectsIn(first, ignored), objectsIn(second, ignored))) {
    problems.error(
      origin,
      `${what} differs from one run of the chart to the next, so every build would change it`,
      "The chart makes it at random or from the clock. Fix it through the chart's values; for a password or a " +
        'certificate, give the chart the name of an existing Secret, and list that, encrypted with SOPS, under files.',
    );
  }
  problems.stopOnErrors();
  return first;
}

type Instability = { readonly origin: Origin; readonly what: string };

/** Names the objects and fields in which two runs of a chart differ, and never their values. */
function instabilities(first: readonly SourceObject[], second: readonly SourceObject[]): Instability[] {
  const missingFrom = (those: readonly SourceObject[], these: readonly SourceObject[]): Instability[] => {
    const others = groupBy(those, ({ object }) => keyOf(object));
    return these.flatMap(({ object, origin }) => {
      const matches = others.get(keyOf(object)) ?? [];
      if (matches.some((match) => equal(match.object, object))) return [];
      const fields = matches[0] && differences(object, matches[0].object).map(formatPath).sort();
      return {
        origin,
        what: fields ? `${describeObject(object)}: ${listSome(fields)}` : `the name of a ${object.kind}`,
      };
    });
  };
  return [...missingFrom(second, first), ...missingFrom(first, second)];
}

function differences(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (equal(a, b)) return [];
  if (isList(a) && isList(b) && a.length === b.length)
    return a.flatMap((item, index) => differences(item, b[index], [...path, index]));
  if (!isObject(a) || !isObject(b) || !equal(Object.keys(a).sort(), Object.keys(b).sort())) return [path];
  return Object.keys(a).flatMap((key) => differences(a[key], own(b, key), [...path, key]));
}
