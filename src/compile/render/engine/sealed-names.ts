import { posix } from 'node:path';
import { sortBy } from '../../../core/collections.js';
import { shortHash } from '../../../core/hash.js';
import type { SealedFile } from '../../../core/model/fleet.js';

const NO_FILES: ReadonlyMap<string, SealedFile> = new Map();

/**
 * Output names that are unique even ignoring case, end in `.yaml`, and are not reserved by us, Kustomize or Windows.
 */
export function nameSealedFiles(files: readonly SealedFile[]): ReadonlyMap<string, SealedFile> {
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
