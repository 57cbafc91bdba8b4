import { posix } from 'node:path';
import { getOrCreate, mapValues, RecentCache, unique } from '../core/collections.js';
import { Diagnostics, failure } from '../core/diagnostics.js';
import { numberAt, stringAt } from '../core/json.js';
import { DIGEST_ANNOTATION } from '../core/kube/marks.js';
import { isKubeObject, type KubeObject, type KubeType, keyOf } from '../core/kube/object.js';
import { readDocuments } from '../core/kube/yaml/read.js';
import { conflictLine, readOwn } from '../core/kube/yaml/read-own.js';
import { fits } from '../core/model/check.js';
import type { SealedFile } from '../core/model/fleet.js';
import { isName } from '../core/model/names.js';
import type { Tree } from '../core/model/tree.js';
import { fileOrigin, type Origin } from '../core/origin.js';
import { shape } from '../core/shape.js';
import { type Documents, GENERATED } from './files.js';
import { INDEX_FILE, isToolUnit, isWorkloadUnit, KUSTOMIZATION, MANIFESTS, STATE_FOLDER, topOf } from './layout.js';
import { type ManifestsFile, ManifestsReader } from './manifests-reader.js';
import { revisionOf } from './revision.js';
import { type StateFile, type StateKind, statePath, stateText } from './state/state.js';
import { asPatched, isKustomization } from './unit-kustomization.js';

/** The newest. An output that tracks no release is still written in format 1, which older collectors can read. */
const FORMAT = 2;
const names = shape.strings('');
const indexShape = shape.stored(
  { format: shape.integer('', { minimum: 1 }), clusters: names, policies: names, rollouts: names },
  ['format', 'clusters', 'policies'],
);

/** An object as an earlier build wrote it. */
export interface StoredObject {
  /** With our label and our digest annotation. */
  readonly object: KubeObject;
  readonly key: string;
  /** Empty for an object in a SOPS file. */
  readonly digest: string;
  readonly text: string;
}

/** A unit's files. */
export interface UnitFiles {
  readonly manifests: ManifestsFile;
  readonly sealed: readonly SealedFile[];
}

/** By cluster, then by unit, the paths of the files. */
type FilesByUnit = ReadonlyMap<string, ReadonlyMap<string, readonly string[]>>;

/** A manifests file as Fanfold wrote it. */
export interface IntactFile extends ManifestsFile {
  /** Parsed on the first call. */
  objects(): readonly StoredObject[];
}

const HEAD = /^apiVersion: .*\nkind: .*\nmetadata:\n {2}name: .*\n(?: {2}namespace: .*\n)?(?= {2}annotations:)/;

const NO_FILE: ManifestsFile = { hash: () => '', documents: () => [], digests: () => [] };

/** The one reader of an output, whether that is on disk, in a commit or only planned. */
export class Output {
  private readonly stored = new RecentCache<string, StoredObject | null>();
  private readonly seals = new RecentCache<string, SealedFile>(256);
  private readonly intact = new RecentCache<ManifestsFile, IntactFile>(256);
  private readonly revisions = new Map<string, string>();
  private readonly plainRevisions = new WeakMap<ManifestsFile, string>();
  /** By path. Several stages of one plan ask for the same state. */
  private readonly states = new Map<string, unknown>();
  private readonly reader: ManifestsReader;
  private layout?: FilesByUnit;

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
    /** The index could not be read, so it is not known what Fanfold owns. That has been reported. */
    readonly isDamaged = false,
  ) {
    this.reader = new ManifestsReader(tree);
  }

  /** A tree with no file of ours is an empty output. One whose index is lost or damaged is an error. */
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
    if (!fits(indexShape, index) || ![index.clusters, index.policies, index.rollouts ?? []].flat().every(isName)) {
      damaged.reportDamage(INDEX_FILE, 'cannot be read', diagnostics);
      return damaged;
    }
    const sorted = (names: readonly string[] = []): string[] => unique(names).sort();
    return new Output(tree, folder, sorted(index.clusters), sorted(index.policies), sorted(index.rollouts));
  }

  /** A cluster's sync units, each with the paths of its files. */
  units(cluster: string): ReadonlyMap<string, readonly string[]> {
    this.layout ??= layoutOf(this.tree, this.clusters);
    return this.layout.get(cluster) ?? new Map();
  }

  workloadsOn(cluster: string): string[] {
    return [...this.units(cluster).keys()].filter(isWorkloadUnit);
  }

  /** Each workload on each cluster. */
  places(): { cluster: string; workload: string }[] {
    return this.clusters.flatMap((cluster) => this.workloadsOn(cluster).map((workload) => ({ cluster, workload })));
  }

  /** The text of a unit's `manifests.yaml`, or '' when it has none. */
  manifests(cluster: string, unit: string): string {
    return this.tree.read(`${cluster}/${unit}/${MANIFESTS}`) ?? '';
  }

  /** The same file, for every use that does not need it as one text. It is empty when there is none. */
  manifestsFile(cluster: string, unit: string): ManifestsFile {
    return this.reader.get(`${cluster}/${unit}/${MANIFESTS}`) ?? NO_FILE;
  }

  /** A quick test that a manifests file is exactly these documents. One that is need never be read. */
  holds(path: string, documents: Documents): boolean {
    return this.reader.holds(path, documents);
  }

  documents(cluster: string, unit: string): readonly string[] {
    return this.manifestsFile(cluster, unit).documents();
  }

  /** They are empty when the cluster has no such unit. */
  files(cluster: string, unit: string): UnitFiles {
    const manifests = this.units(cluster).has(unit) ? this.manifestsFile(cluster, unit) : NO_FILE;
    return { manifests, sealed: [...this.sealedFiles(cluster, unit).values()] };
  }

  /** The kind of each document in a unit's `manifests.yaml`, found without parsing them. */
  kinds(cluster: string, unit: string): string[] {
    return this.documents(cluster, unit).flatMap((text) => /^kind: "?([A-Za-z0-9]+)/m.exec(text)?.[1] ?? []);
  }

  /** Its objects. One that cannot be read is left out, and is an error if `diagnostics` is given. */
  objects(cluster: string, unit: string, diagnostics?: Diagnostics): StoredObject[] {
    const objects = this.documents(cluster, unit).map((text) => this.parse(text));
    if (objects.includes(undefined)) {
      const message = 'this published file holds a document that cannot be read';
      const origin = this.originOf(`${cluster}/${unit}/${MANIFESTS}`);
      diagnostics?.error(origin, message, 'Build and publish again, which restores it.');
    }
    return objects.filter((each) => each !== undefined);
  }

  /** The same, with the objects of the unit's SOPS files. Of those, only the type and the metadata can be read. */
  allObjects(cluster: string, unit: string, diagnostics: Diagnostics): StoredObject[] {
    const sealed = [...this.sealedFiles(cluster, unit).values()].flatMap(({ objects }) => objects);
    const outlines = sealed.map(({ object: { apiVersion, kind, metadata } }) => ({ apiVersion, kind, metadata }));
    return [
      ...this.objects(cluster, unit, diagnostics),
      ...outlines.map((object) => ({ object, key: keyOf(object), digest: '', text: '' })),
    ];
  }

  /** A unit's `manifests.yaml`, or nothing if it was edited. Equal files give the same result. */
  intactFile(cluster: string, unit: string): IntactFile | undefined {
    const file = this.manifestsFile(cluster, unit);
    if (file.hash() === undefined) return undefined;
    const parse = (document: string): StoredObject =>
      this.parse(document) ?? this.unreadable(`${cluster}/${unit}/${MANIFESTS}`);
    let objects: readonly StoredObject[] | undefined;
    return getOrCreate(this.intact, file, () => ({
      ...file,
      objects: () => (objects ??= file.documents().map(parse)),
    }));
  }

  unreadable(path: string): never {
    throw failure(`${this.folder}/${path} holds a document that cannot be read`, 'Restore the file from git.');
  }

  /** Equal documents give the same object, as long as they recur. */
  parse(document: string): StoredObject | undefined {
    const known = this.stored.get(document);
    if (known !== undefined) return known ?? undefined;
    // A copy, because a slice would keep its whole file in memory.
    const text = structuredClone(document);
    const object = readOwn(text);
    const digest = stringAt(object, 'metadata', 'annotations', DIGEST_ANNOTATION) ?? '';
    const stored = isKubeObject(object) ? { object, key: keyOf(object), digest, text } : undefined;
    this.stored.set(text, stored ?? null);
    return stored;
  }

  /** Which object a document is. Our writer puts that first, so the rest mostly need not be parsed. */
  identify(document: string): { readonly key: string; readonly object: KubeType } | undefined {
    return this.parse(HEAD.exec(document)?.[0] ?? document);
  }

  /** A unit's SOPS files and its own kustomizations, as file name to text. */
  sealed(cluster: string, unit: string): Map<string, string> {
    const prefix = `${cluster}/${unit}/`;
    const paths = (this.units(cluster).get(unit) ?? []).filter(
      (path) => path !== prefix + MANIFESTS && !(isToolUnit(unit) && path === prefix + KUSTOMIZATION),
    );
    return new Map(paths.map((path) => [path.slice(prefix.length), this.tree.read(path) ?? '']));
  }

  /** The same, with their objects as the cluster gets them. Equal files give the same result, with the first's path. */
  sealedFiles(cluster: string, unit: string): Map<string, SealedFile> {
    return mapValues(this.sealed(cluster, unit), (text, name) => {
      const path = `${cluster}/${unit}/${name}`;
      const kustomization = this.kustomizationBeside(path);
      return getOrCreate(this.seals, `${kustomization}\0${text}`, () => {
        const file = `${this.folder}/${path}`;
        const objects = readDocuments(isKustomization(name) ? '' : text, file, new Diagnostics()).flatMap(
          ({ value, origin }) =>
            isKubeObject(value) ? { object: asPatched(value, kustomization), origin, ownDocument: false } : [],
        );
        return { file, text, objects };
      });
    });
  }

  /** For a file of a unit. */
  kustomizationBeside(path: string): string | undefined {
    const [cluster = '', unit = ''] = path.split('/');
    const beside = `${posix.dirname(path)}/${KUSTOMIZATION}`;
    return this.units(cluster).get(unit)?.includes(beside) ? this.tree.read(beside) : undefined;
  }

  /** The revision of a unit's files, or '' when the cluster has no such unit. */
  revision(cluster: string, unit: string): string {
    if (!this.units(cluster).has(unit)) return '';
    return getOrCreate(this.revisions, `${cluster}/${unit}`, () => {
      const [file, sealed] = [this.manifestsFile(cluster, unit), this.sealed(cluster, unit)];
      const find = (): string => revisionOf(file.digests(), sealed.values());
      return sealed.size === 0 ? getOrCreate(this.plainRevisions, file, find) : find();
    });
  }

  /** The names, without `.yaml`, of the state files of one kind. */
  stateNames({ folder }: { readonly folder: string }): string[] {
    const prefix = `${STATE_FOLDER}/${folder}/`;
    return (this.tree.pathsIn?.(STATE_FOLDER) ?? this.tree.paths)
      .filter((path) => path.startsWith(prefix) && path.endsWith('.yaml'))
      .map((path) => path.slice(prefix.length, -'.yaml'.length));
  }

  /** Those files, by name. One that is damaged, or `expected` and missing, is reported and left out. */
  state<T>(kind: StateKind<T>, diagnostics: Diagnostics, expected?: readonly string[]): Map<string, T> {
    const files = new Map<string, T>();
    for (const name of expected ? unique([...expected, ...this.stateNames(kind)]).sort() : this.stateNames(kind)) {
      const path = statePath(kind, name);
      const value = getOrCreate(this.states, path, () => {
        const read = readOwn(this.tree.read(path) ?? '');
        const isSound = stringAt(read, 'kind') === kind.kind && fits(kind.shape, read) && kind.isConsistent(read, name);
        return isSound ? read : undefined;
      });
      if (value !== undefined) files.set(name, value as T);
      else this.reportDamage(path, this.tree.read(path) === undefined ? 'is missing' : 'cannot be read', diagnostics);
    }
    return files;
  }

  reportDamage(path: string, cause: string, diagnostics: Diagnostics): void {
    const conflict = conflictLine(this.tree.read(path) ?? '');
    const file = `${this.folder}/${path}`;
    diagnostics.error(
      fileOrigin(file, conflict),
      `this part of the output's state ${conflict === undefined ? cause : 'holds a merge conflict'}`,
      `Take the output from the branch that the clusters sync (git restore --source <branch> --staged --worktree ${this.folder}), then build again.`,
    );
  }

  originOf(path: string): Origin {
    return fileOrigin(`${this.folder}/${path}`);
  }
}

/** The index, which lists what Fanfold owns in the output. */
export function indexFile(
  clusters: readonly string[],
  policies: readonly string[],
  rollouts: readonly string[],
  tracksReleases: boolean,
): StateFile {
  const fields = { format: tracksReleases ? FORMAT : 1, clusters, policies, ...(rollouts.length > 0 && { rollouts }) };
  return [INDEX_FILE, stateText('Output', fields)];
}

function layoutOf(tree: Tree, clusters: readonly string[]): FilesByUnit {
  const layout = new Map(clusters.map((cluster) => [cluster, new Map<string, string[]>()]));
  for (const path of tree.paths) {
    const cluster = topOf(path);
    const end = path.indexOf('/', cluster.length + 1);
    const units = end < 0 ? undefined : layout.get(cluster);
    if (units) getOrCreate(units, path.slice(cluster.length + 1, end), () => []).push(path);
  }
  return layout;
}

function holdsOurFiles(tree: Tree): boolean {
  return tree.paths.some(
    (path) =>
      path.startsWith(`${STATE_FOLDER}/`) ||
      ((path.endsWith(`/${KUSTOMIZATION}`) || path.endsWith(`/${MANIFESTS}`)) &&
        tree.read(path)?.startsWith(GENERATED)),
  );
}
