// Compares Fanfold's health with Argo CD's, on the samples that Argo CD keeps for custom kinds.
//   npm run health:samples -- ARGO_CD_CHECKOUT/resource_customizations [REGEX]
// With a regular expression, it also lists each sample of the matching kinds on which the two differ.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { isObject, type Json, listAt, objectAt, stringAt } from '../src/core/json.js';
import type { KubeObject } from '../src/core/kube/object.js';
import { HEALTH_STATES, type Health } from '../src/core/model/reports.js';
import type { DefinedRules } from '../src/status/judge/health/defined.js';
import { healthOf } from '../src/status/judge/health/rules.js';
import { shippedRules } from '../src/status/shipped.js';
import { columns } from '../src/views/formats/columns.js';

interface Sample {
  readonly file: string;
  readonly expected: string;
  readonly object: KubeObject;
}

/** What Argo CD says, the verdicts that count as a miss, and the largest share of misses that we accept. */
const TARGETS: readonly (readonly [string, string, (health: Health) => boolean, number])[] = [
  ['Degraded', 'Healthy', (health) => health === 'Healthy', 0.05],
  ['Progressing', 'Healthy', (health) => health === 'Healthy', 0.15],
  ['Healthy', 'Degraded', (health) => health === 'Degraded', 0.05],
  ['Healthy', 'not Healthy', (health) => health !== 'Healthy', 0.25],
];

function read(path: string): Json {
  // Some samples have a key twice.
  return parseAllDocuments(readFileSync(path, 'utf8'), { uniqueKeys: false })[0]?.toJS() as Json;
}

function samplesIn(folder: string): Sample[] {
  const lists = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('health_test.yaml'),
  );
  return lists.sort().flatMap((list) =>
    listAt(read(join(folder, list)), 'tests').flatMap((test) => {
      const input = stringAt(test, 'inputPath');
      if (input === undefined) return [];
      const file = join(dirname(list), input);
      const value = read(join(folder, file));
      if (!isObject(value) || !objectAt(value, 'status')) return [];
      const object = { apiVersion: '', kind: '', ...value, metadata: objectAt(value, 'metadata') ?? {} } as KubeObject;
      return { file, expected: stringAt(test, 'healthStatus', 'status') ?? '', object };
    }),
  );
}

const [folder, pattern] = process.argv.slice(2);
const samples = folder !== undefined && existsSync(folder) ? samplesIn(folder) : [];
if (samples.length === 0) {
  console.error("Name the folder resource_customizations in a checkout of Argo CD's repository.");
  process.exit(2);
}

const rows = TARGETS.map(([expected, called, isMiss, most]) => {
  const theirs = samples.filter((each) => each.expected === expected);
  const misses = (rules?: DefinedRules): number =>
    theirs.filter(({ object }) => isMiss(healthOf(object, rules).health)).length;
  const shown = (count: number): string => `${count} (${((100 * count) / theirs.length).toFixed(1)}%)`;
  if (misses(shippedRules) > most * theirs.length) process.exitCode = 1;
  return [`${theirs.length} ${expected}`, called, shown(misses()), shown(misses(shippedRules)), `${100 * most}%`];
});
console.log(columns([['ARGO CD', 'FANFOLD', 'GENERAL RULE', 'WITH DEFINITIONS', 'AT MOST'], ...rows]).join('\n'));

const known: readonly string[] = HEALTH_STATES;
for (const { file, expected, object } of pattern === undefined ? [] : samples) {
  const { health, message = '' } = healthOf(object, shippedRules);
  if (health === expected || !known.includes(expected) || !new RegExp(pattern ?? '').test(file)) continue;
  console.log(`${file}: ${expected} for Argo CD, ${health} for Fanfold. ${message.slice(0, 80).replace(/\s+/g, ' ')}`);
}
