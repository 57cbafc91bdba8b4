import type { Diagnostics } from '../../core/diagnostics.js';
import type { Json } from '../../core/json.js';
import type { Document } from '../../core/kube/yaml/read.js';
import type { Declared, FieldRemoval, Fleet, SourceObject, Workload } from '../../core/model/fleet.js';

/**
 * An input format of another system. It is translated while loading, so no later stage sees it. List it in `table.ts`.
 */
export interface Format {
  /** Whether a document in the clusters or policies folder is this format's. */
  claims(value: Json): boolean;
  /** Adds the documents that it claimed to the draft. It is called even when there are none. */
  translate(documents: readonly Document[], draft: FleetDraft, diagnostics: Diagnostics): FleetDraft;
  /** May change each manifest, whether it is plain or made by Helm or Kustomize. */
  adaptObject?(source: SourceObject, diagnostics: Diagnostics): SourceObject;
}

/** The fleet before names are checked for duplicates and defaults are merged. */
export interface FleetDraft extends Pick<Fleet, 'teams'> {
  readonly declared: readonly Declared[];
  readonly workloads: readonly Workload[];
  readonly fieldRemovals: readonly FieldRemoval[];
  /** Reads the documents in the `_` folders of the templates folder, except those of charts and bases. */
  libraries(): readonly Document[];
}
