import type { Diagnostics } from '../../../core/diagnostics.js';
import { getIn, isList, isObject, type Json, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { at, fileOrigin } from '../../../core/origin.js';
import type { InventoryImporter, SourcedEntry } from './importer.js';
import { importers } from './table.js';

export function importerOf(value: Json): InventoryImporter | undefined {
  return importers.find((importer) => importer.claims(value));
}

/** The objects of a List, or the document itself. The API server leaves the kind out of a typed list's items. */
export function itemsOf({ value, origin }: Document): Document[] {
  const [kind = '', items] = [stringAt(value, 'kind'), isList(value) ? value : getIn(value, ['items'])];
  if (!isList(items) || !(isList(value) || kind.endsWith('List'))) return [{ value, origin }];
  const type = { apiVersion: stringAt(value, 'apiVersion') ?? '', kind: kind.replace(/List$/, '') };
  return items.map((item, index) => ({
    value: isObject(item) ? { ...type, ...item } : item,
    origin: isList(value) ? at(origin, index) : at(origin, 'items', index),
  }));
}

export function describesClusters(value: Json): boolean {
  return itemsOf({ value, origin: fileOrigin('') }).some((item) => importerOf(item.value));
}

export function entriesOf(document: Document, diagnostics: Diagnostics): SourcedEntry[] {
  const importer = importerOf(document.value);
  return importer?.read(document, diagnostics).map((entry) => ({ ...entry, source: importer.source })) ?? [];
}
