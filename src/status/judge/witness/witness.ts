import { posix } from 'node:path';
import type { ObjectName } from '../../../core/kube/object.js';
import type { Health } from '../../../core/model/reports.js';

/** What an Argo CD Application or a Flux Kustomization says of the folder that it syncs. */
export interface Witness {
  readonly tool: 'Argo CD' | 'Flux';
  readonly name: ObjectName;
  /** The folder, from the top of the repository. */
  readonly path: string;
  readonly cluster: string;
  /** Missing if it syncs the cluster's whole folder. */
  readonly unit?: string;
  /** The commit of the last sync that applied everything, and succeeded. */
  readonly applied?: string;
  /** The commit of a later sync that applied only the objects that differed. Such a sync runs no hooks. */
  readonly mended?: string;
  /** A sync of everything is under way. */
  readonly isBusy: boolean;
  /** Why the last sync failed. */
  readonly failure?: Trouble & { readonly commit?: string };
  /** Why no sync starts. */
  readonly obstacle?: Trouble;
  /** Only Argo CD compares the cluster with the folder. */
  readonly comparison?: Comparison;
}

export interface Trouble {
  /** In our words. */
  readonly summary: string;
  readonly object?: ObjectName;
  /** In the tool's words, which may quote a Secret. Only `describeTrouble` may read it. */
  readonly detail?: string;
}

export interface Comparison {
  /** The cluster as Argo CD knows it: a name, or else a URL. */
  readonly destination: string;
  readonly commit?: string;
  /** Why it is of no use. */
  readonly fault?: Trouble & { readonly isOfCluster?: boolean };
  readonly isSynced: boolean;
  /** It may be from before the last sync ended. */
  readonly isBeforeSync: boolean;
  readonly health: Health;
  /** By key. Hooks are left out. */
  readonly objects: ReadonlyMap<string, ComparedObject>;
  /** Argo CD is set to store each object's health, so an object with none is one that it has no rule for. */
  readonly hasObjectHealth: boolean;
  readonly hasOtherSources: boolean;
  readonly defaultNamespace: string;
  readonly prunes: boolean;
  readonly comparesOnServer: boolean;
  /** In milliseconds: when it last read the repository, and when it last wrote anything. Zero for never. */
  readonly refreshedAt: number;
  readonly activeAt: number;
}

export interface ComparedObject {
  readonly state: 'synced' | 'differs' | 'missing' | 'extra';
  readonly health?: Health;
  readonly message?: string;
}

export type Place = Pick<Witness, 'path' | 'cluster' | 'unit'>;

/** Where a path that a sync tool was given lies in our output, if it does. */
export type Locate = (path: string | undefined) => Place | undefined;

/** `folders` are the paths at which a sync tool may find the output. */
export function locateIn(folders: readonly string[], clusters: readonly string[]): Locate {
  const clean = (path: string): string => posix.join('/', path, '/').slice(1);
  const [prefixes, known] = [folders.map(clean), new Set(clusters)];
  return (written) => {
    const path = clean(written ?? '');
    for (const prefix of prefixes.filter((each) => path.startsWith(each))) {
      const [cluster = '', unit, deeper] = path.slice(prefix.length).split('/');
      if (known.has(cluster) && !deeper) return { path: path.slice(0, -1), cluster, ...(unit && { unit }) };
    }
    return undefined;
  };
}

export function witnessesOf(unit: string, witnesses: readonly Witness[]): Witness[] {
  return witnesses.filter((each) => (each.unit ?? unit) === unit);
}

/** The commits whose content a verdict on this witness depends on. */
export function commitsOf({ applied, mended, failure, comparison }: Witness): string[] {
  return [applied, mended, failure?.commit, comparison?.commit].filter((each) => each !== undefined);
}

/** The commit in `main@sha1:…`, `main/…` or a bare id. The digest of an OCI artifact looks like one, but is never found. */
export function commitIn(revision: string | undefined): string | undefined {
  return /(?:^|[:/])([0-9a-f]{40}|[0-9a-f]{64})$/.exec(revision ?? '')?.[1];
}
