import { getOrCreate, groupBy, RecentCache } from '../../core/collections.js';
import type { KnownKinds } from '../../core/kube/known-kinds.js';
import type { KubeObject } from '../../core/kube/object.js';
import { splitDocuments } from '../../core/kube/yaml/read-own.js';
import { count, listSome } from '../../core/words.js';
import type { Output } from '../../output/output.js';
import type { Findings } from './findings.js';
import { withoutOwnValues } from './image-bumps.js';
import { compareObjects, pairObjects } from './objects.js';

/** A sync unit's files. */
export interface UnitText {
  readonly manifests: string;
  readonly sealed: readonly string[];
}

interface Document {
  readonly object: KubeObject;
}

type Recorder = (cluster: string) => void;

const CACHED_DOCUMENTS = 1024;
const CACHED_FILES = 64;

export function readUnit(output: Output, cluster: string, unit: string): UnitText {
  if (!output.units(cluster).has(unit)) return { manifests: '', sealed: [] };
  return { manifests: output.manifests(cluster, unit), sealed: [...output.sealed(cluster, unit).values()] };
}

/** Compares one workload on one cluster after another, doing the work for each distinct pair of documents once. */
export class UnitComparer {
  private readonly compared = new RecentCache<Document | undefined, Map<Document | undefined, Recorder[]>>(
    CACHED_DOCUMENTS,
  );
  private recent: { readonly before: string; readonly after: string; readonly recorders: readonly Recorder[] }[] = [];

  constructor(
    private readonly workload: string,
    private readonly findings: Findings,
    private readonly known: KnownKinds,
    private readonly reader: Output,
  ) {}

  compare(cluster: string, before: UnitText, after: UnitText): void {
    const sealed = before.sealed.length + after.sealed.length > 0;
    const recorders = sealed ? this.recordersFor(before, after) : this.recall(before, after);
    for (const record of recorders) record(cluster);
  }

  /** A short list, because comparing a file with a few others is cheaper than hashing it. */
  private recall(before: UnitText, after: UnitText): readonly Recorder[] {
    const known = this.recent.find((each) => each.before === before.manifests && each.after === after.manifests);
    if (known) return known.recorders;
    const recorders = this.recordersFor(before, after);
    this.recent = [{ before: before.manifests, after: after.manifests, recorders }, ...this.recent].slice(
      0,
      CACHED_FILES,
    );
    return recorders;
  }

  private recordersFor(before: UnitText, after: UnitText): Recorder[] {
    const [old, now] = withoutShared(splitDocuments(before.manifests), splitDocuments(after.manifests));
    for (const [index, text] of old.entries()) {
      const partner = now[index];
      if (partner !== undefined) [old[index], now[index]] = withoutOwnValues(text, partner);
    }
    const [oldSealed, newSealed] = withoutShared(before.sealed, after.sealed);
    const pairs = pairObjects(
      [...old.flatMap((text) => this.reader.parse(text) ?? []), ...sealedDocuments(oldSealed, this.reader)],
      [...now.flatMap((text) => this.reader.parse(text) ?? []), ...sealedDocuments(newSealed, this.reader)],
    );
    return pairs.flatMap(([was, is]) => {
      const partners = getOrCreate(this.compared, was, () => new Map<Document | undefined, Recorder[]>());
      return getOrCreate(partners, is, () =>
        compareObjects(this.workload, was?.object, is?.object, this.known).map((each) => this.findings.recorder(each)),
      );
    });
  }
}

/** Comparing in place first spares hashing the texts that did not move. */
function withoutShared(before: readonly string[], after: readonly string[]): [string[], string[]] {
  const old = new Set(before.filter((text, index) => text !== after[index]));
  const now = after.filter((text, index) => text !== before[index]).filter((text) => !old.delete(text));
  return [[...old], now];
}

/** `sops` is put on each, so that even a file that has lost its notes is treated as secret. */
function sealedDocuments(texts: readonly string[], reader: Output): Document[] {
  return texts
    .flatMap((text) => reader.parseSealed(text).objects)
    .map(({ object }) => ({ object: { sops: {}, ...object } }));
}

/** Such as `35 objects: Deployment ×12, Service ×12 and ServiceAccount ×11`. */
export function summariseUnit({ manifests, sealed }: UnitText, reader: Output): string {
  const kinds = [
    ...[...manifests.matchAll(/\nkind: "?([A-Za-z0-9]+)/g)].map((match) => match[1] ?? ''),
    ...sealedDocuments(sealed, reader).map(({ object }) => object.kind),
  ];
  if (kinds.length === 0) return 'no objects';
  const parts = [...groupBy(kinds.sort(), (kind) => kind)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, { length }]) => (length === 1 ? kind : `${kind} ×${length}`));
  return `${count(kinds.length, 'object')}: ${listSome(parts, 5, 'more kinds')}`;
}
