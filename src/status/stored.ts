import type { Diagnostics } from '../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../core/json.js';
import { conflictLine, readOwn } from '../core/kube/yaml/read-own.js';
import { firstMisfit, fits } from '../core/model/check.js';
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
import { shape } from '../core/shape.js';

// The least that a status file must hold. Users' scripts write reports too, so most fields are optional.
const [text, texts] = [shape.string(''), shape.strings('')];
const time = shape.string('', { format: 'timestamp' });
const header = (kind: string): Record<'apiVersion' | 'kind', JsonObject> => ({
  apiVersion: { const: API_VERSION },
  kind: { const: kind },
});
const objectsWith = (fields: Record<string, JsonObject>, required: readonly string[] = []): JsonObject =>
  shape.list(
    '',
    shape.stored<Record<string, JsonObject>, string>(
      { group: text, kind: text, namespace: text, name: text, ...fields },
      ['kind', 'name', ...required],
    ),
  );
const states = { sync: shape.enum('', SYNC_STATES), health: shape.enum('', HEALTH_STATES) };
const objectReports = objectsWith({ ...states, message: text, fields: texts, status: shape.open('') }, [
  'sync',
  'health',
]);
const workloadReport = shape.stored({ revision: text, ...states, since: time, objects: objectReports }, [
  'revision',
  'sync',
  'health',
  'since',
]);

const clusterReport = shape.stored(
  {
    ...header('ClusterReport'),
    observedAt: time,
    reachable: shape.boolean(''),
    message: text,
    facts: shape.stored({ kubernetesVersion: text, apis: texts, labels: shape.stringMap(''), capabilities: texts }),
    workloads: shape.map('', workloadReport),
    namespaces: shape.stored({ revision: text, since: time }, ['revision', 'since']),
    shared: objectReports,
    leftOver: objectsWith({ workload: text }, ['workload']),
    kinds: texts,
  },
  ['apiVersion', 'kind', 'observedAt', 'reachable'],
);

const singleton = shape.stored({ outcome: text, file: text, replaced: text }, ['outcome']);
const workloadStatus = shape.stored({ ...header('WorkloadStatus'), objects: objectsWith({ singleton }) }, [
  'apiVersion',
  'kind',
  'objects',
]);

/** The reports by cluster. `tree` is the status folder, and `folder` its path from the fleet's root. */
export function loadReports(tree: Tree, folder: string, diagnostics: Diagnostics): Map<string, ClusterReport> {
  const reports = readFolder(
    tree,
    { folder, subfolder: REPORTS_FOLDER, schema: clusterReport, read: readReport },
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
    { folder, subfolder: WORKLOADS_FOLDER, schema: workloadStatus, read: readOwn },
    diagnostics,
  );
  return new Map(statuses as [string, WorkloadStatus][]);
}

/** A user's script may write null for nothing, and leave unquoted a revision that YAML then takes for a number. */
function readReport(content: string): Json | undefined {
  const value = readOwn(content);
  if (fits(clusterReport, value)) return value;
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
  { folder, subfolder, schema, read }: { folder: string; subfolder: string; schema: JsonObject; read: typeof readOwn },
  diagnostics: Diagnostics,
): [name: string, value: JsonObject][] {
  const pattern = new RegExp(`^${subfolder}/([^/]+)\\.yaml$`);
  return tree.paths.flatMap((path): [string, JsonObject][] => {
    const name = pattern.exec(path)?.[1];
    if (name === undefined) return [];
    const content = tree.read(path) ?? '';
    const value = read(content);
    const damage = damageOf(value, name, schema);
    if (damage === undefined) return [[name, value as JsonObject]];
    const conflict = conflictLine(content);
    diagnostics.error(
      fileOrigin(`${folder}/${path}`, conflict),
      `this status file is damaged: ${conflict === undefined ? damage : 'it holds a merge conflict'}`,
      'Run fanfold collect to write it again, or delete it.',
    );
    return [];
  });
}

function damageOf(value: Json | undefined, name: string, schema: JsonObject): string | undefined {
  if (!isObject(value)) return 'it is not one YAML map';
  const fault = firstMisfit(schema, value);
  if (fault !== undefined) return `${fault.join('.')} is missing or not valid`;
  return stringAt(value, 'metadata', 'name') === name ? undefined : `metadata.name is not ${name}`;
}
