import { posix } from 'node:path';
import { Diagnostics, failure } from '../../../core/diagnostics.js';
import { compact, isObject, type JsonObject, listAt, stringAt } from '../../../core/json.js';
import { isKubeObject, type KubeObject } from '../../../core/kube/object.js';
import { toYaml } from '../../../core/kube/yaml/write.js';
import { fileOrigin } from '../../../core/origin.js';
import type { FileContents } from '../../../fleet/sources/folder.js';
import { loadOverlay } from '../../../fleet/sources/kustomize/overlay.js';
import { readLeniently } from '../../../fleet/sources/lenient.js';
import type { Remotes } from '../../../fleet/sources/remotes.js';
import { EMPTY_KUSTOMIZATION } from '../kustomizations.js';
import type { Artifact } from './artifact.js';
import type { Spec } from './kustomization.js';

/** All that one build reads. */
export interface Inputs {
  readonly artifact: Artifact;
  readonly path: string;
  /** Without the components that are missing and may be. */
  readonly spec: Spec;
  /** The folder's kustomization, which `files` holds even if Flux has to make it up. */
  readonly top: string;
  readonly isScanned: boolean;
  /** Remote bases among them have been replaced by their copies. */
  readonly files: FileContents;
}

/** `file` is where the Kustomization is declared. */
export async function loadInputs(
  { artifact, path, spec }: Pick<Inputs, 'artifact' | 'path' | 'spec'>,
  file: string,
  remotes: Remotes,
): Promise<Inputs> {
  const origin = fileOrigin(file);
  if (artifact.typeOf({ path }) === undefined) throw artifact.missing({ path, origin });
  if (artifact.typeOf({ path }) === 'file') throw failure(`${path} is a file`, 'Name a folder as the path.', origin);
  const own = artifact.kustomizationIn(path);
  const top = own ?? posix.join(path, 'kustomization.yaml');
  const resources = own ? [] : artifact.scan(path).map((each) => posix.relative(path, each));
  const whole = own ? artifact : artifact.with(new Map([[top, toYaml({ ...EMPTY_KUSTOMIZATION, resources })]]));
  const components = spec.components?.filter(
    (each) => !spec.ignoreMissingComponents || artifact.typeOf({ path: posix.join(path, each) }),
  );
  const files = new Map<string, Buffer>();
  for (const folder of ['.', ...(components ?? [])]) {
    const overlay = await loadOverlay({ path: posix.join(path, folder), origin }, whole, remotes);
    for (const entry of overlay.files) files.set(...entry);
  }
  return { artifact, path, spec: compact({ ...spec, components }), top, isScanned: !own, files };
}

/** A kustomization as Flux edits it: names are replaced, patches and components are added, and images are merged. */
export function withSpec(kustomization: JsonObject, spec: Spec): JsonObject {
  const images = [...listAt(kustomization, 'images')];
  for (const image of spec.images ?? []) {
    const index = images.findIndex((each) => stringAt(each, 'name') === image.name);
    const [old] = [images[index]].filter(isObject);
    const version = image.newTag || image.digest ? { newTag: undefined, digest: undefined } : {};
    if (old) images[index] = compact({ ...old, ...version, ...image });
    else images.push(image);
  }
  const extended = (field: 'patches' | 'components'): JsonObject =>
    spec[field]?.length ? { [field]: [...listAt(kustomization, field), ...spec[field]] } : {};
  const { targetNamespace: namespace, namePrefix, nameSuffix, buildMetadata } = spec;
  return {
    ...kustomization,
    ...compact({ namespace, namePrefix, nameSuffix, buildMetadata }),
    ...extended('components'),
    ...extended('patches'),
    ...(spec.images?.length && { images }),
  };
}

/** The maps in a file. Errors in it are left for the build to report. */
export function mapsIn(content: Buffer | string | undefined): JsonObject[] {
  return readLeniently(content ?? '', '', new Diagnostics())
    .map(({ value }) => value)
    .filter(isObject);
}

export function manifestsIn(content: Buffer | string | undefined): KubeObject[] {
  return mapsIn(content).filter(isKubeObject);
}
