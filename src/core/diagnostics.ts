import { compareText } from './collections.js';
import { type Origin, positionOf } from './origin.js';
import { listSome } from './words.js';

/** A problem in a user's files or surroundings. It never holds a Secret's value. */
export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** The cause. */
  readonly message: string;
  /** What to do about it. */
  readonly remedy: string;
  /** The clusters that it arose on, when it depends on the cluster. */
  readonly clusters?: readonly string[];
}

/** A part of the fleet that may have failed to load. */
export type FleetPart = 'clusters' | 'workloads' | 'policies';

export interface Details {
  readonly cluster?: string;
  /** The workload that has the problem, wherever the cause is written. With `--keep-going`, it alone is held up. */
  readonly workload?: string;
  /** The problem is that something is missing from this part. It is dropped if the part failed to load. */
  readonly absentFrom?: FleetPart;
  /** The problem is that the source has no workload of this name. */
  readonly absentName?: string;
  /** The problem is that an object of this kind, such as `Widget.example.com`, breaks its schema. */
  readonly groupKind?: string;
  /** Set by `error`. */
  readonly origin?: Origin;
  /** The problem is that an expression read this attribute, which is not set. */
  readonly unsetAttribute?: string;
}

/** One problem, with all that is known of it. */
export interface Report extends Omit<Details, 'cluster' | 'workload'> {
  readonly diagnostic: Diagnostic;
  readonly clusters: Set<string>;
  /** With `undefined`, if it was also reported for no workload. */
  readonly workloads: Set<string | undefined>;
}

/** Collects problems, so that one run reports them all. One that recurs on many clusters is kept once. */
export class Diagnostics {
  private readonly entries = new Map<string, Report>();
  private readonly incomplete = new Set<FleetPart>();
  /** How many problems have been reported, repeats included. */
  reports = 0;

  /** `admits` is told of each report, and may turn it away. */
  constructor(private readonly admits?: (diagnostic: Diagnostic, details: Details) => boolean) {}

  /** A collection for one workload's problems, which also passes each on to this one as that workload's. */
  about(workload: string): Diagnostics {
    return new Diagnostics((diagnostic, details) => {
      this.add(diagnostic, { ...details, workload: details.workload ?? workload });
      return true;
    });
  }

  error(origin: Origin | undefined, message: string, remedy: string, details: Details = {}): void {
    this.add({ severity: 'error', ...(origin && positionOf(origin)), message, remedy }, { ...details, origin });
  }

  warning(origin: Origin | undefined, message: string, remedy: string, details: Details = {}): void {
    this.add({ severity: 'warning', ...(origin && positionOf(origin)), message, remedy }, details);
  }

  add(diagnostic: Diagnostic, details: Details = {}): void {
    this.reports++;
    if (this.admits?.(diagnostic, details) === false) return;
    const { cluster, workload, ...rest } = details;
    const key = `${diagnostic.file}:${diagnostic.line}:${diagnostic.column}:${diagnostic.message}`;
    const entry = this.entries.get(key) ?? { ...rest, diagnostic, clusters: new Set(), workloads: new Set() };
    this.entries.set(key, entry);
    entry.workloads.add(workload);
    if (cluster !== undefined) entry.clusters.add(cluster);
  }

  /** Adds another collection's problems, and marks them with `cluster`. Those of no workload become `workload`'s. */
  include(other: Diagnostics, cluster?: string, workload?: string): void {
    this.addAll(other.entries.values(), cluster, workload);
    for (const part of other.incomplete) this.incomplete.add(part);
  }

  /** Its problems as plain data, for `addAll`. */
  all(): Report[] {
    return [...this.entries.values()];
  }

  addAll(reports: Iterable<Report>, cluster?: string, workload?: string): void {
    for (const { diagnostic, clusters, workloads, ...details } of reports) {
      for (const own of workloads) {
        for (const each of [cluster, ...clusters])
          this.add(diagnostic, { ...details, cluster: each, workload: own ?? workload });
      }
    }
  }

  /** Records that a part failed to load, which hides later errors about things that are missing from it. */
  markIncomplete(part: FleetPart): void {
    this.incomplete.add(part);
  }

  get hasErrors(): boolean {
    if (this.reports === 0) return false;
    for (const { diagnostic } of this.entries.values()) if (diagnostic.severity === 'error') return true;
    return false;
  }

  /** The errors of expressions that read an attribute of this variable which is not set. */
  unsetAttributesOf(variable: string): Diagnostic[] {
    return [...this.entries.values()]
      .filter(({ unsetAttribute }) => unsetAttribute?.split(/\W/, 1)[0] === variable)
      .map(({ diagnostic }) => diagnostic);
  }

  /** Warnings, then errors, each in file order. */
  list(): Diagnostic[] {
    const all = [...this.entries.values()];
    const causes = all.filter(({ absentFrom }) => absentFrom === undefined || !this.incomplete.has(absentFrom));
    // If that would hide every error, show them all: a command must say why it failed.
    const isSilent = this.hasErrors && !causes.some(({ diagnostic }) => diagnostic.severity === 'error');
    return (isSilent ? all : causes)
      .map(({ diagnostic, clusters }) => (clusters.size === 0 ? diagnostic : onClusters(diagnostic, clusters)))
      .sort(
        (a, b) =>
          compareText(b.severity, a.severity) ||
          compareText(a.file ?? '', b.file ?? '') ||
          (a.line ?? 0) - (b.line ?? 0) ||
          (a.column ?? 0) - (b.column ?? 0) ||
          compareText(a.message, b.message),
      );
  }

  /** Call before acting, so that nothing is written after an error. */
  stopOnErrors(): void {
    if (this.hasErrors) throw new FanfoldError(this.list());
  }
}

function onClusters(diagnostic: Diagnostic, names: ReadonlySet<string>): Diagnostic {
  const clusters = [...names].sort();
  const where = `${clusters.length === 1 ? 'cluster' : 'clusters'} ${listSome(clusters)}`;
  return { ...diagnostic, message: `${diagnostic.message} (on ${where})`, clusters };
}

/** A command stopped, for the reasons in `diagnostics`. */
export class FanfoldError extends Error {
  override readonly name: string = 'FanfoldError';

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(
      diagnostics
        .filter(({ severity }) => severity === 'error')
        .map(({ file, line, column, message }) => (file ? `${file}:${line}:${column}: ${message}` : message))
        .join('\n'),
    );
  }
}

/** An error to throw when one problem stops the command. */
export function failure(message: string, remedy: string, origin?: Origin): FanfoldError {
  return new FanfoldError([{ severity: 'error', ...(origin && positionOf(origin)), message, remedy }]);
}

/** Runs a task. If it throws a FanfoldError, adds its problems to `problems`, so that other tasks can go on. */
export async function catchFailure<T>(problems: Diagnostics, task: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof FanfoldError)) throw error;
    for (const diagnostic of error.diagnostics) problems.add(diagnostic);
    return undefined;
  }
}
