import { argoCdSecret } from './argocd.js';
import { clusterProfile } from './cluster-profile.js';
import type { Importer } from './importer.js';
import { kcpLocation, syncTarget } from './kcp.js';
import { kubeconfig } from './kubeconfig.js';
import { managedCluster } from './managed-cluster.js';

export const importers: readonly Importer[] = [
  clusterProfile,
  managedCluster,
  syncTarget,
  kcpLocation,
  argoCdSecret,
  kubeconfig,
];
