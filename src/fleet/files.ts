import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate } from '../core/collections.js';
import type { Details, Diagnostics } from '../core/diagnostics.js';
import { type Document, readDocuments } from '../core/kube/yaml/read.js';
import { limits } from '../core/limits.js';
import { fileOrigin } from '../core/origin.js';
import { count } from '../core/words.js';
import { isInside } from '../system/store/paths.js';

export const FILE_TOO_LARGE = [
  `this file is larger than ${limits.fileSize / 2 ** 20} MB`,
  'Split it into several.',
] as const;
/** A file of 0 bytes may be a failed save. */
export const FILE_EMPTY = [
  'this file is empty',
  'Restore it, or remove it. To keep a placeholder, write a comment in it.',
] as const;
const SKIPPED_NAME = /^\.|[\n\r\u2028\u2029]/;
const DOCUMENT_FILE = /\.(ya?ml|json)$/i;
const MISNAMED_FILE = /\.((ya?ml|json)\.txt|yam|ymal|yalm|yamll?)$/i;

/**
 * The files below a folder, sorted, as paths from the fleet's root. Names that start with a dot, or hold a line
 * break, are skipped. A link is followed only while it stays in the fleet.
 */
export function listFiles(root: string, folder: string, diagnostics: Diagnostics): string[] {
  // A folder is read once however many links lead to it, as a few links can lead to billions of paths.
  const listings = new Map<string, string[]>();
  const faulty = new Set<string>();
  let linksLeft: number = limits.linkedFiles;

  const walk = (path: string, trail: readonly string[]): string[] => {
    const files: string[][] = [];
    const folders = [''];
    for (const prefix of folders) {
      const place = join(root, path, prefix);
      if (!statSync(place, { throwIfNoEntry: false })) continue;
      for (const entry of readdirSync(place, { withFileTypes: true })) {
        if (SKIPPED_NAME.test(entry.name)) continue;
        const name = prefix + entry.name;
        if (entry.isDirectory()) folders.push(`${name}/`);
        else if (entry.isFile()) files.push([name]);
        else if (entry.isSymbolicLink()) files.push(follow(`${path}/${name}`, trail).map((below) => name + below));
      }
    }
    return files.flat();
  };
  /** The suffixes that turn the link's path into file paths: `''` for a file, `/name` for each file in a folder. */
  const follow = (link: string, trail: readonly string[]): string[] => {
    const refuse = (cause: string, details?: Details): string[] => {
      diagnostics.error(
        fileOrigin(link),
        `this link ${cause}`,
        'Replace it with the files themselves, or remove it.',
        details,
      );
      return [];
    };
    if (!existsSync(join(root, link))) return refuse('leads nowhere');
    const target = realpathSync(join(root, link));
    if (!isInside(root, target)) return refuse("leaves the fleet's repository");
    const stats = statSync(target);
    if (!stats.isDirectory()) return stats.isFile() ? [''] : [];
    const here = [...trail, realpathSync(join(root, link, '..'))];
    if (here.some((each) => isInside(target, each))) return refuse('leads back to a folder that holds it');
    // These two follow from an error at another link, but whatever holds this one lacks files as well.
    if (faulty.has(target)) return refuse('leads to a folder with a faulty link', { absentFrom: 'workloads' });
    const reported = diagnostics.reports;
    const files = getOrCreate(listings, target, () => walk(link, here));
    if (diagnostics.reports > reported) faulty.add(target);
    if (linksLeft < 0) return refuse('comes after the limit of linked files', { absentFrom: 'workloads' });
    linksLeft -= files.length;
    if (linksLeft < 0) return refuse(`brings ${folder} past the limit of ${count(limits.linkedFiles, 'linked file')}`);
    return files.map((file) => `/${file}`);
  };
  return walk(folder, [])
    .map((file) => `${folder}/${file}`)
    .sort();
}

/** Keeps the YAML and JSON files, and warns of those with a misspelt extension. */
export function documentFiles(files: readonly string[], diagnostics: Diagnostics): string[] {
  return files.filter((file) => {
    if (DOCUMENT_FILE.test(file)) return true;
    if (MISNAMED_FILE.test(file)) {
      diagnostics.warning(fileOrigin(file), 'this file is not read', 'End its name in .yaml, .yml or .json.');
    }
    return false;
  });
}

/** A source file's bytes, unless it is past the size limit. */
export function readSource(root: string, file: string, diagnostics: Diagnostics): Buffer | undefined {
  const path = join(root, file);
  if (statSync(path).size <= limits.fileSize) return readFileSync(path);
  diagnostics.error(fileOrigin(file), ...FILE_TOO_LARGE);
  return undefined;
}

export function readSourceDocuments(root: string, file: string, diagnostics: Diagnostics): Document[] {
  const bytes = readSource(root, file, diagnostics);
  if (bytes?.length === 0) diagnostics.warning(fileOrigin(file), ...FILE_EMPTY);
  return readDocuments(bytes ?? '', file, diagnostics);
}

/** Stops reading once it is past the size limit, which the caller must then report. */
export async function readLimited(stream: AsyncIterable<Uint8Array>, most: number = limits.fileSize): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > most) break;
  }
  return Buffer.concat(chunks);
}
