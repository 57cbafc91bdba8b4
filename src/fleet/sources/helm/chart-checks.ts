import { setTimeout as sleep } from 'node:timers/promises';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';
import { groupBy } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import {
  equal,
  formatPath,
  isList,
  isObject,
  type Json,
  own,
  type Path,
  parseJson,
  stringAt,
} from '../../../core/json.js';
import { describeObject, keyOf } from '../../../core/kube/object.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { listSome } from '../../../core/words.js';
import { type Chart, dependenciesOf, documentOf, withSubcharts } from './chart.js';

const BUILT_IN_DIALECT = /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;

/** The values schemas that would make Helm fetch or read some other document. */
export function schemasWithExternalRefs(chart: Chart): Origin[] {
  return withSubcharts(chart).flatMap(({ path, files }) => {
    const text = files.get('values.schema.json')?.toString() ?? '';
    const strings = /("(?:[^"\\]|\\.)*")(?:\s*:\s*("(?:[^"\\]|\\.)*"))?/g;
    const found = [...text.matchAll(strings)].find(
      ([, key, value]) => value && isExternalRef(decode(key), decode(value)),
    );
    return found ? fileOrigin(`${path}/values.schema.json`, text.slice(0, found.index).split('\n').length) : [];
  });
}

function decode(literal = '""'): string {
  return stringAt(parseJson(literal)) ?? '';
}

function isExternalRef(keyword: string, value: string): boolean {
  if (keyword === '$schema') return !BUILT_IN_DIALECT.test(value);
  return ['$ref', '$dynamicRef', '$recursiveRef'].includes(keyword) && !value.startsWith('#');
}

/** Helm takes a subchart of another version for some other chart, and renders it whatever its condition says. */
export function warnOfWrongVersions(chart: Chart, problems: Diagnostics): void {
  for (const parent of withSubcharts(chart).filter(({ archive }) => !archive)) {
    for (const { name, range, origin } of dependenciesOf(parent)) {
      const wanted = validRange(range.replaceAll(',', ' '), { loose: true });
      const versions = parent.subcharts
        .filter((each) => each.name === name)
        .map((each) => stringAt(documentOf(each, 'Chart.yaml').value, 'version') ?? '');
      const fits = (version: string): boolean =>
        !wanted ||
        !valid(version, true) ||
        satisfies(version, wanted, { loose: true, includePrerelease: /-/.test(range) });
      if (versions.length === 0 || versions.some(fits)) continue;
      problems.warning(
        at(origin, 'version'),
        `the dependency "${name}" is at ${listSome(versions)}, not ${range}, so Helm ignores its condition, tags and alias`,
        'Correct the range, or use a chart of that version.',
      );
    }
  }
}

/** Runs twice to detect random output. If a chart may read the clock, the second run has another second and date. */
export async function runTwice(
  charts: readonly Chart[],
  run: (timeZone?: string) => Promise<string>,
  objectsIn: (output: string, problems: Diagnostics) => SourceObject[],
): Promise<string> {
  const first = await run();
  const readsClock = charts.some(mayReadClock);
  if (readsClock) await sleep(1001 - (Date.now() % 1000));
  const farZone = new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Etc/GMT-14';
  const second = await run(readsClock ? farZone : undefined);
  if (first === second) return first;

  const [ignored, problems] = [new Diagnostics(), new Diagnostics()];
  reportInstability(objectsIn(first, ignored), objectsIn(second, ignored), problems);
  problems.stopOnErrors();
  return first;
}

function mayReadClock(chart: Chart): boolean {
  return withSubcharts(chart).some(({ files }) =>
    [...files].some(([file, bytes]) => file.startsWith('templates/') && /\{\{[^}*]*\bnow\b/.test(bytes.toString())),
  );
}

/** Keeps only install and upgrade hooks. A sync would run any other hook at the wrong time. */
export function withoutOtherHooks(objects: readonly SourceObject[], problems: Diagnostics): SourceObject[] {
  return objects.filter(({ object, origin }) => {
    const hook = stringAt(object, 'metadata', 'annotations', 'helm.sh/hook');
    if (hook === undefined || /\b(pre|post)-(install|upgrade)\b/i.test(hook)) return true;
    const remedy =
      "Only install and upgrade hooks are kept. Turn it off in the chart's values, or do its work by hand.";
    problems.warning(origin, `${describeObject(object)} is a ${hook} hook, and is left out`, remedy);
    return false;
  });
}

/** Names the objects and fields in which two runs of a chart differ, and never their values. */
function reportInstability(
  first: readonly SourceObject[],
  second: readonly SourceObject[],
  problems: Diagnostics,
): void {
  const report = (origin: Origin, what: string): void =>
    problems.error(
      origin,
      `${what} differs from one run of the chart to the next, so every build would change it`,
      "The chart makes it at random or from the clock. Fix it through the chart's values; for a password or a " +
        'certificate, give the chart the name of an existing Secret, and list that, encrypted with SOPS, under files.',
    );
  for (const [these, those] of [
    [first, second],
    [second, first],
  ] as const) {
    const others = groupBy(those, ({ object }) => keyOf(object));
    for (const { object, origin } of these) {
      const matches = others.get(keyOf(object)) ?? [];
      if (matches.some((match) => equal(match.object, object))) continue;
      const fields = matches[0] && differences(object, matches[0].object).map(formatPath).sort();
      report(origin, fields ? `${describeObject(object)}: ${listSome(fields)}` : `the name of a ${object.kind}`);
    }
  }
}

function differences(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (equal(a, b)) return [];
  if (isList(a) && isList(b) && a.length === b.length)
    return a.flatMap((item, index) => differences(item, b[index], [...path, index]));
  if (!isObject(a) || !isObject(b) || !equal(Object.keys(a).sort(), Object.keys(b).sort())) return [path];
  return Object.keys(a).flatMap((key) => differences(a[key], own(b, key), [...path, key]));
}
