import { type JsonObject, stringAt } from '../../core/json.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { Shape } from '../../core/shape.js';
import { GENERATED } from '../files.js';
import { STATE_FOLDER } from '../layout.js';

/** One kind of file in the output's `.fanfold/` folder, where a build leaves what later commands need to know. */
export interface StateKind<T> {
  readonly kind: string;
  readonly folder: string;
  readonly shape: Shape<T>;
  /** The checks that a shape cannot express. `name` is the file's, without `.yaml`. */
  readonly isConsistent: (value: T, name: string) => boolean;
}

/** The path is from the rendered folder. */
export type StateFile = readonly [path: string, text: string];

export function stateKind<T extends JsonObject>(
  kind: string,
  folder: string,
  shape: Shape<T>,
  isConsistent: StateKind<T>['isConsistent'] = isNamed,
): StateKind<T> {
  return { kind, folder, shape, isConsistent };
}

export function isNamed(value: JsonObject, name: string): boolean {
  return stringAt(value, 'metadata', 'name') === name;
}

export function statePath({ folder }: { readonly folder: string }, name: string): string {
  return `${STATE_FOLDER}/${folder}/${name}.yaml`;
}

export function stateFile<T>(kind: StateKind<T>, name: string, fields: JsonObject): StateFile {
  return [statePath(kind, name), stateText(kind.kind, fields)];
}

export function stateText(kind: string, fields: JsonObject): string {
  return `${GENERATED}\n${toYaml({ apiVersion: API_VERSION, kind, ...fields })}`;
}
