/** The kinds whose controller installs further objects, by default with its own rights. */
export const INSTALLERS: readonly string[] = [
  'HelmRelease.helm.toolkit.fluxcd.io',
  'HelmChart.helm.cattle.io',
  'Kustomization.kustomize.toolkit.fluxcd.io',
  'ResourceSet.fluxcd.controlplane.io',
  'Application.argoproj.io',
  'ApplicationSet.argoproj.io',
];
