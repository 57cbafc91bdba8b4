// The names in the output tree. Paths are relative to the rendered folder.
export const STATE_FOLDER = '.fanfold';
export const INDEX_FILE = `${STATE_FOLDER}/output.yaml`;
export const MANIFESTS = 'manifests.yaml';
export const KUSTOMIZATION = 'kustomization.yaml';
export const NAMESPACES_UNIT = '_namespaces';
export const IMPORTS_UNIT = '_imports';
export const FLUX_UNIT = '_flux';
/** The dot hides it from an ApplicationSet that makes an Application of each folder. */
export const ARGOCD_UNIT = '.argocd';

/** These two hold a sync tool's own objects, which tell it how to sync the other units. */
export function isToolUnit(unit: string): boolean {
  return unit === FLUX_UNIT || unit === ARGOCD_UNIT;
}

/** A cluster's folders are its sync units. Ours start with `_` or a dot; the others are workloads. */
export function isWorkloadUnit(unit: string): boolean {
  return !unit.startsWith('_') && unit !== ARGOCD_UNIT;
}

/** The first part of a path. */
export function topOf(path: string): string {
  const slash = path.indexOf('/');
  return slash < 0 ? path : path.slice(0, slash);
}
