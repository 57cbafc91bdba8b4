import { unique } from '../../core/collections.js';
import { own } from '../../core/json.js';
import { identityKey, type ObjectName } from '../../core/kube/object.js';
import type { ObjectStatus, Singleton, WorkloadStatus } from '../../core/model/reports.js';
import type { Tree } from '../../core/model/tree.js';
import type { Published } from '../../output/published.js';
import { SourceDocument } from './source-document.js';

export interface SingletonInputs {
  readonly statuses: readonly WorkloadStatus[];
  /** The stored statuses by workload, which say what was copied into the source before. */
  readonly previous: ReadonlyMap<string, WorkloadStatus>;
  readonly interests: Published['interests'];
  /** The templates folder, and its path from the fleet's root. */
  readonly templates: Tree;
  readonly folder: string;
}

export interface SingletonEdits {
  /** The new text of each source file that changes, by its path from the fleet's root. */
  readonly files: ReadonlyMap<string, string>;
  /** The statuses, each with the file that it was copied into. */
  readonly statuses: readonly WorkloadStatus[];
}

/** Copies each singleton status into its source document, and removes the copies that are no longer wanted. */
export function editSingletons({ statuses, previous, interests, templates, folder }: SingletonInputs): SingletonEdits {
  const editor = new TemplateEditor(templates, folder);
  const recorded = new Map<string, SourceObject>();
  for (const [workload, { objects }] of previous) {
    for (const name of objects) {
      if (name.singleton?.file)
        recorded.set(`${workload}/${identityKey(name)}`, { workload, name, earlier: name.singleton });
    }
  }

  const copyStatus = (workload: string, object: ObjectStatus): ObjectStatus => {
    const key = identityKey(object);
    const { singleton } = object;
    const file = own(interests.get(workload), key)?.file;
    if (singleton === undefined) return object;
    if (file === undefined) {
      const message = 'it has no plain source document of its own, so its status is here alone';
      return singleton.status ? { ...object, singleton: { ...singleton, message } } : object;
    }
    const source = { workload, name: object, file, earlier: recorded.get(`${workload}/${key}`)?.earlier };
    recorded.delete(`${workload}/${key}`);
    return { ...object, singleton: { ...singleton, ...editor.set(source, singleton.status) } };
  };
  const updated = statuses.map((status) => ({
    ...status,
    objects: status.objects.map((object) => copyStatus(status.metadata.name, object)),
  }));
  for (const source of recorded.values()) editor.set(source, undefined);
  editor.removeUntracked();
  return { files: editor.edited, statuses: updated };
}

interface SourceObject {
  readonly workload: string;
  readonly name: ObjectName;
  /** The file in which the last build found the object. */
  readonly file?: string;
  readonly earlier: Singleton | undefined;
}

function documentKey(file: string, name: ObjectName): string {
  return `${file}\0${identityKey(name)}`;
}

class TemplateEditor {
  readonly edited = new Map<string, string>();
  /** The documents that are to keep a copied status. */
  private readonly kept = new Set<string>();

  constructor(
    private readonly templates: Tree,
    private readonly folder: string,
  ) {}

  /** Writes or removes a status. Returns what must be stored to undo that later. */
  set(source: SourceObject, status: Singleton['status']): Pick<Singleton, 'file' | 'replaced' | 'message'> {
    const found = this.find(source);
    if (found === undefined) return status ? { message: `its document was not found in ${source.file}` } : {};
    const { file, document } = found;
    const { earlier } = source;
    const isOurs = document.isMarked || document.holds(earlier?.status);
    if (status === undefined) {
      if (isOurs) this.write(file, document.withoutStatus(earlier?.replaced) ?? document.withoutStatus());
      return {};
    }
    if (!(isOurs && document.holds(status)) && !this.write(file, document.withStatus(status))) {
      return { message: `it cannot be written into ${file} without changing something else there` };
    }
    this.kept.add(documentKey(file, source.name));
    const replaced = isOurs ? earlier?.replaced : document.statusText;
    return { file, ...(replaced !== undefined && { replaced }) };
  }

  /** Removes copied statuses that nothing tracks, as in a duplicated template. They would never be updated. */
  removeUntracked(): void {
    for (const path of this.templates.paths.filter((each) => /\.ya?ml$/.test(each))) {
      const file = `${this.folder}/${path}`;
      for (const name of SourceDocument.markedIn(this.read(file))) {
        const document = this.kept.has(documentKey(file, name))
          ? undefined
          : SourceDocument.find(this.read(file), name);
        if (document?.isMarked) this.write(file, document.withoutStatus());
      }
    }
  }

  private write(file: string, text: string | undefined): boolean {
    if (text !== undefined) this.edited.set(file, text);
    return text !== undefined;
  }

  /** A document may have moved to another of its workload's files since the last build. */
  private find(source: SourceObject): { file: string; document: SourceDocument } | undefined {
    const { workload, name, file, earlier } = source;
    for (const candidate of unique([file, earlier?.file].flatMap((each) => each ?? []))) {
      const document = SourceDocument.find(this.read(candidate), name);
      if (document) return { file: candidate, document };
    }
    for (const path of this.templates.paths) {
      if (!path.startsWith(`${workload}/`) || !/\.(ya?ml|json)$/.test(path)) continue;
      const candidate = `${this.folder}/${path}`;
      const document = SourceDocument.find(this.read(candidate), name);
      // It must already hold our status: another document of that name may be a patch, or part of a chart.
      if (document?.isMarked || document?.holds(earlier?.status)) return { file: candidate, document };
    }
    return undefined;
  }

  private read(file: string): string {
    if (!file.startsWith(`${this.folder}/`)) return '';
    return this.edited.get(file) ?? this.templates.read(file.slice(this.folder.length + 1)) ?? '';
  }
}
