import type { Diagnostics } from '../../core/diagnostics.js';
import type { Document } from '../../core/kube/yaml/read.js';
import type { Declared } from '../../core/model/fleet.js';
import { declareEntry } from '../inventory/declare.js';
import { describesClusters, entriesOf, importerOf, itemsOf } from '../inventory/importers/documents.js';
import type { Format } from './format.js';

/** Other systems' cluster documents in the clusters folder, read as if `inventory import` had converted them. */
export const inventory: Format = {
  claims: describesClusters,
  translate: (documents, draft, diagnostics) => ({
    ...draft,
    declared: [...draft.declared, ...declareForeign(documents, diagnostics)],
  }),
};

export function declareForeign(documents: readonly Document[], diagnostics: Diagnostics): Declared[] {
  return documents.flatMap(itemsOf).flatMap((document) => {
    const declared = isAllowedInFleet(document, diagnostics)
      ? entriesOf(document, diagnostics).flatMap((entry) => declareEntry(entry, diagnostics) ?? [])
      : [];
    if (declared.length === 0) diagnostics.markIncomplete('clusters');
    return declared;
  });
}

function isAllowedInFleet({ value, origin }: Document, diagnostics: Diagnostics): boolean {
  const importer = importerOf(value);
  if (importer === undefined) {
    diagnostics.error(origin, 'this item of a list of clusters describes no cluster', 'Remove it from the list.');
  } else if (importer.holdsCredentials) {
    const remedy = 'Move the file out of the repository, and run `fanfold inventory import` on it.';
    diagnostics.error(origin, "a document of this kind holds a cluster's credentials", remedy);
  }
  return importer !== undefined && !importer.holdsCredentials;
}
