import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate, sortBy } from '../../core/collections.js';
import { type Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { equal, type JsonObject, setIn } from '../../core/json.js';
import { newYamlFile, YamlEditor } from '../../core/kube/yaml/edit/editor.js';
import type { Declared } from '../../core/model/fleet.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { Settings } from '../../core/model/settings.js';
import { positionOf } from '../../core/origin.js';
import { suggest } from '../../core/words.js';
import { writeFiles } from '../../system/store/files.js';
import { withLock } from '../../system/store/lock.js';
import { resolveRoot } from '../../system/store/paths.js';
import { resolveClusters } from '../clusters.js';
import { ofKind } from '../declarations.js';
import { loadSettings } from '../settings.js';
import { type InventoryFolder, readInventoryFolder } from './folder.js';
import { type DesiredDocument, type InventoryFieldChange, reconcile } from './reconcile.js';

export interface InventoryOptions {
  readonly root: string;
  /** Globs of the clusters to touch. Default: all. */
  readonly clusters?: readonly string[];
  readonly dryRun?: boolean;
}

export interface InventoryChange {
  readonly kind: string;
  readonly name: string;
  /** What the source calls it, where that is another name. */
  readonly sourceName?: string;
  readonly action: 'created' | 'updated' | 'unchanged';
  readonly file: string;
  readonly fields: readonly InventoryFieldChange[];
}

export interface InventoryResult {
  /** One for each Cluster or Location in the source. */
  readonly documents: readonly InventoryChange[];
  readonly diagnostics: readonly Diagnostic[];
}

interface Inventory extends InventoryFolder {
  readonly root: string;
  readonly settings: Settings;
}

/** Merges a source's documents into the clusters folder, all or nothing. */
export async function updateInventory(
  { root: folder, dryRun = false }: InventoryOptions,
  desiredFor: (inventory: Inventory, diagnostics: Diagnostics) => readonly DesiredDocument[],
): Promise<InventoryResult> {
  const root = resolveRoot(folder);
  const update = (): InventoryResult => {
    const diagnostics = new Diagnostics();
    const settings = loadSettings(root, diagnostics);
    const inventory = { root, settings, ...readInventoryFolder(root, settings.paths, diagnostics) };
    const desiredDocuments = sortBy(desiredFor(inventory, diagnostics), ({ declared }) => kindAndName(declared));
    diagnostics.stopOnErrors();

    const edits = new Edits(inventory, diagnostics);
    const documents = desiredDocuments.flatMap((desired) => edits.apply(desired) ?? []);
    checkDefaults(inventory.declared, edits.declared, diagnostics);
    diagnostics.stopOnErrors();
    const { files } = edits;
    if (!dryRun && files.size > 0) writeFiles(root, files);
    return { documents, diagnostics: diagnostics.list() };
  };
  return dryRun ? update() : withLock(root, update);
}

/** Stays silent after another error, which may be why the cluster is missing. */
export function reportUnknownCluster(diagnostics: Diagnostics): (glob: string, known: readonly string[]) => void {
  return (glob, known) => {
    const remedy = suggest(glob, known, 'Correct --cluster, or leave it out.');
    if (!diagnostics.hasErrors) diagnostics.error(undefined, `no cluster matches "${glob}"`, remedy);
  };
}

export function kindAndName({ kind, name }: Declared): string {
  return `${kind} ${name}`;
}

/**
 * Reports the errors that the changes cause in the selectors of ClusterDefaults, but not those that were there before.
 */
function checkDefaults(before: readonly Declared[], after: readonly Declared[], diagnostics: Diagnostics): void {
  const problemsOf = (declared: readonly Declared[]): Diagnostic[] => {
    const found = new Diagnostics();
    resolveClusters(ofKind(declared, 'Cluster', found), ofKind(declared, 'ClusterDefaults', found), found);
    return found.list();
  };
  const placeOf = ({ file, line, column }: Diagnostic): string => `${file}:${line}:${column}`;
  const known = new Set(problemsOf(before).map(placeOf));
  for (const problem of problemsOf(after)) if (!known.has(placeOf(problem))) diagnostics.add(problem);
}

class Edits {
  private readonly existing: Map<string, Declared>;
  /** In lower case, since some file systems ignore case. */
  private readonly taken: Set<string>;
  private readonly created = new Map<string, string>();
  private readonly edited = new Map<string, YamlEditor>();

  constructor(
    private readonly inventory: Inventory,
    private readonly diagnostics: Diagnostics,
  ) {
    this.existing = new Map(inventory.declared.map((each) => [kindAndName(each), each]));
    this.taken = new Set([...inventory.files.keys()].map((file) => file.toLowerCase()));
  }

  get declared(): Declared[] {
    return [...this.existing.values()];
  }

  get files(): Map<string, string | Buffer> {
    const edited = [...this.edited].map(([path, file]) => [path, file.content] as const);
    return new Map<string, string | Buffer>([...this.created, ...edited]);
  }

  apply(desired: DesiredDocument): InventoryChange | undefined {
    const { kind, name } = desired.declared;
    const current = this.existing.get(kindAndName(desired.declared));
    if (current && this.inventory.foreign.has(current)) {
      const message = `${kind} ${name} is left as it is, since it is written in another system's format`;
      const remedy = 'Move this document out of the fleet and import it, to get a file that can be updated.';
      this.diagnostics.warning(current.origin, message, remedy);
      return undefined;
    }
    const before = current ?? { ...desired.declared, labels: {}, spec: {} };
    const { declared: after, changes: fields } = reconcile(before, desired, this.diagnostics);
    this.existing.set(kindAndName(after), after);
    const change = { kind, name, ...(desired.sourceName !== undefined && { sourceName: desired.sourceName }), fields };
    if (current === undefined) return { ...change, action: 'created', file: this.create(before, after) };
    if (after !== current) this.edit(current, after);
    return { ...change, action: after === current ? 'unchanged' : 'updated', file: current.origin.source.file };
  }

  private create(blank: Declared, declared: Declared): string {
    const { kind, name } = declared;
    const stem = `${this.inventory.settings.paths.clusters}/${kind === 'Location' ? 'locations/' : ''}${name}`;
    let path = `${stem}.yaml`;
    for (let attempt = 2; this.isTaken(path); attempt++) path = `${stem}_${attempt}.yaml`;
    this.taken.add(path.toLowerCase());
    const document = { apiVersion: API_VERSION, kind, metadata: { name } };
    this.created.set(path, newYamlFile(withChanges(document, blank, declared)));
    return path;
  }

  private isTaken(path: string): boolean {
    return this.taken.has(path.toLowerCase()) || existsSync(join(this.inventory.root, path));
  }

  private edit(before: Declared, after: Declared): void {
    const { file, line } = positionOf(before.origin);
    const content = this.inventory.files.get(file) ?? Buffer.alloc(0);
    const editor = getOrCreate(this.edited, file, () => new YamlEditor(content));
    if (editor.edit(line, (document) => withChanges(document, before, after))) return;
    const remedy = 'Write its labels, annotations and spec out in full, without anchors and aliases.';
    this.diagnostics.error(before.origin, `${kindAndName(before)} cannot be edited safely as it is written`, remedy);
  }
}

function withChanges(document: JsonObject, before: Declared, after: Declared): JsonObject {
  const parts = { labels: ['metadata', 'labels'], annotations: ['metadata', 'annotations'], spec: ['spec'] } as const;
  return (['labels', 'annotations', 'spec'] as const)
    .filter((part) => !equal(before[part], after[part]))
    .reduce((result, part) => setIn(result, parts[part], equal(after[part], {}) ? undefined : after[part]), document);
}
