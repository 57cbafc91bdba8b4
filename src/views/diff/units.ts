import { getOrCreate, groupBy, RecentCache } from '../../core/collections.js';
import { equal } from '../../core/json.js';
import type { KnownKinds } from '../../core/kube/workload-kinds.js';
import type { SealedFile } from '../../core/model/fleet.js';
import { count, listSome } from '../../core/words.js';
import type { ManifestsFile } from '../../output/manifests-reader.js';
import type { Output, StoredObject, UnitFiles } from '../../output/output.js';
import type { Findings } from './findings.js';
import { withoutEnvValues } from './image-bumps.js';
import { compareObjects, pairObjects } from './objects.js';

type Document = Pick<StoredObject, 'object'>;

type Recorder = (cluster: string) => void;

const CACHED_DOCUMENTS = 1024;
const CACHED_FILES = 64;

/** Compares one workload on one cluster after another, doing the work for each distinct pair of documents once. */
export class UnitComparer {
  private readonly compared = new RecentCache<Document | undefined, Map<Document | undefined, Recorder[]>>(
    CACHED_DOCUMENTS,
  );
  private readonly recent: {
    readonly before: ManifestsFile;
    readonly after: ManifestsFile;
    readonly recorders: readonly Recorder[];
  }[] = [];

  constructor(
    private readonly workload: string,
    private readonly findings: Findings,
    private readonly known: KnownKinds,
    private readonly reader: Output,
  ) {}

  compare(cluster: string, before: UnitFiles, after: UnitFiles): void {
    const sealed = before.sealed.length + after.sealed.length > 0;
    const recorders = sealed ? this.recordersFor(before, after) : this.cachedRecorders(before, after);
    for (const record of recorders) record(cluster);
  }

  private cachedRecorders(before: UnitFiles, after: UnitFiles): readonly Recorder[] {
    const known = this.recent.find((each) => each.before === before.manifests && each.after === after.manifests);
    if (known) return known.recorders;
    const recorders = this.recordersFor(before, after);
    this.recent.unshift({ before: before.manifests, after: after.manifests, recorders });
    this.recent.splice(CACHED_FILES);
    return recorders;
  }

  private recordersFor(before: UnitFiles, after: UnitFiles): Recorder[] {
    const [{ texts: old, sealed: oldSealed }, { texts: now, sealed: newSealed }] = differingDocuments(before, after);
    for (const [index, text] of old.entries()) {
      const partner = now[index];
      if (partner !== undefined) [old[index], now[index]] = withoutEnvValues(text, partner);
    }
    const pairs = pairObjects(
      [...old.flatMap((text) => this.reader.parse(text) ?? []), ...oldSealed],
      [...now.flatMap((text) => this.reader.parse(text) ?? []), ...newSealed],
    );
    return pairs.flatMap(([was, is]) => {
      const partners = getOrCreate(this.compared, was, () => new Map<Document | undefined, Recorder[]>());
      return getOrCreate(partners, is, () =>
        compareObjects(this.workload, was?.object, is?.object, this.known).map((each) => this.findings.recorder(each)),
      );
    });
  }
}

/** What only one of two versions of a unit has: documents of its manifests file, and the objects of SOPS files. */
interface Side {
  readonly texts: string[];
  readonly sealed: Document[];
}

export function differingDocuments(before: UnitFiles, after: UnitFiles): [Side, Side] {
  const [old, now] = withoutShared(before.manifests.documents(), after.manifests.documents());
  const unlike = (these: UnitFiles, those: UnitFiles): Document[] =>
    sealedDocuments(these.sealed.filter((file) => !those.sealed.some((other) => isSameFile(file, other))));
  return [
    { texts: old, sealed: unlike(before, after) },
    { texts: now, sealed: unlike(after, before) },
  ];
}

/** Drops the texts that both sides have. Comparing by position first saves hashing most of them. */
function withoutShared(before: readonly string[], after: readonly string[]): [string[], string[]] {
  const old = new Set(before.filter((text, index) => text !== after[index]));
  const now = after.filter((text, index) => text !== before[index]).filter((text) => !old.delete(text));
  return [[...old], now];
}

function isSameFile(a: SealedFile, b: SealedFile): boolean {
  return a.text === b.text && a.objects.every(({ object }, index) => equal(object, b.objects[index]?.object));
}

/** Gives each a `sops` field, so that a file that has lost its SOPS metadata is still treated as secret. */
function sealedDocuments(files: readonly SealedFile[]): Document[] {
  return files.flatMap(({ objects }) => objects).map(({ object }) => ({ object: { sops: {}, ...object } }));
}

/** Such as `35 objects: Deployment ×12, Service ×12 and ServiceAccount ×11`. */
export function summariseUnit(output: Output, cluster: string, unit: string): string {
  const sealed = sealedDocuments([...output.sealedFiles(cluster, unit).values()]);
  const kinds = [...output.kinds(cluster, unit), ...sealed.map(({ object }) => object.kind)];
  if (kinds.length === 0) return 'no objects';
  const parts = [...groupBy(kinds.sort(), (kind) => kind)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, { length }]) => (length === 1 ? kind : `${kind} ×${length}`));
  return `${count(kinds.length, 'object')}: ${listSome(parts, 5, 'more kinds')}`;
}
