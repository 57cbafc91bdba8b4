import { canonicalJson, type JsonObject } from '../../core/json.js';
import { identityKey, identityOf, isKubeObject, keyOf, nameOf, type ObjectName } from '../../core/kube/object.js';
import { documentsContaining, type TopLevelKeys } from '../../core/kube/yaml/edit/top-level-keys.js';

const MARK = '# Written by fanfold collect.';

/** The document of one object in a user's file, into which `collect` copies the live status. */
export class SourceDocument {
  private constructor(private readonly keys: TopLevelKeys) {}

  /** `undefined` if the file has no such document, or is not UTF-8 and so could not be written back unchanged. */
  static find(file: string, name: ObjectName): SourceDocument | undefined {
    if (/[\0\ufffd]/.test(file)) return undefined;
    for (const document of documentsContaining(file, name.kind)) {
      if (!isKubeObject(document.value) || keyOf(document.value) !== identityKey(name)) continue;
      const keys = document.open();
      return keys && new SourceDocument(keys);
    }
    return undefined;
  }

  /** The objects of a file whose documents may hold a marked status. */
  static markedIn(file: string): ObjectName[] {
    if (!file.includes(MARK)) return [];
    return [...documentsContaining(file, MARK)].flatMap(({ value }) =>
      isKubeObject(value) ? nameOf(identityOf(value)) : [],
    );
  }

  /** The `status` entry as it is written, from its key on. */
  get statusText(): string | undefined {
    return this.keys.textOf('status');
  }

  /** Always false in JSON, which has no comments. There, only `holds` can tell that a status is ours. */
  get isMarked(): boolean {
    return this.statusText?.split('\n', 1)[0]?.includes(MARK) ?? false;
  }

  holds(status: JsonObject | undefined): boolean {
    return status !== undefined && canonicalJson(this.keys.value.status) === canonicalJson(status);
  }

  /** The whole file with this status in the document; `undefined` if that cannot be done safely. */
  withStatus(status: JsonObject): string | undefined {
    return this.keys.withValue('status', status, MARK);
  }

  /** The whole file without the status, or with an earlier `statusText` in its place. */
  withoutStatus(earlier?: string): string | undefined {
    return earlier === undefined ? this.keys.without('status') : this.keys.withText('status', earlier);
  }
}
