import { posix } from 'node:path';
import { getOrCreate, groupBy } from '../../core/collections.js';
import { type Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import { withFingerprint } from '../../core/fingerprint.js';
import { sha256 } from '../../core/hash.js';
import { canonicalJson, equal, type Json, stringAt } from '../../core/json.js';
import { describeObject } from '../../core/kube/object.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Content, SealedFile, SourceObject } from '../../core/model/fleet.js';
import { fileOrigin } from '../../core/origin.js';
import { Cache } from '../../system/cache.js';
import { manifestsIn, readManifests } from '../workloads/manifests.js';
import type { FileContents } from './folder.js';
import { readLeniently } from './lenient.js';

/** One document that a program printed, parsed. */
export interface Printed {
  /** Of its text. */
  readonly hash: string;
  /** The file that Helm names above it, from the top of the chart. */
  readonly source: string | undefined;
  readonly values: readonly Json[];
  readonly mistakes: readonly Diagnostic[];
}

interface Reading {
  readonly objects: readonly SourceObject[];
  readonly problems: Diagnostics;
}

export function isSameOutput(a: readonly Printed[], b: readonly Printed[]): boolean {
  return a.length === b.length && a.every(({ hash }, index) => hash === b[index]?.hash);
}

/** Reads what programs print. Most documents are the same for all values, so each is parsed and cached once. */
export class OutputReader {
  private readonly documents = new Map<string, Printed>();
  private readonly cached = new Set<Printed>();
  private readonly outputs = new Map<string, Promise<readonly Printed[] | null>>();
  private readonly readings = new Map<Printed, Map<string, Reading>>();

  constructor(private readonly cache = new Cache()) {}

  split(output: string): Printed[] {
    return output.split(/^---[ \t]*\r?$\n?/m).flatMap((text) => {
      // A copy, since a slice would keep the whole output in memory.
      const bytes = Buffer.from(text);
      const hash = sha256(bytes);
      return text === '' ? [] : getOrCreate(this.documents, hash, () => parse(bytes.toString(), hash));
    });
  }

  /** What `make` gave for these inputs, in this command or an earlier one. */
  remember<T extends readonly Printed[] | null>(inputs: Json, make: () => Promise<T>): Promise<T> {
    const key = sha256(canonicalJson(inputs));
    const output = getOrCreate(this.outputs, key, async () => {
      const hashes = this.cache.get<string[] | null>(key);
      const kept = hashes && hashes.map((hash) => this.fromCache(hash));
      if (kept === null || kept?.every((each) => each !== undefined)) return kept;
      const made = await make();
      for (const each of made ?? []) {
        if (!this.cached.has(each)) this.cache.set(each.hash, each);
        this.cached.add(each);
      }
      this.cache.set(key, made && made.map(({ hash }) => hash));
      return made;
    });
    return output as Promise<T>;
  }

  /** `fileOf` names the file that a document was made from. Line numbers in the output do not match that file. */
  read(output: readonly Printed[], fileOf: (document: Printed) => string, problems: Diagnostics): SourceObject[] {
    return output.flatMap((document) => {
      const file = fileOf(document);
      const byFile = getOrCreate(this.readings, document, () => new Map<string, Reading>());
      const reading = getOrCreate(byFile, file, () => readDocument(document, file));
      problems.include(reading.problems);
      return reading.objects;
    });
  }

  private fromCache(hash: string): Printed | undefined {
    const known = this.documents.get(hash);
    const document = known ?? this.cache.get<Printed>(hash);
    if (document && !known) {
      this.documents.set(hash, document);
      this.cached.add(document);
    }
    return document;
  }
}

function parse(text: string, hash: string): Printed {
  const mistakes = new Diagnostics();
  const values = readLeniently(text, '', mistakes).map(({ value }) => value);
  return { hash, source: /^# Source: [^/\n]+\/(.+)/.exec(text)?.[1], values, mistakes: mistakes.list() };
}

function readDocument({ hash, values, mistakes }: Printed, file: string): Reading {
  const [origin, problems] = [fileOrigin(file), new Diagnostics()];
  for (const { message, remedy, line } of mistakes)
    problems.error(origin, `${message}, at line ${line} of a document that is made from this file`, remedy);
  const objects = values.flatMap((value) => manifestsIn({ value, origin }, false, problems));
  for (const [index, { object }] of objects.entries()) withFingerprint(object, `${hash} ${index}`);
  return { objects, problems };
}

/**
 * Programs reorder what they print, which breaks a SOPS file's checksum. So an encrypted object that came through
 * with the same values is replaced by the file that it came from, among `inputs`. Kustomize may change its
 * metadata, and may use the file several times.
 */
export function contentOf(
  objects: readonly SourceObject[],
  inputs: () => FileContents,
  program: string,
  problems: Diagnostics,
): Content {
  const byMac = groupBy(objects, ({ object }) => stringAt(object, 'sops', 'mac'));
  const sealed = [...byMac].flatMap(([mac, made]): SealedFile[] => {
    if (mac === undefined) return [];
    const [file, bytes] = [...inputs()].find(([, bytes]) => bytes.includes(mac)) ?? [];
    // An object that got its ciphertext from patches has no file to keep.
    if (program === 'Kustomize' && bytes && !/^(sops|\{?\s*"sops"):/m.test(bytes.toString()))
      return made.map((source) => ({
        file: `${posix.dirname(file ?? '')}/${source.object.metadata.name}.sops.yaml`,
        text: toYaml(source.object),
        objects: [source],
      }));
    const [original] = file && bytes ? readManifests(bytes, file, problems).sealed : [];
    const isKept = ({ object }: SourceObject): boolean => made.some((each) => equal(each.object, object));
    if (original?.objects.length === made.length && original.objects.every(isKept)) return [original];
    const copies = original && program === 'Kustomize' ? copiesOf(original, made) : undefined;
    if (copies) return copies;
    const changed = original?.objects.find((each) => !isKept(each)) ?? made[0];
    problems.error(
      changed?.origin,
      `${program} changes ${changed && describeObject(changed.object)}, but a SOPS file must pass through as it is`,
      `Make that change with \`sops edit\`, or keep the file from ${program} and list it under the Workload's files.`,
    );
    return [];
  });
  return { objects: byMac.get(undefined) ?? [], sealed, traits: [] };
}

/** The file once for each time that it is in `made`; nothing if more than its metadata was changed. */
function copiesOf(file: SealedFile, made: readonly SourceObject[]): SealedFile[] | undefined {
  const bodyOf = ({ object }: SourceObject): string => canonicalJson({ ...object, metadata: {} });
  const left = groupBy(made, bodyOf);
  const written = file.objects.map(({ object }) => object);
  const copies = Array.from({ length: Math.ceil(made.length / Math.max(written.length, 1)) }, () =>
    file.objects.flatMap((source) => {
      const { object } = left.get(bodyOf(source))?.shift() ?? {};
      return object ? { ...source, object } : [];
    }),
  );
  const isWhole = copies.every(({ length }) => length > 0 && length === written.length);
  return isWhole ? copies.map((objects) => ({ ...file, objects, written })) : undefined;
}
