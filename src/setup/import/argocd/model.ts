import { type Json, type JsonObject, type StringMap, stringAt } from '../../../core/json.js';
import type { Origin } from '../../../core/origin.js';
import type { OldCluster, OldUnit } from '../model.js';

/** A cluster as Argo CD knows it. Its Secret's annotations are `spec.properties`. */
export interface ArgoCluster extends OldCluster {
  /** Argo CD's name for it, which need not be valid for a Cluster. */
  readonly alias: string;
  readonly server: string;
  readonly project: string;
  /** With Argo CD's own labels. Missing for Argo CD's own cluster, if that has no Secret. */
  readonly secretLabels?: StringMap;
}

/** An Application or an ApplicationSet. */
export interface Owner {
  readonly kind: 'Application' | 'ApplicationSet';
  readonly namespace: string;
  readonly name: string;
  /** The cluster whose Argo CD holds it. Missing for the Argo CD that the import starts from. */
  readonly host?: ArgoCluster;
  /** What makes it, if anything in the repository does. */
  readonly parent?: Owner;
  /** Its sync wave among its parent's objects. */
  readonly wave: number;
  readonly origin: Origin;
}

/** An Application, as written or as an ApplicationSet makes it. */
export interface Application extends Owner {
  readonly object: JsonObject;
  /** The same, with placeholders where its template read the cluster. */
  readonly general: JsonObject;
  readonly cluster: ArgoCluster;
  /** The labels that its ApplicationSet chose the cluster by. */
  readonly selector?: JsonObject;
}

export interface ArgoUnit extends OldUnit {
  readonly application: Application;
}

export const idOf = ({ namespace, name }: Owner): string => `${namespace}/${name}`;

/** Two owners with one key cannot both exist. */
export const ownerKey = (owner: Owner): string => `${owner.host?.name} ${owner.kind} ${idOf(owner)}`;

/** An owner and all that make it, outermost first. */
export function lineageOf(owner: Owner): Owner[] {
  return [...(owner.parent ? lineageOf(owner.parent) : []), owner];
}

export function isOwner(value: Json | undefined): boolean {
  const isOfArgo = stringAt(value, 'apiVersion')?.startsWith('argoproj.io/') === true;
  return isOfArgo && ['Application', 'ApplicationSet'].includes(stringAt(value, 'kind') ?? '');
}
