// In some repositories each cluster has an Argo CD of its own, and a folder for it, such as clusters/prod/.
import { splitBy, unique } from '../../../core/collections.js';
import { fileOrigin } from '../../../core/origin.js';
import { OWN_SERVER } from './clusters.js';
import type { Context } from './context.js';
import { type ArgoCluster, lineageOf, type Owner, ownerKey } from './model.js';

const CLUSTER_FOLDER = /^((?:.*\/)?(?:clusters?|envs?|environments|overlays)\/)([^/]+)\//;

/** One Argo CD cannot hold two owners of one name. So if two such folders each have one, each is a cluster's. */
export function noteHostFolders(owners: readonly Owner[], { hostFolders }: Context): void {
  for (const namesakes of splitBy(owners, ownerKey)) {
    const places = namesakes.map((owner) => CLUSTER_FOLDER.exec(lineageOf(owner)[0]?.origin.source.file ?? ''));
    const [above, ...others] = unique(places.map((place) => place?.[1]));
    if (above !== undefined && others.length === 0 && unique(places.map((place) => place?.[2])).length > 1)
      hostFolders.add(above);
  }
}

/** The cluster whose own Argo CD gets a file's objects. */
export function hostOf(file: string, { hostFolders, clusters }: Context): ArgoCluster | undefined {
  const [, above = '', name = ''] = CLUSTER_FOLDER.exec(file) ?? [];
  if (!hostFolders.has(above)) return undefined;
  if (clusters.areListed) return clusters.all.find((cluster) => cluster.name === name);
  const cluster = clusters.of({ name }, undefined, fileOrigin(file));
  return { ...cluster, alias: 'in-cluster', server: OWN_SERVER, secretLabels: undefined };
}
