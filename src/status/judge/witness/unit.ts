import { shortHash } from '../../../core/hash.js';
import { own } from '../../../core/json.js';
import { identityKey, identityOf, type KubeObject } from '../../../core/kube/object.js';
import type { ClusterReport, ObjectReport } from '../../../core/model/reports.js';
import { isWorkloadUnit, MANIFESTS } from '../../../output/layout.js';
import { digestsIn } from '../../../output/manifests-reader.js';
import type { StoredObject } from '../../../output/output.js';
import type { Published } from '../../../output/published.js';
import type { ComparedObject, Comparison, Witness } from './witness.js';

/** The hash of each object and SOPS file in a unit's folder. A revision is the hash of these. */
export type Parts = ReadonlySet<string>;

/** What folders held at earlier commits, by `<commit>:<path>`. A commit that could not be had is not in it. */
export type History = ReadonlyMap<string, Parts>;

export interface Evidence {
  /** Those that sync this cluster. */
  readonly witnesses: readonly Witness[];
  readonly history: History;
  readonly published: Published;
  /** The stored report. */
  readonly earlier: ClusterReport | undefined;
}

/** One published unit on one cluster. */
export interface Unit {
  readonly name: string;
  readonly objects: readonly StoredObject[];
  /** What the stored report lists, if it is about the same revision. */
  readonly earlier: readonly ObjectReport[];
  /** How the folder at a commit compares with the published one. `more`: all of it, and objects since removed. */
  at(witness: Witness, commit: string | undefined): 'same' | 'more' | 'other' | undefined;
}

export function unitOf(cluster: string, name: string, { published, history, earlier }: Evidence): Unit {
  const { output } = published;
  const entry = own(earlier?.workloads, name);
  const ofRevision = entry?.revision === output.revision(cluster, name) ? entry.objects : [];
  let objects: Unit['objects'] | undefined;
  let parts: Parts | undefined;
  return {
    name,
    // Read on demand, because many units have no witness to compare them with.
    get objects() {
      return (objects ??= published.objects(cluster, name));
    },
    earlier: isWorkloadUnit(name) ? ofRevision : (earlier?.shared ?? []),
    at(witness, commit) {
      const then = history.get(`${commit}:${folderOf(witness, name)}`);
      if (then === undefined) return undefined;
      // The history has no subfolders. The hash of unobserved objects in the manifests covers what they hold.
      const sealed = [...output.sealed(cluster, name)].filter(([file]) => !file.includes('/'));
      parts ??= partsOf(new Map([[MANIFESTS, output.manifests(cluster, name)], ...sealed]));
      if (![...parts].every((part) => then.has(part))) return 'other';
      return then.size === parts.size ? 'same' : 'more';
    },
  };
}

/** A unit's folder, from the top of the repository. */
export function folderOf(witness: Witness, unit: string): string {
  return witness.unit === undefined ? `${witness.path}/${unit}` : witness.path;
}

/** `files` are the texts in a unit's folder, by name. */
export function partsOf(files: ReadonlyMap<string, string>): Parts {
  const partsIn = ([name, text]: [string, string]): string[] =>
    name === MANIFESTS ? digestsIn(text) : [shortHash(text.replaceAll('\r\n', '\n'))];
  return new Set([...files].flatMap(partsIn));
}

/** Argo CD gives an object with no namespace the Application's, and takes a cluster-wide object's away. */
export function findCompared(
  { objects, defaultNamespace }: Comparison,
  object: KubeObject,
): ComparedObject | undefined {
  const identity = identityOf(object);
  const inNamespace = (namespace: string): ComparedObject | undefined =>
    objects.get(identityKey({ ...identity, namespace }));
  return inNamespace(identity.namespace || defaultNamespace) ?? inNamespace('');
}
