import { posix } from 'node:path';
import { sortBy, unique } from '../../../core/collections.js';
import { shortHash } from '../../../core/hash.js';
import type { JsonObject } from '../../../core/json.js';
import { type KubeObject, keyOf } from '../../../core/kube/object.js';
import type { SealedFile } from '../../../core/model/fleet.js';
import { KUSTOMIZATION, MANIFESTS } from '../../../output/layout.js';
import { unitKustomization } from '../../../output/unit-kustomization.js';

const NO_FILES: ReadonlyMap<string, SealedFile> = new Map();

/** A unit's files beside its manifests, by path: the SOPS files, and the kustomizations that they or `postBuild` need. */
export function layOutSealed(
  files: readonly SealedFile[],
  plain: readonly { readonly object: KubeObject }[],
  postBuild: JsonObject | undefined,
): ReadonlyMap<string, SealedFile> {
  if (!postBuild && !files.some(({ written }) => written)) return nameSealedFiles(files);
  const kustomization = (text: string): SealedFile => ({ file: KUSTOMIZATION, text, objects: [] });
  const namesOf = ({ objects, written = [] }: Pick<SealedFile, 'written'> & { objects: typeof plain }): string[] =>
    [...written, ...objects.map(({ object }) => object)].map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  const names = [{ objects: plain }, ...files].flatMap((each) => unique(namesOf(each)));
  // Kustomize could not tell these from their namesakes before it has patched them, so each gets a folder.
  const apart = files.filter(
    (file) => file.written && namesOf(file).some((name) => names.indexOf(name) !== names.lastIndexOf(name)),
  );
  const beside = nameSealedFiles(files.filter((file) => !apart.includes(file)));
  const all = new Map(beside);
  for (const file of apart) {
    const folder = shortHash(file.objects.map(({ object }) => keyOf(object)).join());
    const [name = ''] = nameSealedFiles([file]).keys();
    all
      .set(`${folder}/${name}`, file)
      .set(`${folder}/${KUSTOMIZATION}`, kustomization(unitKustomization([name], [file])));
  }
  const text = unitKustomization([MANIFESTS, ...[...all.keys()].sort()], [...beside.values()], postBuild);
  return new Map(sortBy(all.set(KUSTOMIZATION, kustomization(text)), ([name]) => name));
}

/**
 * Output names that are unique even ignoring case, end in `.yaml`, and are not reserved by us, Kustomize or Windows.
 */
function nameSealedFiles(files: readonly SealedFile[]): ReadonlyMap<string, SealedFile> {
  if (files.length === 0) return NO_FILES;
  const stemOf = ({ file }: SealedFile): string =>
    posix
      .parse(file)
      .name.toLowerCase()
      .replace(/^\.|[^a-z0-9._-]/g, '-');
  const named = files.map((file) => {
    const stem = stemOf(file);
    const isTaken =
      /^(manifests|kustomization|con|prn|aux|nul|com\d|lpt\d)(\.|$)/.test(stem) ||
      files.some((other) => other !== file && stemOf(other) === stem);
    return [isTaken ? `${shortHash(file.file).slice(0, 6)}-${stem}.yaml` : `${stem}.yaml`, file] as const;
  });
  return new Map(sortBy(named, ([name]) => name));
}
