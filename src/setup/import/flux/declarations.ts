import { posix } from 'node:path';
import { catchFailure, Diagnostics } from '../../../core/diagnostics.js';
import { type JsonObject, listAt, objectAt, stringAt } from '../../../core/json.js';
import { isKubeObject } from '../../../core/kube/object.js';
import type { Artifact } from './artifact.js';
import { mapsIn } from './inputs.js';
import { cleanPath, FLUX_SYSTEM, isKustomization, type Kustomization, kustomizationOf } from './kustomization.js';

/** A Kustomization as it is written, before any parent patches it. */
export interface Declared extends Kustomization {
  readonly file: string;
}

/** Something that makes a root which is not itself in git: the Flux Operator, or a `flux bootstrap` that is to come. */
export interface Installation {
  readonly file: string;
  readonly path?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** What it patches into the root. */
  readonly patches: readonly JsonObject[];
}

/** Reads every file that may say something of Flux. One that cannot be read is left for its build to report. */
export async function declarationsIn(
  files: Artifact,
): Promise<{ declared: Declared[]; installations: Installation[] }> {
  const found: { file: string; value: JsonObject }[] = [];
  for (const file of files.origins.keys()) {
    // Flux's CRDs are large, and declare nothing.
    if (!/\.(ya?ml|json)$/.test(file) || file.endsWith('gotk-components.yaml')) continue;
    const bytes = await catchFailure(new Diagnostics(), () => files.read({ path: file }));
    if (/fluxcd\.(controlplane\.)?io\/v|^instance:/m.test(bytes?.toString() ?? ''))
      found.push(...mapsIn(bytes).map((value) => ({ file, value })));
  }
  const declared = found.flatMap(({ file, value }) =>
    isKubeObject(value) && isKustomization(value) && objectAt(value, 'spec') ? { ...kustomizationOf(value), file } : [],
  );
  const operated = found.flatMap(({ file, value }) => {
    // The operator's chart takes the same fields, in a HelmRelease or in a values file.
    const spec = value.kind === 'FluxInstance' ? value.spec : (objectAt(value, 'spec', 'values') ?? value).instance;
    if (!objectAt(spec, 'sync')) return [];
    const [path, name] = ['path', 'name'].map((key) => stringAt(spec, 'sync', key));
    const namespace = stringAt(value, 'metadata', 'namespace');
    return { file, path: path && cleanPath(path), namespace, name, patches: rootPatches(objectAt(spec, 'kustomize')) };
  });
  const awaited = [...files.origins.keys()]
    .filter((file) => file.endsWith(`${FLUX_SYSTEM}/gotk-sync.yaml`) && !declared.some((each) => each.file === file))
    .map((file) => {
      const overlay = files.kustomizationIn(posix.dirname(file));
      const patches = rootPatches(mapsIn(overlay && files.read({ path: overlay }))[0]);
      return { file, path: posix.dirname(posix.dirname(file)), patches };
    });
  return { declared, installations: [...operated, ...awaited] };
}

function rootPatches(kustomization: JsonObject | undefined): JsonObject[] {
  return (listAt(kustomization, 'patches') as JsonObject[]).filter((entry) => {
    const patch = stringAt(entry, 'patch');
    return patch && (stringAt(entry, 'target', 'kind') ?? mapsIn(patch)[0]?.kind) === 'Kustomization';
  });
}
