import type { Diagnostics } from '../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../core/json.js';
import { readOwn } from '../core/kube/yaml/read-own.js';
import { API_VERSION } from '../core/model/kinds/kind.js';
import {
  type ClusterReport,
  HEALTH_STATES,
  REPORTS_FOLDER,
  SYNC_STATES,
  WORKLOADS_FOLDER,
  type WorkloadStatus,
} from '../core/model/reports.js';
import type { Tree } from '../core/model/tree.js';
import { fileOrigin } from '../core/origin.js';

/** Says what is wrong with a value: `''` for the value itself, or the path to a part of it. */
type Check = (value: Json | undefined) => string | undefined;

const when =
  (holds: (value: Json | undefined) => boolean): Check =>
  (value) =>
    holds(value) ? undefined : '';
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined ? undefined : check(value);
const oneOf = (...values: readonly Json[]): Check => when((value) => values.includes(value as Json));
const text = when((value) => typeof value === 'string');
const time = when((value) => typeof value === 'string' && TIME.test(value) && !Number.isNaN(Date.parse(value)));
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

function firstFault(value: object, keys: readonly string[], checkOf: (key: string) => Check): string | undefined {
  for (const key of keys) {
    const fault = checkOf(key)((value as JsonObject)[key]);
    if (fault !== undefined) return `.${key}${fault}`;
  }
  return undefined;
}

/** Further fields pass, so that a newer collector's reports can be read. */
function fields(checks: Readonly<Record<string, Check>>): Check {
  const keys = Object.keys(checks);
  return (value) => (isObject(value) ? firstFault(value, keys, (key) => checks[key] as Check) : '');
}
const mapOf =
  (check: Check): Check =>
  (value) =>
    isObject(value) ? firstFault(value, Object.keys(value), () => check) : '';
const listOf =
  (check: Check): Check =>
  (value) =>
    isList(value) ? firstFault(value, Object.keys(value), () => check) : '';

const texts = optional(listOf(text));
const named = { group: optional(text), kind: text, namespace: optional(text), name: text };
const states = { sync: oneOf(...SYNC_STATES), health: oneOf(...HEALTH_STATES) };
const objectReports = listOf(
  fields({ ...named, ...states, message: optional(text), fields: texts, status: optional(fields({})) }),
);

const clusterReport = fields({
  apiVersion: oneOf(API_VERSION),
  kind: oneOf('ClusterReport'),
  observedAt: time,
  reachable: oneOf(true, false),
  message: optional(text),
  facts: optional(
    fields({ kubernetesVersion: optional(text), apis: texts, labels: optional(mapOf(text)), capabilities: texts }),
  ),
  workloads: optional(mapOf(fields({ revision: text, ...states, since: time, objects: optional(objectReports) }))),
  namespaces: optional(fields({ revision: text, since: time })),
  shared: optional(objectReports),
  leftOver: optional(listOf(fields({ ...named, workload: text }))),
  kinds: texts,
});

const singleton = fields({ outcome: text, file: optional(text), replaced: optional(text) });
const workloadStatus = fields({
  apiVersion: oneOf(API_VERSION),
  kind: oneOf('WorkloadStatus'),
  objects: listOf(fields({ ...named, singleton: optional(singleton) })),
});

/** The reports by cluster. `tree` is the status folder, and `folder` its path from the fleet's root. */
export function loadReports(tree: Tree, folder: string, diagnostics: Diagnostics): Map<string, ClusterReport> {
  const reports = readFolder(
    tree,
    { folder, subfolder: REPORTS_FOLDER, check: clusterReport, read: readReport },
    diagnostics,
  );
  return new Map(reports.map(([name, report]) => [name, withDefaults(report as ClusterReport)]));
}

/** The derived files by workload, as the last collection left them. */
export function loadWorkloadStatuses(
  tree: Tree,
  folder: string,
  diagnostics: Diagnostics,
): Map<string, WorkloadStatus> {
  const statuses = readFolder(
    tree,
    { folder, subfolder: WORKLOADS_FOLDER, check: workloadStatus, read: readOwn },
    diagnostics,
  );
  return new Map(statuses as [string, WorkloadStatus][]);
}

/** A user's script may write null for nothing, and leave unquoted a revision that YAML then takes for a number. */
function readReport(content: string): Json | undefined {
  const value = readOwn(content);
  if (clusterReport(value) === undefined) return value;
  return withoutNulls(readOwn(content.replace(/(?<=\brevision: +)[0-9a-f]{12}(?=[\s,}]|$)/g, '"$&"')));
}

/** A live status is kept as it is. */
function withoutNulls(value: Json | undefined): Json | undefined {
  if (isList(value)) return value.map((item) => withoutNulls(item) ?? null);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  const isLive = (key: string): boolean => key === 'status' && typeof value.kind === 'string';
  return Object.fromEntries(entries.map(([key, item]) => [key, isLive(key) ? item : withoutNulls(item)]));
}

function withDefaults({ facts = {}, workloads = {}, ...report }: ClusterReport): ClusterReport {
  const entries = Object.entries(workloads).map(
    ([name, { objects = [], ...entry }]) => [name, { ...entry, objects }] as const,
  );
  return { ...report, facts, workloads: Object.fromEntries(entries) };
}

function readFolder(
  tree: Tree,
  { folder, subfolder, check, read }: { folder: string; subfolder: string; check: Check; read: typeof readOwn },
  diagnostics: Diagnostics,
): [name: string, value: JsonObject][] {
  const pattern = new RegExp(`^${subfolder}/([^/]+)\\.yaml$`);
  return tree.paths.flatMap((path): [string, JsonObject][] => {
    const name = pattern.exec(path)?.[1];
    if (name === undefined) return [];
    const content = tree.read(path) ?? '';
    const value = read(content);
    const damage = damageOf(value, name, check);
    if (damage === undefined) return [[name, value as JsonObject]];
    const conflict = content.split('\n').findIndex((line) => line.startsWith('<<<<<<<'));
    diagnostics.error(
      fileOrigin(`${folder}/${path}`, Math.max(conflict, 0) + 1),
      `this status file is damaged: ${conflict < 0 ? damage : 'it holds a merge conflict'}`,
      'Run fanfold collect to write it again, or delete it.',
    );
    return [];
  });
}

function damageOf(value: Json | undefined, name: string, check: Check): string | undefined {
  if (!isObject(value)) return 'it is not one YAML map';
  const fault = check(value);
  if (fault !== undefined) return `${fault.slice(1)} is missing or not valid`;
  return stringAt(value, 'metadata', 'name') === name ? undefined : `metadata.name is not ${name}`;
}
