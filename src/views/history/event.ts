import type { Health, Sync } from '../../core/model/reports.js';
import type { Commit } from './graph.js';
import type { Files, Step } from './steps.js';

/** One change to one workload on one cluster. It never holds a Secret's value. */
export interface HistoryEvent {
  /** When the change was committed or merged to the branch that the cluster syncs. */
  readonly time: string;
  readonly cluster: string;
  /** Our own sync units, such as `_namespaces`, count as workloads here. */
  readonly workload: string;
  readonly action: 'install' | 'update' | 'rollback' | 'remove';
  /** What changed, in one line. */
  readonly summary: string;
  /** With `details`: each object and field that an update changed, as lines of `diff`. */
  readonly details?: readonly string[];
  /** The commit that changed the output, and its author. */
  readonly commit: string;
  readonly by: string;
  /** The commit that asked for the change. Missing if none did, as for an edit by hand, or if git cannot tell. */
  readonly source?: string;
  /** Of the source commit. Missing if this clone cannot see what that changed. */
  readonly author?: string;
  readonly subject?: string;
  /** Of other commits that went out with it, and that may have caused the change instead. */
  readonly otherAuthors?: readonly string[];
  /** The workload's, after the change. */
  readonly revision?: string;
  /** For a workload whose releases are tracked. */
  readonly release?: string;
  readonly wave?: string;
  /** The last that was reported of this revision. Missing for a removal and for our own units, which have no health. */
  readonly health?: Health;
  /** Each state that the reports gave this revision, oldest first. Empty if none saw it. */
  readonly reports?: readonly ReportedState[];
}

export interface ReportedState {
  /** When it was first observed. */
  readonly time: string;
  readonly sync: Sync;
  readonly health: Health;
  readonly failedChecks?: readonly string[];
  /** What the report says of the first object that is not well. */
  readonly message?: string;
}

/** What git holds of an event. */
export interface UnitChange extends Omit<Step, 'changes'> {
  readonly cluster: string;
  readonly workload: string;
  readonly before: Files;
  readonly after: Files;
  /** The next commit that gave the cluster these same files again. Reports from then on are about that one. */
  readonly repeatedBy: Commit | undefined;
}
