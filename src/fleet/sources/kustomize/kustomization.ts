import { isList, isObject, type Json, type Path } from '../../../core/json.js';

/**
 * What a path in a kustomization names. A `resource` or `plugin` may also be a folder with a kustomization of its own.
 */
export type Role = 'resource' | 'plugin' | 'file' | 'keyedFile';

export interface Mention {
  readonly path: Path;
  readonly text: string;
  readonly role: Role;
}

type Fields = Readonly<Record<string, Role>>;

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const KUSTOMIZATION_FIELDS: Fields = {
  'resources.*': 'resource',
  'bases.*': 'resource',
  'components.*': 'resource',
  'generators.*': 'plugin',
  'transformers.*': 'plugin',
  'validators.*': 'plugin',
  'crds.*': 'file',
  'configurations.*': 'file',
  'openapi.path': 'file',
  'helmCharts.*.valuesFile': 'file',
  'helmCharts.*.additionalValuesFiles.*': 'file',
  'patches.*.path': 'file',
  'patchesJson6902.*.path': 'file',
  'patchesStrategicMerge.*': 'file',
  'replacements.*.path': 'file',
  'configMapGenerator.*.files.*': 'keyedFile',
  'configMapGenerator.*.envs.*': 'file',
  'configMapGenerator.*.env': 'file',
  'secretGenerator.*.files.*': 'keyedFile',
  'secretGenerator.*.envs.*': 'file',
  'secretGenerator.*.env': 'file',
};

/** Of the built-in generators and transformers. */
const PLUGIN_FIELDS: Fields = {
  path: 'file',
  'paths.*': 'file',
  targetFilePath: 'file',
  'replacements.*.path': 'file',
  'files.*': 'keyedFile',
  'envs.*': 'file',
  env: 'file',
};

export function mentionsIn(value: Json, of: 'kustomization' | 'plugin'): Mention[] {
  return Object.entries(of === 'plugin' ? PLUGIN_FIELDS : KUSTOMIZATION_FIELDS).flatMap(([field, role]) =>
    valuesAt(value, field.split('.')).flatMap(({ path, value: text }) =>
      typeof text === 'string' && text !== '' ? { path, text, role } : [],
    ),
  );
}

/** Kustomize reads the names of fields in any case. */
export function valuesAt(
  value: Json | undefined,
  steps: readonly string[],
  path: Path = [],
): { path: Path; value: Json }[] {
  const [step, ...rest] = steps;
  if (step === undefined) return value === undefined || value === null ? [] : [{ path, value }];
  if (step === '*') return isList(value) ? value.flatMap((item, index) => valuesAt(item, rest, [...path, index])) : [];
  return Object.entries(isObject(value) ? value : {})
    .filter(([key]) => key.normalize('NFKC').toLowerCase() === step.toLowerCase())
    .flatMap(([key, item]) => valuesAt(item, rest, [...path, key]));
}

/** Patches and plugins may be written in place of a path. */
export function isInline(text: string): boolean {
  return /\n|^\s*\{/.test(text);
}
