// The names in the output tree. Paths are relative to the rendered folder.
export const STATE_FOLDER = '.fanfold';
export const INDEX_FILE = `${STATE_FOLDER}/output.yaml`;
export const MANIFESTS = 'manifests.yaml';
export const KUSTOMIZATION = 'kustomization.yaml';
export const NAMESPACES_UNIT = '_namespaces';
export const IMPORTS_UNIT = '_imports';
export const FLUX_UNIT = '_flux';

/** A cluster's folders are its sync units. Ours start with `_`; the others are workloads. */
export function isWorkloadUnit(unit: string): boolean {
  return !unit.startsWith('_');
}

/** The first part of a path. */
export function topOf(path: string): string {
  const slash = path.indexOf('/');
  return slash < 0 ? path : path.slice(0, slash);
}
