import { mapValues } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../core/json.js';
import { conflictLine, readOwn } from '../core/kube/yaml/read-own.js';
import { firstMisfit, fits } from '../core/model/check.js';
import { API_VERSION } from '../core/model/kinds/kind.js';
import {
  type ClusterReport,
  objectName,
  REPORTS_FOLDER,
  reportShape,
  WORKLOADS_FOLDER,
  type WorkloadStatus,
} from '../core/model/reports.js';
import type { Tree } from '../core/model/tree.js';
import { fileOrigin } from '../core/origin.js';
import { shape } from '../core/shape.js';

// A WorkloadStatus is derived, so only the fields that `collect` reads back are checked.
const text = shape.string('');
const singleton = shape.stored({ outcome: text, file: text, replaced: text }, ['outcome']);
const objects = shape.list('', shape.stored({ ...objectName, singleton }, ['kind', 'name']));
const header = { apiVersion: { const: API_VERSION }, kind: { const: 'WorkloadStatus' } };
const workloadStatus = shape.stored({ ...header, objects }, ['apiVersion', 'kind', 'objects']);

/** The reports by cluster. `tree` is the status folder, and `folder` its path from the fleet's root. */
export function loadReports(tree: Tree, folder: string, diagnostics: Diagnostics): Map<string, ClusterReport> {
  const kind = { subfolder: REPORTS_FOLDER, schema: reportShape, read: readReport };
  return mapValues(readFolder(tree, folder, kind, diagnostics), (report) => withDefaults(report as ClusterReport));
}

/** The WorkloadStatus files by workload, as the last `collect` left them. */
export function loadStatuses(tree: Tree, folder: string, diagnostics: Diagnostics): Map<string, WorkloadStatus> {
  const kind = { subfolder: WORKLOADS_FOLDER, schema: workloadStatus, read: readOwn };
  return readFolder(tree, folder, kind, diagnostics) as Map<string, WorkloadStatus>;
}

/** A user's script may write null for a missing field, or an unquoted revision that YAML reads as a number. */
function readReport(content: string): Json | undefined {
  const value = readOwn(content);
  if (fits(reportShape, value)) return value;
  return withoutNulls(readOwn(content.replace(/(?<=\brevision: +)[0-9a-f]{12}(?=[\s,}]|$)/g, '"$&"')));
}

/** An object's own `status` keeps its nulls. */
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
  folder: string,
  { subfolder, schema, read }: { subfolder: string; schema: JsonObject; read: typeof readOwn },
  diagnostics: Diagnostics,
): Map<string, JsonObject> {
  const pattern = new RegExp(`^${subfolder}/([^/]+)\\.yaml$`);
  const files = new Map<string, JsonObject>();
  for (const path of tree.paths) {
    const name = pattern.exec(path)?.[1];
    if (name === undefined) continue;
    const content = tree.read(path) ?? '';
    const value = read(content);
    const damage = damageOf(value, name, schema);
    if (damage === undefined) files.set(name, value as JsonObject);
    else {
      const conflict = conflictLine(content);
      const message = `this status file is damaged: ${conflict === undefined ? damage : 'it holds a merge conflict'}`;
      const remedy = 'Run fanfold collect to write it again, or delete it.';
      diagnostics.error(fileOrigin(`${folder}/${path}`, conflict), message, remedy);
    }
  }
  return files;
}

function damageOf(value: Json | undefined, name: string, schema: JsonObject): string | undefined {
  if (!isObject(value)) return 'it is not one YAML map';
  const fault = firstMisfit(schema, value);
  if (fault !== undefined) return `${fault.join('.')} is missing or not valid`;
  return stringAt(value, 'metadata', 'name') === name ? undefined : `metadata.name is not ${name}`;
}
