import { posix } from 'node:path';
import { getOrCreate, unique } from '../../../core/collections.js';
import { Diagnostics, failure } from '../../../core/diagnostics.js';
import { canonicalJson, compact, isObject, type Json, type JsonObject, objectAt } from '../../../core/json.js';
import type { Origin } from '../../../core/origin.js';
import { readLeniently } from '../../../fleet/sources/lenient.js';
import { OutputReader } from '../../../fleet/sources/output.js';
import { publicAddress } from '../../../fleet/sources/remotes.js';
import type { Checkout } from '../checkout.js';
import type { Clusters } from './clusters.js';

/** What every step of reading an Argo CD repository needs. */
export class Context {
  private readonly results = new Map<string, Promise<unknown>>();
  /** The folders, such as `clusters/`, in which each subfolder is for one cluster's own Argo CD. */
  readonly hostFolders = new Set<string>();
  readonly reader = new OutputReader();
  /** Every folder that holds a file, from the top. */
  readonly folders: readonly string[];

  constructor(
    readonly checkout: Checkout,
    readonly clusters: Clusters,
  ) {
    const above = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    this.folders = unique(checkout.paths.flatMap(above)).sort();
  }

  /** Runs a task once for each distinct input. */
  once<T>(inputs: Json, task: () => Promise<T>): Promise<T> {
    return getOrCreate(this.results, canonicalJson(inputs), task) as Promise<T>;
  }

  /** Throws unless the checkout is this repository, at this revision. */
  async expectHere(url: string, revision: string, path: string, origin: Origin): Promise<void> {
    if (!this.checkout.isSource(url, path)) {
      const what = `it reads ${path} in ${publicAddress(url)}, which is not in this checkout`;
      throw failure(what, 'Correct the path, or copy the files into this repository, or leave it to Argo CD.', origin);
    }
    if (await this.once(['revision', revision], () => this.isCheckedOut(revision))) return;
    const what = `it reads the revision ${revision}, and another is checked out`;
    throw failure(what, `Point it to this revision, or import a checkout of ${revision}.`, origin);
  }

  private async isCheckedOut(revision: string): Promise<boolean> {
    if (revision === '' || revision === 'HEAD') return true;
    return (await this.checkout.hasFilesOf(revision)) ?? ['main', 'master'].includes(revision);
  }
}

/** The first document of a text, read as Argo CD reads it. */
export function parseYaml(text: string | Buffer, what: string, origin: Origin): Json {
  const problems = new Diagnostics();
  const [document] = readLeniently(text, what, problems);
  const [error] = problems.list();
  if (error) throw failure(`${what} is not valid YAML at line ${error.line}: ${error.message}`, error.remedy, origin);
  return document?.value ?? null;
}

/** Maps merge, null deletes, and anything else replaces. */
export function mergePatch(base: JsonObject, patch: JsonObject): JsonObject {
  const changes = Object.entries(patch).map(([key, value]) => [
    key,
    isObject(value) ? mergePatch(objectAt(base, key) ?? {}, value) : (value ?? undefined),
  ]);
  return compact({ ...base, ...(Object.fromEntries(changes) as JsonObject) });
}

/** A path from the top of the checkout, which is `.`. */
export function pathFrom(folder: string, path: string): string {
  return posix.join(path.startsWith('/') ? '.' : folder, path).replace(/\/+$/, '') || '.';
}
