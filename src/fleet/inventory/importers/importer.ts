import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, type JsonObject, stringAt } from '../../../core/json.js';
import { groupOf } from '../../../core/kube/object.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import type { Origin } from '../../../core/origin.js';

/** What another system says of one cluster or location, in the fields of our own kind. */
export interface InventoryEntry {
  readonly kind: 'Cluster' | 'Location';
  /** As that system spells it, which need not be valid here. */
  readonly name: string;
  readonly labels: JsonObject;
  readonly spec: JsonObject;
  readonly origin: Origin;
  /** The kubeconfig context that identifies the cluster, whatever it is called here. */
  readonly context?: string;
  /** Whether the source speaks of a field, such as `labels.env`, so that its absence means removal. Default: all. */
  readonly covers?: (field: string) => boolean;
}

export interface SourcedEntry extends InventoryEntry {
  /** Names the annotation that records what this source wrote, so it is stored in users' files. */
  readonly source: string;
}

/** Reads one system's documents. It picks the fields that it knows, so that nothing else can be copied. */
export interface InventoryImporter {
  readonly source: string;
  /** Such a document is imported, never kept in the repository. */
  readonly holdsCredentials?: true;
  claims(value: Json): boolean;
  read(document: Document, diagnostics: Diagnostics): InventoryEntry[];
}

export function isKind(value: Json, kind: string, ...groups: readonly string[]): boolean {
  return stringAt(value, 'kind') === kind && groups.includes(groupOf(stringAt(value, 'apiVersion') ?? ''));
}
