import { revisionOf } from '../compile/render/manifest.js';
import { getOrCreate, RecentCache, unique } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { getIn, isList, isObject, type Json, type JsonObject, numberAt, stringAt } from '../core/json.js';
import { DIGEST_ANNOTATION } from '../core/kube/marks.js';
import { isKubeObject, type KubeObject, keyOf } from '../core/kube/object.js';
import { readOwn, splitDocuments } from '../core/kube/yaml/read-own.js';
import { toYaml } from '../core/kube/yaml/write.js';
import { API_VERSION } from '../core/model/kinds/kind.js';
import { isName } from '../core/model/names.js';
import type { Tree } from '../core/model/tree.js';
import { fileOrigin, type Origin } from '../core/origin.js';
import { INDEX_FILE, KUSTOMIZATION, MANIFESTS, STATE_FOLDER } from './layout.js';

const FORMAT = 1;

/** An object as an earlier build wrote it. */
export interface StoredObject {
  /** With our marks. */
  readonly object: KubeObject;
  readonly key: string;
  /** Empty for an object in a SOPS file. */
  readonly digest: string;
  readonly text: string;
}

/** By cluster, then by unit, the paths of the files. */
type Layout = ReadonlyMap<string, ReadonlyMap<string, readonly string[]>>;

/** An output tree, read as Fanfold laid it out. */
export class Output {
  private readonly stored = new RecentCache<string, StoredObject | null>();
  private layout?: Layout;

  private constructor(
    readonly tree: Tree,
    /** The tree's path from the fleet's root, for messages. */
    readonly folder: string,
    /** The clusters whose folders Fanfold owns. */
    readonly clusters: readonly string[],
    /** The policies that have a Binding. */
    readonly policies: readonly string[],
    /** The workloads that have the state of a rollout. */
    readonly rollouts: readonly string[] = [],
    /** The index is lost, which has been reported, so nothing is known of what Fanfold owns. */
    readonly isDamaged = false,
  ) {}

  /** A tree with nothing of ours in it is a fresh start. One whose index is lost or damaged is an error. */
  static read(tree: Tree, folder: string, diagnostics: Diagnostics): Output {
    const damaged = new Output(tree, folder, [], [], [], true);
    const text = tree.read(INDEX_FILE);
    if (text === undefined) {
      if (!holdsOurFiles(tree)) return new Output(tree, folder, [], []);
      damaged.reportDamage(INDEX_FILE, 'is missing', diagnostics);
      return damaged;
    }
    const index = readOwn(text);
    const format = numberAt(index, 'format');
    if (format !== undefined && format > FORMAT) {
      const message = `this output has format ${format}, and this release of Fanfold reads up to ${FORMAT}`;
      diagnostics.error(damaged.originOf(INDEX_FILE), message, 'Upgrade Fanfold.');
      return damaged;
    }
    const [clusters, policies] = [namesAt(index, 'clusters'), namesAt(index, 'policies')];
    const rollouts = getIn(index, ['rollouts']) === undefined ? [] : namesAt(index, 'rollouts');
    if (format !== FORMAT || !clusters || !policies || !rollouts) {
      damaged.reportDamage(INDEX_FILE, 'cannot be read', diagnostics);
      return damaged;
    }
    return new Output(tree, folder, clusters, policies, rollouts);
  }

  /** A cluster's sync units, each with the paths of its files. */
  units(cluster: string): ReadonlyMap<string, readonly string[]> {
    this.layout ??= layoutOf(this.tree, this.clusters);
    return this.layout.get(cluster) ?? new Map();
  }

  /** The objects in a unit's `manifests.yaml`, less any that cannot be read. */
  objects(cluster: string, unit: string): StoredObject[] {
    return this.documents(cluster, unit).flatMap((text) => this.parse(text) ?? []);
  }

  /** The same as text, which is far cheaper: compare these first, and `parse` only those that differ. */
  documents(cluster: string, unit: string): string[] {
    return splitDocuments(this.tree.read(`${cluster}/${unit}/${MANIFESTS}`) ?? '');
  }

  /** Equal documents give the same object, as long as they recur. */
  parse(text: string): StoredObject | undefined {
    const stored = getOrCreate(this.stored, text, () => {
      const object = readOwn(text);
      if (!isKubeObject(object)) return null;
      return {
        object,
        key: keyOf(object),
        digest: stringAt(object, 'metadata', 'annotations', DIGEST_ANNOTATION) ?? '',
        text,
      };
    });
    return stored ?? undefined;
  }

  /** A unit's SOPS files, as file name to text. */
  sealed(cluster: string, unit: string): Map<string, string> {
    const prefix = `${cluster}/${unit}/`;
    const paths = (this.units(cluster).get(unit) ?? []).filter((path) => path !== prefix + MANIFESTS);
    return new Map(paths.map((path) => [path.slice(prefix.length), this.tree.read(path) ?? '']));
  }

  /** The revision that a unit's files spell out, or nothing when the cluster has no such unit. */
  revision(cluster: string, unit: string): string | undefined {
    if (!this.units(cluster).has(unit)) return undefined;
    const digests = digestsIn(this.tree.read(`${cluster}/${unit}/${MANIFESTS}`) ?? '');
    return revisionOf(digests, this.sealed(cluster, unit).values());
  }

  /** The names, without `.yaml`, of the files in one folder of the state, such as `bindings`. */
  stateNames(topic: string): string[] {
    const prefix = `${STATE_FOLDER}/${topic}/`;
    return (this.tree.pathsIn?.(STATE_FOLDER) ?? this.tree.paths)
      .filter((path) => path.startsWith(prefix) && path.endsWith('.yaml'))
      .map((path) => path.slice(prefix.length, -'.yaml'.length));
  }

  /** A file of the state that `isValid` accepts. One that is there and fails it is an error, never a fresh start. */
  state<T extends JsonObject>(
    path: string,
    isValid: (value: JsonObject) => value is T,
    diagnostics: Diagnostics,
  ): T | undefined {
    const text = this.tree.read(path);
    if (text === undefined) return undefined;
    const value = readOwn(text);
    if (isObject(value) && isValid(value)) return value;
    this.reportDamage(path, 'cannot be read', diagnostics);
    return undefined;
  }

  reportDamage(path: string, cause: string, diagnostics: Diagnostics): void {
    const conflict = (this.tree.read(path) ?? '').split('\n').findIndex((line) => line.startsWith('<<<<<<<'));
    const file = `${this.folder}/${path}`;
    diagnostics.error(
      fileOrigin(file, Math.max(conflict, 0) + 1),
      `this part of the output's state ${conflict < 0 ? cause : 'holds a merge conflict'}`,
      `Take the output from the branch that the clusters sync (git restore --source <branch> --staged --worktree ${this.folder}), then build again.`,
    );
  }

  originOf(path: string): Origin {
    return fileOrigin(`${this.folder}/${path}`);
  }
}

export const GENERATED = '# Written by fanfold build. Do not edit.';

/** The text of a file in the state folder. */
export function stateText(value: JsonObject): string {
  return `${GENERATED}\n${toYaml(value)}`;
}

export function indexText(
  clusters: readonly string[],
  policies: readonly string[],
  rollouts: readonly string[] = [],
): string {
  const index = { apiVersion: API_VERSION, kind: 'Output', format: FORMAT, clusters, policies };
  return stateText(rollouts.length > 0 ? { ...index, rollouts } : index);
}

function layoutOf(tree: Tree, clusters: readonly string[]): Layout {
  const layout = new Map(clusters.map((cluster) => [cluster, new Map<string, string[]>()]));
  for (const path of tree.paths) {
    const [cluster = '', unit = '', file] = path.split('/');
    const units = layout.get(cluster);
    if (units && file !== undefined) getOrCreate(units, unit, () => []).push(path);
  }
  return layout;
}

function namesAt(index: Json | undefined, key: string): string[] | undefined {
  const names = getIn(index, [key]);
  const isNameList = isList(names) && names.every((name): name is string => typeof name === 'string' && isName(name));
  return isNameList ? unique(names).sort() : undefined;
}

function holdsOurFiles(tree: Tree): boolean {
  return tree.paths.some(
    (path) =>
      path.startsWith(`${STATE_FOLDER}/`) ||
      ((path.endsWith(`/${KUSTOMIZATION}`) || path.endsWith(`/${MANIFESTS}`)) &&
        tree.read(path)?.startsWith(GENERATED)),
  );
}

/** Our annotation is the only thing that we write at this depth with this key. */
const DIGEST_LINE = /^metadata:\r?\n(?: .*\r?\n|\r?\n)*? {4}fanfold\.dev\/digest: "?([0-9a-f]{12})/gm;

function digestsIn(text: string): string[] {
  return [...text.matchAll(DIGEST_LINE)].map((match) => match[1] ?? '');
}
