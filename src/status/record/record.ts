import type { JsonObject } from '../../core/json.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import {
  CLOCK_SKEW,
  type ClusterReport,
  REPORTS_FOLDER,
  WORKLOADS_FOLDER,
  type WorkloadStatus,
} from '../../core/model/reports.js';
import type { Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import { type Reports, summariseFleet } from '../fold/fleet-summary.js';
import { type FoldInputs, foldStatuses } from '../fold/workload-status.js';
import { type RewriteRules, rewriteOf } from '../judge/rewrite.js';
import { withFailedRuns } from '../judge/runs.js';
import { describeChanges, type Rewritten } from './changes.js';
import { editSingletons, type SingletonInputs } from './singletons.js';

const HEADER = '# Written by fanfold collect. Do not edit.';

/** The files that `collect` updates, as they are on disk or in a commit. */
export interface StoredStatus {
  readonly status: Tree;
  readonly templates: Tree;
  /** The files of the status folder that could be read, by name. */
  readonly reports: Reports;
  readonly statuses: ReadonlyMap<string, WorkloadStatus>;
}

export interface RecordRules extends FoldInputs, RewriteRules {
  readonly paths: Settings['paths'];
  /** The names in the inventory, which may be ahead of the output. */
  readonly inventory: ReadonlySet<string>;
  /** The real time, and the `--now` time if one was given. */
  readonly clock: number;
  readonly now?: number;
}

export interface Recording {
  /** The fresh reports, with the earlier failures that still stand. */
  readonly reports: readonly ClusterReport[];
  /** The files that change, by their path from the fleet's root. `null` deletes. */
  readonly files: ReadonlyMap<string, string | null>;
  readonly changes: readonly string[];
  /** Applies the same singleton edits to another copy of the templates, and returns the files that change. */
  readonly editsOf: (templates: Tree) => ReadonlyMap<string, string>;
}

/** Works out the files to write for fresh reports. It is pure, so it can be run again when a push loses a race. */
export function record(seen: readonly ClusterReport[], current: StoredStatus, rules: RecordRules): Recording {
  const fresh = seen.map((report) => withFailedRuns(report, current.reports.get(report.metadata.name)));
  const { published, paths, heartbeat } = rules;
  const rewrites = fresh.flatMap((report) => rewrite(report, current.reports.get(report.metadata.name), rules));
  const reports = new Map([
    ...current.reports,
    ...rewrites.map(({ report }) => [report.metadata.name, report] as const),
  ]);
  const summary = summariseFleet(published.output, reports, { now: foldTime(fresh, reports, rules), heartbeat });
  const inputs: SingletonInputs = {
    statuses: foldStatuses(summary, rules),
    previous: current.statuses,
    interests: published.interests,
    templates: current.templates,
    folder: paths.templates,
  };
  const singletons = editSingletons(inputs);

  const texts = new Map([
    ...rewrites.map(({ report }) => fileOf(REPORTS_FOLDER, report)),
    ...singletons.statuses.map((status) => fileOf(WORKLOADS_FOLDER, status)),
  ]);
  const files = new Map<string, string | null>(singletons.files);
  for (const [path, text] of texts) {
    if (current.status.read(path)?.replaceAll('\r\n', '\n') !== text) files.set(`${paths.status}/${path}`, text);
  }
  for (const path of obsoleteFiles(current, texts, rules)) files.set(`${paths.status}/${path}`, null);
  const editsOf: Recording['editsOf'] = (templates) => editSingletons({ ...inputs, templates }).files;
  return { reports: fresh, files, changes: describeChanges(rewrites), editsOf };
}

function rewrite(fresh: ClusterReport, stored: ClusterReport | undefined, rules: RecordRules): Rewritten[] {
  // A stored report dated in the future is replaced, or a wrong clock would block updates until that date.
  const isFutureDated = stored && rules.now === undefined && Date.parse(stored.observedAt) > rules.clock + CLOCK_SKEW;
  const result = rewriteOf(isFutureDated ? undefined : stored, fresh, rules);
  return result ? [{ ...result, stored }] : [];
}

/** The time at which freshness is judged. An old `--now` must not make newer stored reports look future-dated. */
function foldTime(fresh: readonly ClusterReport[], reports: Reports, { now, clock }: RecordRules): number {
  if (now === undefined) return clock;
  const visited = new Set(fresh.map(({ metadata }) => metadata.name));
  const times = [...reports].flatMap(([name, { observedAt }]) => {
    const time = Date.parse(observedAt);
    return time <= clock || visited.has(name) ? time : [];
  });
  return Math.max(now, ...times);
}

function fileOf(folder: string, document: JsonObject & { metadata: { name: string } }): [path: string, text: string] {
  return [`${folder}/${document.metadata.name}.yaml`, `${HEADER}\n${toYaml(document)}`];
}

/** The files of clusters and workloads that have left the fleet. Other files in the folder are the user's. */
function obsoleteFiles(
  current: StoredStatus,
  wanted: ReadonlyMap<string, string>,
  { published, inventory }: RecordRules,
): string[] {
  const clusters = new Set([...published.output.clusters, ...inventory]);
  const reports = [...current.reports.keys()].filter((name) => !clusters.has(name));
  const statuses = [...current.statuses.keys()].map((name) => `${WORKLOADS_FOLDER}/${name}.yaml`);
  return [...reports.map((name) => `${REPORTS_FOLDER}/${name}.yaml`), ...statuses.filter((path) => !wanted.has(path))];
}
