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
import { summariseFleet } from '../fold/fleet-summary.js';
import { type FoldInputs, foldStatuses } from '../fold/workload-status.js';
import { type RewriteRules, rewriteOf } from '../judge/rewrite.js';
import { newsOf, type Rewritten } from './news.js';
import { editSingletons, type SingletonInputs } from './singletons.js';

const HEADER = '# Written by fanfold collect. Do not edit.';

/** The fleet as it stands where observations are to be recorded: on disk, or in a commit. */
export interface Ledger {
  readonly status: Tree;
  readonly templates: Tree;
  /** Those of the status folder that could be read, by name. */
  readonly reports: ReadonlyMap<string, ClusterReport>;
  readonly statuses: ReadonlyMap<string, WorkloadStatus>;
}

export interface RecordRules extends FoldInputs, RewriteRules {
  readonly paths: Settings['paths'];
  /** The names in the inventory, which may be ahead of the output. */
  readonly inventory: ReadonlySet<string>;
  /** The real time, and the one that the user gave in its place. */
  readonly clock: number;
  readonly now?: number;
}

export interface Recording {
  /** Only those that change, from the fleet's root; `null` deletes. */
  readonly files: ReadonlyMap<string, string | null>;
  readonly news: readonly string[];
  /** The source files that these edits give on another copy of the templates. */
  readonly editsOf: (templates: Tree) => ReadonlyMap<string, string>;
}

/** Applies fresh reports to a ledger. It reads nothing else, so after a lost race it can be run on the new tip. */
export function record(fresh: readonly ClusterReport[], ledger: Ledger, rules: RecordRules): Recording {
  const { published, paths, heartbeat } = rules;
  const rewrites = fresh.flatMap((report) => rewrite(report, ledger.reports.get(report.metadata.name), rules));
  const reports = new Map([
    ...ledger.reports,
    ...rewrites.map(({ report }) => [report.metadata.name, report] as const),
  ]);
  const summary = summariseFleet(published.output, reports, { now: foldTime(fresh, reports, rules), heartbeat });
  const inputs: SingletonInputs = {
    statuses: foldStatuses(summary, rules),
    previous: ledger.statuses,
    interests: published.interests,
    templates: ledger.templates,
    folder: paths.templates,
  };
  const singletons = editSingletons(inputs);

  const texts = new Map([
    ...rewrites.map(({ report }) => fileOf(REPORTS_FOLDER, report)),
    ...singletons.statuses.map((status) => fileOf(WORKLOADS_FOLDER, status)),
  ]);
  const files = new Map<string, string | null>(singletons.files);
  for (const [path, text] of texts) {
    if (ledger.status.read(path)?.replaceAll('\r\n', '\n') !== text) files.set(`${paths.status}/${path}`, text);
  }
  for (const path of retired(ledger, texts, rules)) files.set(`${paths.status}/${path}`, null);
  return { files, news: newsOf(rewrites), editsOf: (templates) => editSingletons({ ...inputs, templates }).files };
}

function rewrite(fresh: ClusterReport, stored: ClusterReport | undefined, rules: RecordRules): Rewritten[] {
  // One wrong clock must not freeze a cluster's report until that date comes.
  const isMisdated = stored && rules.now === undefined && Date.parse(stored.observedAt) > rules.clock + CLOCK_SKEW;
  const result = rewriteOf(isMisdated ? undefined : stored, fresh, rules);
  return result ? [{ ...result, stored }] : [];
}

/** Replaying an old observation must not make the newer reports look as if they came from the future. */
function foldTime(fresh: readonly ClusterReport[], reports: Ledger['reports'], { now, clock }: RecordRules): number {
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

/** The files of clusters and workloads that have left the fleet. Anything else in the folder is a person's. */
function retired(ledger: Ledger, wanted: ReadonlyMap<string, string>, { published, inventory }: RecordRules): string[] {
  const clusters = new Set([...published.output.clusters, ...inventory]);
  return [
    ...[...ledger.reports.keys()].filter((name) => !clusters.has(name)).map((name) => `${REPORTS_FOLDER}/${name}.yaml`),
    ...[...ledger.statuses.keys()]
      .map((name) => `${WORKLOADS_FOLDER}/${name}.yaml`)
      .filter((path) => !wanted.has(path)),
  ];
}
