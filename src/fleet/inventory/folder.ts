import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import type { Declared } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import { declare, ofKind } from '../declarations.js';
import { documentFiles, listFiles, readSource } from '../files.js';
import { declareForeign, inventory } from '../formats/inventory.js';
import { formats } from '../formats/table.js';

/** The clusters folder as it is written, before any default. */
export interface InventoryFolder {
  readonly files: ReadonlyMap<string, Buffer>;
  readonly declared: readonly Declared[];
  /** The ones written in another system's format, which we cannot edit. */
  readonly foreign: ReadonlySet<Declared>;
}

/** A missing folder is empty, since an import may be a fleet's first step. */
export function readInventoryFolder(root: string, paths: Settings['paths'], diagnostics: Diagnostics): InventoryFolder {
  const listed = existsSync(join(root, paths.clusters)) ? listFiles(root, paths.clusters, diagnostics) : [];
  const files = new Map(
    documentFiles(listed, diagnostics).map((file) => [file, readSource(root, file, diagnostics) ?? Buffer.alloc(0)]),
  );
  const documents = [...files].flatMap(([file, content]) => readDocuments(content, file, diagnostics));
  const byFormat = groupBy(documents, ({ value }) => formats.find((format) => format.claims(value)));
  const foreign = declareForeign(byFormat.get(inventory) ?? [], diagnostics);
  const ours = (byFormat.get(undefined) ?? []).flatMap(
    (document) => declare(document, { folder: 'clusters', paths }, diagnostics) ?? [],
  );
  const all = [...ours, ...foreign];
  const declared = ['Cluster', 'ClusterDefaults', 'Location'].flatMap((kind) =>
    ofKind<Declared['spec']>(all, kind, diagnostics),
  );
  return { files, declared, foreign: new Set(foreign) };
}
