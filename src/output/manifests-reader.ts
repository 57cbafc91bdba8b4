import { getOrCreate } from '../core/collections.js';
import { splitDocuments } from '../core/kube/yaml/read-own.js';
import type { Tree } from '../core/model/tree.js';
import { type Documents, fileContent, hashOfDocuments, hashOfIntact, headerOf, isPlanned } from './files.js';
import { textOf } from './manifest.js';

/** A `manifests.yaml`. Equal files mostly give the same one. */
export interface ManifestsFile {
  /** Stands for its text. Missing if it was edited. */
  hash(): string | undefined;
  /** As text, which is far cheaper than as objects: compare these, and parse those that differ. */
  documents(): readonly string[];
  digests(): string[];
  /** For a file that is known to be as some plan has it. */
  readonly planned?: Documents;
}

const LARGE_FILE = 2 ** 18;

/** Reads as few manifests files as it can, and keeps what several of them share only once. */
export class ManifestsReader {
  private readonly byPath = new Map<string, ManifestsFile>();
  private readonly byHash = new Map<string, ManifestsFile>();
  private readonly byHeader = new Map<string, { text: string; file: ManifestsFile }>();
  private readonly ofPlans = new Map<Documents, ManifestsFile>();
  /** The documents of large files. */
  private readonly shared = new Map<string, string>();
  /** How many more characters it may keep. A plan looks at a changed file several times. */
  private room = 64_000_000;

  constructor(private readonly tree: Tree) {}

  /** A quick test that a file is exactly these documents. If it is, it need never be read. */
  holds(path: string, documents: Documents): boolean {
    if (this.byPath.get(path)?.planned === documents) return true;
    const { memory, stamps } = this.tree;
    const remembered = memory?.hashOf(path);
    // Hashing a small file is quicker than making its YAML, and it has to be read if it differs.
    const isWorthReading = remembered === undefined && (stamps?.of(path)?.size ?? Infinity) < LARGE_FILE;
    const file = isWorthReading ? this.get(path) : this.byPath.get(path);
    const hash = file?.hash();
    if (hash !== undefined) memory?.note(path, hash);
    const known = file ? (hash ?? '') : remembered;
    const isSame =
      known === undefined ? this.tree.holds?.(path, fileContent(documents)) : known === hashOfDocuments(documents);
    if (isSame) this.byPath.set(path, this.ofPlan(documents));
    return isSame === true;
  }

  get(path: string): ManifestsFile | undefined {
    const planned = isPlanned(this.tree) ? this.tree.files.get(path) : undefined;
    const known = typeof planned === 'object' ? this.ofPlan(planned) : this.byPath.get(path);
    if (known) return known;
    const hash = this.tree.memory?.hashOf(path);
    const file = this.byHash.get(hash ?? '') ?? this.read(path, hash);
    if (file && this.room > 0) {
      this.byPath.set(path, file);
      if (hash) this.byHash.set(hash, file);
    }
    return file;
  }

  private ofPlan(planned: Documents): ManifestsFile {
    return getOrCreate(this.ofPlans, planned, () => ({
      planned,
      hash: () => hashOfDocuments(planned),
      documents: () => planned.map((each) => each.text ?? this.share(textOf(each))),
      digests: () => planned.flatMap((each) => ('digest' in each ? each.digest : digestsIn(each.text))),
    }));
  }

  private read(path: string, knownHash: string | undefined): ManifestsFile | undefined {
    const text = this.tree.read(path);
    if (text === undefined) return undefined;
    if (text.length >= LARGE_FILE) {
      const documents = splitDocuments(text).map((each) => this.share(each));
      return ofDocuments(documents, hashOfIntact(text, knownHash));
    }
    const twin = this.byHeader.get(headerOf(text));
    if (twin?.text === text) return twin.file;
    const file = ofText(text, knownHash);
    this.room -= text.length;
    if (this.room > 0) this.byHeader.set(headerOf(text), { text, file });
    return file;
  }

  private share(document: string): string {
    const known = this.shared.get(document);
    if (known !== undefined || this.room <= 0) return known ?? document;
    // A copy, because a slice would keep its whole file in memory.
    const copy = Buffer.from(document).toString();
    this.room -= copy.length;
    this.shared.set(copy, copy);
    return copy;
  }
}

function ofDocuments(documents: readonly string[], hash: string | undefined): ManifestsFile {
  return { hash: () => hash, documents: () => documents, digests: () => documents.flatMap(digestsIn) };
}

function ofText(text: string, knownHash: string | undefined): ManifestsFile {
  let hash: string | null | undefined;
  return {
    hash: () => (hash === undefined ? (hash = hashOfIntact(text, knownHash) ?? null) : hash) ?? undefined,
    documents: () => splitDocuments(text),
    digests: () => digestsIn(text),
  };
}

/** Finds the digest annotations without parsing: nothing else that we write has this key at this depth. */
const DIGEST_LINE = /^metadata:\r?\n(?: .*\r?\n|\r?\n)*? {4}fanfold\.dev\/digest: "?([0-9a-f]{12})/gm;

export function digestsIn(text: string): string[] {
  return [...text.matchAll(DIGEST_LINE)].map((match) => match[1] ?? '');
}
