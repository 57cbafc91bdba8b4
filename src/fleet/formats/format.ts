import type { Diagnostics } from '../../core/diagnostics.js';
import type { Json } from '../../core/json.js';
import type { Document } from '../../core/kube/yaml/read.js';
import type { Declared, FieldRemoval, SourceObject, Workload } from '../../core/model/fleet.js';

/** Another system's files, translated here once so that no later stage sees them. */
export interface Format {
  /** Whether a document in the clusters or policies folder is this format's. */
  claims(value: Json): boolean;
  /** Folds the documents that it claimed into the draft. It is called even when there are none. */
  translate(documents: readonly Document[], draft: FleetDraft, diagnostics: Diagnostics): FleetDraft;
  /** Sees every manifest, whether plain or made by a program. */
  adaptObject?(source: SourceObject, diagnostics: Diagnostics): SourceObject;
}

/** The fleet before names are checked for duplicates and defaults are merged. */
export interface FleetDraft {
  readonly declared: readonly Declared[];
  readonly workloads: readonly Workload[];
  readonly fieldRemovals: readonly FieldRemoval[];
  /** Reads the plain documents of the library folders in the templates folder, charts and bases aside. */
  libraries(): readonly Document[];
}
