import { createReadStream, existsSync, statSync } from 'node:fs';
import { chooseClusters } from '../../core/cluster-filter.js';
import { groupBy } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { stringAt } from '../../core/json.js';
import type { Declared } from '../../core/model/fleet.js';
import { at, fileAndLine } from '../../core/origin.js';
import { readLimited } from '../files.js';
import { isCredential } from './credentials.js';
import { declareEntry, validName } from './declare.js';
import type { SourcedEntry } from './importers/importer.js';
import { readEntries } from './importers/read.js';
import type { DesiredDocument } from './reconcile.js';
import {
  type InventoryOptions,
  type InventoryResult,
  kindAndName,
  reportUnknownCluster,
  updateInventory,
} from './update.js';

export interface ImportOptions extends InventoryOptions {
  /** Relative to the working folder, since the file should not be in the fleet. `-` is standard input. */
  readonly file: string;
}

/** Writes Cluster and Location files from another system's list of clusters. */
export async function importInventory(options: ImportOptions): Promise<InventoryResult> {
  const { file, clusters: globs } = options;
  const content = await readInput(file);
  return updateInventory(options, ({ declared }, diagnostics) => {
    const entries = readEntries(content, file === '-' ? '<stdin>' : file, diagnostics);
    const namesOf = ({ name }: SourcedEntry): string[] => (isCredential(name) ? [] : [name, validName(name)]);
    const clusters = declared.filter(({ kind }) => kind === 'Cluster');
    const identify = matcherByContext(clusters, diagnostics);
    const desired = chooseClusters(entries, globs, reportUnknownCluster(diagnostics), namesOf).flatMap((entry) => {
      const wanted = declareEntry(identify(entry), diagnostics);
      return wanted
        ? { ...entry, declared: wanted, ...(wanted.name !== entry.name && { sourceName: entry.name }) }
        : [];
    });
    checkCollisions(desired, diagnostics);
    return desired;
  });
}

export async function readInput(file: string): Promise<Buffer> {
  if (file !== '-' && (!existsSync(file) || statSync(file).isDirectory())) {
    throw failure(`${file} is not a file`, 'Give the path of one file, or - to read standard input.');
  }
  return readLimited(file === '-' ? process.stdin : createReadStream(file));
}

/**
 * Gives an entry the name of the Cluster that already has its context, so that people can rename what they imported.
 */
function matcherByContext(
  clusters: readonly Declared[],
  diagnostics: Diagnostics,
): (entry: SourcedEntry) => SourcedEntry {
  const byContext = groupBy(clusters, ({ name, spec }) => stringAt(spec, 'context') ?? name);
  const byName = new Map(clusters.map((cluster) => [cluster.name, cluster]));
  return (entry) => {
    if (entry.context === undefined || isCredential(entry.context)) return entry;
    const owner = byContext.get(entry.context)?.[0];
    if (owner) return { ...entry, name: owner.name };
    const namesake = byName.get(validName(entry.name));
    if (namesake?.spec.context !== undefined) {
      diagnostics.error(
        entry.origin,
        `the context "${entry.context}" would be Cluster ${namesake.name}, which has another context at ${fileAndLine(at(namesake.origin, 'spec', 'context'))}`,
        'If they are one cluster, change its spec.context. If not, rename one, or leave this one out with --cluster.',
      );
    }
    return entry;
  };
}

function checkCollisions(desired: readonly (DesiredDocument & SourcedEntry)[], diagnostics: Diagnostics): void {
  for (const [key, [first, ...others]] of groupBy(desired, ({ declared }) => kindAndName(declared))) {
    if (first === undefined) continue;
    for (const { name, context = name, origin } of others) {
      diagnostics.error(
        origin,
        `"${context}" and "${first.context ?? first.name}" at ${fileAndLine(first.origin)} would both be ${key}`,
        'Rename or remove one of them, or choose between them with --cluster.',
      );
    }
  }
}
