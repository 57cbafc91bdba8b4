import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Diagnostics } from '../../core/diagnostics.js';
import { type Json, type JsonObject, numberAt, objectAt, parseJson, stringAt } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { readDefinition } from '../../core/kube/schemas/custom.js';
import { decodeText } from '../../core/kube/yaml/text.js';
import { PULLED_FOLDER } from '../../core/model/fleet.js';
import type { Settings } from '../../core/model/settings.js';
import { fileOrigin } from '../../core/origin.js';
import { isInside, staysInside } from '../../system/store/paths.js';
import { listFiles, readSource } from '../files.js';

export const PULLED_FORMAT = 1;

/** One CRD, as `schemas pull` stores it. */
export interface PulledSchema {
  readonly name: string;
  /** Where it was pulled from. Only a pull from there removes it. */
  readonly cluster: string;
  readonly spec: JsonObject;
}

export function loadPulledSchemas(root: string, settings: Settings, diagnostics: Diagnostics): KubeObject[] {
  if (overlappingFolder(settings) !== undefined) return [];
  return pulledFiles(root, diagnostics).flatMap((file) => {
    const pulled = readPulled(root, file, diagnostics);
    return pulled ? definitionOf(pulled) : [];
  });
}

export function pulledPath(name: string): string {
  return `${PULLED_FOLDER}/${name}.json`;
}

/** The fleet folder, if any, that the settings put inside the folder of pulled schemas. */
export function overlappingFolder({ paths }: Settings): string | undefined {
  return Object.values(paths).find((path) => isInside(PULLED_FOLDER, path));
}

/** The CRDs' files, or those that match `pattern`. */
export function pulledFiles(root: string, diagnostics: Diagnostics, pattern = /^[^/]+\/[^/]+\.json$/): string[] {
  const folder = join(root, PULLED_FOLDER);
  if (!existsSync(folder)) return [];
  if (staysInside(root, PULLED_FOLDER) && statSync(folder).isDirectory()) {
    return listFiles(root, PULLED_FOLDER, diagnostics).filter((file) => pattern.test(file));
  }
  const remedy = 'Move it away, and run `fanfold schemas pull`.';
  diagnostics.error(fileOrigin(PULLED_FOLDER), "this is not a folder inside the fleet's repository", remedy);
  return [];
}

/** Plain JSON, since a cluster's CRDs run to megabytes and every build reads them. */
export function readPulled(root: string, file: string, diagnostics: Diagnostics): PulledSchema | undefined {
  return readPulledFile(root, file, diagnostics, 'CLUSTER', (value, cluster) => {
    const pulled = { name: stringAt(value, 'name') ?? '', cluster, spec: objectAt(value, 'spec') ?? {} };
    return file === pulledPath(pulled.name) && readDefinition(definitionOf(pulled)) ? pulled : undefined;
  });
}

/** `read` returns nothing for a damaged file, which `fanfold schemas pull` with `args` would write again. */
export function readPulledFile<T>(
  root: string,
  file: string,
  diagnostics: Diagnostics,
  args: string,
  read: (value: Json | undefined, cluster: string) => T | undefined,
): T | undefined {
  const content = readSource(root, file, diagnostics);
  const text = content && decodeText(content, file, diagnostics);
  if (text === undefined) return undefined;
  const value = parseJson(text);
  const format = numberAt(value, 'format') ?? 0;
  const pulled = format === PULLED_FORMAT ? read(value, stringAt(value, 'cluster') ?? '') : undefined;
  if (pulled !== undefined) return pulled;
  if (format > PULLED_FORMAT) {
    diagnostics.error(fileOrigin(file), `this schema has format ${format}, from a newer Fanfold`, 'Upgrade Fanfold.');
  } else {
    const remedy = `Run \`fanfold schemas pull ${args}\` to write it again, or delete it.`;
    diagnostics.error(fileOrigin(file), 'this pulled schema is damaged', remedy);
  }
  return undefined;
}

function definitionOf({ name, spec }: PulledSchema): KubeObject {
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name }, spec };
}
