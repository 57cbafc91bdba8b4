import { argoCdSecret } from './argocd.js';
import { clusterProfile } from './cluster-profile.js';
import type { InventoryImporter } from './importer.js';
import { kcpLocation, syncTarget } from './kcp.js';
import { kubeconfig } from './kubeconfig.js';
import { managedCluster } from './managed-cluster.js';

export const importers: readonly InventoryImporter[] = [
  clusterProfile,
  managedCluster,
  syncTarget,
  kcpLocation,
  argoCdSecret,
  kubeconfig,
];
