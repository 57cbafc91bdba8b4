import type { Diagnostics } from '../../../core/diagnostics.js';
import { parseJson, stringAt } from '../../../core/json.js';
import { describeObject } from '../../../core/kube/object.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { semver } from '../../../core/packages.js';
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
      const wanted = semver().validRange(range.replaceAll(',', ' '), { loose: true });
      const versions = parent.subcharts
        .filter((each) => each.name === name)
        .map((each) => stringAt(documentOf(each, 'Chart.yaml').value, 'version') ?? '');
      const fits = (version: string): boolean =>
        !wanted ||
        !semver().valid(version, true) ||
        semver().satisfies(version, wanted, { loose: true, includePrerelease: /-/.test(range) });
      if (versions.length === 0 || versions.some(fits)) continue;
      problems.warning(
        at(origin, 'version'),
        `the dependency "${name}" is at ${listSome(versions)}, not ${range}, so Helm ignores its condition, tags and alias`,
        'Correct the range, or use a chart of that version.',
      );
    }
  }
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
