import { posix } from 'node:path';
import { unique } from '../core/collections.js';
import {
  canonicalJson,
  equal,
  isList,
  type JsonObject,
  listAt,
  objectAt,
  parseJson,
  setIn,
  stringAt,
} from '../core/json.js';
import { type Identity, identityOf, type KubeObject } from '../core/kube/object.js';
import { readOwn } from '../core/kube/yaml/read-own.js';
import type { SealedFile } from '../core/model/fleet.js';
import { kustomizationText, withUnixLines } from './files.js';
import { KUSTOMIZATION } from './layout.js';

// A unit has a kustomization.yaml of its own only when its files do not say everything: for the metadata that a SOPS
// file cannot be given, and for the `postBuild` that they were made for. As one of the unit's files, it counts in the
// revision and stays when a rollout or a Hold keeps them.

const POST_BUILD_ANNOTATION = 'fanfold.dev/post-build';

export function isKustomization(path: string): boolean {
  return posix.basename(path) === KUSTOMIZATION;
}

/** What a kustomization must list for these paths: a folder that has its own stands for its files. */
export function resourcesFor(paths: readonly string[]): string[] {
  const folders = paths
    .filter(isKustomization)
    .map((path) => posix.dirname(path))
    .sort();
  return folders.length === 0
    ? [...paths]
    : unique(paths.map((path) => folders.find((folder) => path.startsWith(`${folder}/`)) ?? path));
}

/** `files` are the SOPS files that lie beside it. */
export function unitKustomization(
  paths: readonly string[],
  files: readonly SealedFile[],
  postBuild?: JsonObject,
): string {
  const patches = files.flatMap(({ objects, written = [] }) =>
    written.flatMap((before, index) => patchFor(before, objects[index]?.object ?? before)),
  );
  return kustomizationText(resourcesFor(paths), {
    ...(postBuild && { metadata: { annotations: { [POST_BUILD_ANNOTATION]: canonicalJson(postBuild) } } }),
    ...(patches.length > 0 && { patches }),
  });
}

/** What Flux's `postBuild` must be for the unit's files, if they say. It is empty if Flux must fill nothing. */
export function postBuildOf(kustomization: string | undefined): JsonObject | undefined {
  const text = kustomization && stringAt(read(kustomization), 'metadata', 'annotations', POST_BUILD_ANNOTATION);
  return text ? objectAt(parseJson(text)) : undefined;
}

/** An object of a SOPS file, as the kustomization beside that file changes it. */
export function asPatched(object: KubeObject, kustomization: string | undefined): KubeObject {
  const patches = kustomization ? listAt(read(kustomization), 'patches') : [];
  const own = patches.find((each) => equal((each as JsonObject).target, exactTarget(object)));
  const operations = parseJson(stringAt(own, 'patch') ?? '[]');
  return (isList(operations) ? operations : []).reduce<KubeObject>(
    (patched, each) => setIn(patched, (stringAt(each, 'path') ?? '').split('/').slice(1), (each as JsonObject).value),
    object,
  );
}

/** Kustomize reads each part of a patch's target as a regular expression. */
export function patchTarget(identity: Identity): JsonObject {
  const parts = Object.entries(identity).filter(([, text]) => text !== '');
  return Object.fromEntries(parts.map(([key, text]) => [key, text.replace(/[^\w:-]/g, '\\$&')]));
}

/** Kustomize takes an object with no namespace to be in `default`, or in the other one if its kind has none. */
function exactTarget(object: KubeObject): JsonObject {
  return { namespace: 'default|_non_namespaceable_', ...patchTarget(identityOf(object)) };
}

function patchFor(before: KubeObject, { metadata }: KubeObject): JsonObject[] {
  const operations = unique([...Object.keys(before.metadata), ...Object.keys(metadata)])
    .filter((field) => !equal(before.metadata[field], metadata[field]))
    .sort()
    .map((field) => ({
      op: metadata[field] === undefined ? 'remove' : 'add',
      path: `/metadata/${field}`,
      value: metadata[field],
    }));
  return operations.length === 0 ? [] : [{ target: exactTarget(before), patch: JSON.stringify(operations) }];
}

function read(text: string): ReturnType<typeof readOwn> {
  return readOwn(withUnixLines(text));
}
