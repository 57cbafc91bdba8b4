import type { Diagnostics } from '../../../core/diagnostics.js';
import { getIn, type Json, type JsonObject, listAt, objectAt, type Path, stringAt } from '../../../core/json.js';
import { groupOf } from '../../../core/kube/object.js';
import { minorOf } from '../../../core/kube/version.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { at, type Origin } from '../../../core/origin.js';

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
  /** What an ApplicationSet sees of the cluster, beyond its Cluster. It is never written to the inventory. */
  readonly access?: { readonly server: string; readonly project?: string; readonly labels?: JsonObject };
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

/** The name and labels of a Kubernetes object. */
export function nameAndLabelsOf({ value, origin }: Document): Pick<InventoryEntry, 'name' | 'labels' | 'origin'> {
  return {
    name: stringAt(value, 'metadata', 'name') ?? '',
    labels: objectAt(value, 'metadata', 'labels') ?? {},
    origin,
  };
}

/** A list of `{name, value}` as a map. */
export function propertiesAt({ value }: Document, ...path: Path): JsonObject {
  return Object.fromEntries(
    listAt(value, ...path).flatMap((item) => {
      const name = stringAt(item, 'name');
      return name === undefined ? [] : [[name, getIn(item, ['value']) ?? '']];
    }),
  );
}

/** Major and minor only, so that a patch release changes no file. */
export function versionAt({ value, origin }: Document, path: Path, diagnostics: Diagnostics): string | undefined {
  const written = getIn(value, path) ?? '';
  const minor = typeof written === 'string' ? minorOf(written) : undefined;
  if (minor === undefined && written !== '') {
    diagnostics.error(at(origin, ...path), 'this is not a Kubernetes version', 'Write it as text, such as "1.34".');
  }
  return minor;
}
