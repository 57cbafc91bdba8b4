import type { Diagnostics } from '../../../core/diagnostics.js';
import { getIn, type JsonObject, listAt, objectAt, type Path, stringAt } from '../../../core/json.js';
import { minorOf } from '../../../core/kube/version.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { at } from '../../../core/origin.js';
import type { InventoryEntry } from './importer.js';

/** The name and labels of a Kubernetes object. Its annotations can hold anything, and are never read. */
export function nameAndLabelsOf({ value, origin }: Document): Pick<InventoryEntry, 'name' | 'labels' | 'origin'> {
  return {
    name: stringAt(value, 'metadata', 'name') ?? '',
    labels: objectAt(value, 'metadata', 'labels') ?? {},
    origin,
  };
}

/** A list of `{name, value}` as a map. */
export function propertiesAt({ value }: Document, ...path: Path): JsonObject {
  return Object.fromEntries(
    listAt(value, ...path).flatMap((item) => {
      const name = stringAt(item, 'name');
      return name === undefined ? [] : [[name, getIn(item, ['value']) ?? '']];
    }),
  );
}

/** Major and minor only, so that a patch release changes no file. */
export function versionAt({ value, origin }: Document, path: Path, diagnostics: Diagnostics): string | undefined {
  const written = getIn(value, path) ?? '';
  const minor = typeof written === 'string' ? minorOf(written) : undefined;
  if (minor === undefined && written !== '') {
    diagnostics.error(at(origin, ...path), 'this is not a Kubernetes version', 'Write it as text, such as "1.34".');
  }
  return minor;
}
