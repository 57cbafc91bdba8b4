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
  /**
   * Whether the source can give a field, such as `labels.env`. If so, a missing value removes the field. Default: all.
   */
  readonly covers?: (field: string) => boolean;
}

export interface SourcedEntry extends InventoryEntry {
  /** The name of the source. It is part of an annotation in users' files, so it must not change. */
  readonly source: string;
}

/**
 * An inventory format. List it in `table.ts`. `read` copies only the fields that it knows, so that no credential can
 * leak.
 */
export interface InventoryImporter {
  readonly source: string;
  /** Its documents can be imported, but are refused in the clusters folder. */
  readonly holdsCredentials?: true;
  claims(value: Json): boolean;
  read(document: Document, diagnostics: Diagnostics): InventoryEntry[];
}

export function isKind(value: Json, kind: string, ...groups: readonly string[]): boolean {
  return stringAt(value, 'kind') === kind && groups.includes(groupOf(stringAt(value, 'apiVersion') ?? ''));
}
