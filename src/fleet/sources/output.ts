import { posix } from 'node:path';
import { getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson, equal, stringAt } from '../../core/json.js';
import { describeObject } from '../../core/kube/object.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Content, SealedFile, SourceObject } from '../../core/model/fleet.js';
import { fileOrigin } from '../../core/origin.js';
import { manifestsIn, readManifests } from '../workloads/manifests.js';
import type { FileContents } from './folder.js';
import { readLeniently } from './lenient.js';

interface Reading {
  readonly objects: readonly SourceObject[];
  readonly problems: Diagnostics;
}

/** Reads what programs print. Most documents are the same for all values, so they are read once and shared. */
export class OutputReader {
  private readonly readings = new Map<string, Reading>();

  /** `fileOf` names the file that a document was made from. Line numbers in the output do not match that file. */
  read(output: string, fileOf: (document: string) => string, problems: Diagnostics): SourceObject[] {
    return output.split(/^---[ \t]*\r?$\n?/m).flatMap((text) => {
      const file = fileOf(text);
      const reading = getOrCreate(this.readings, `${file}\n${text}`, () => readDocument(text, file));
      problems.include(reading.problems);
      return reading.objects;
    });
  }
}

function readDocument(text: string, file: string): Reading {
  const [syntax, problems] = [new Diagnostics(), new Diagnostics()];
  const origin = fileOrigin(file);
  const documents = readLeniently(text, file, syntax);
  for (const { message, remedy, line } of syntax.list())
    problems.error(origin, `${message}, at line ${line} of a document that is made from this file`, remedy);
  return { objects: documents.flatMap(({ value }) => manifestsIn({ value, origin }, false, problems)), problems };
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
