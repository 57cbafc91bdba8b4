import type { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { compact, filterFields, isObject, type Json, type JsonObject, objectAt } from '../../core/json.js';
import type { Declared } from '../../core/model/fleet.js';
import { clusterKind } from '../../core/model/kinds/cluster.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { locationKind } from '../../core/model/kinds/location.js';
import { isName } from '../../core/model/names.js';
import { declareAs } from '../declarations.js';
import { isCredential, namesCredential } from './credentials.js';
import type { InventoryEntry } from './importers/importer.js';

/** An entry as a document of our own kind: validly named, checked, and without anything like a credential. */
export function declareEntry(entry: InventoryEntry, diagnostics: Diagnostics): Declared | undefined {
  const { kind, origin, context } = entry;
  const fault = faultOf(entry.name);
  if (fault !== undefined) {
    diagnostics.error(origin, `this ${kind.toLowerCase()} ${fault}`, 'Give it a plain name, or remove it.');
    return undefined;
  }
  const name = validName(entry.name);
  const safe = (map: JsonObject | undefined, { checkKeys = false } = {}): JsonObject =>
    filterFields(compact(map ?? {}), (key, value) => {
      if (!(checkKeys && namesCredential(key)) && !holdsCredential(value)) return true;
      const remedy = 'If it holds none, add it to the Cluster by hand.';
      diagnostics.warning(origin, `"${key}" is left out, since it may hold a credential`, remedy);
      return false;
    });

  const properties = entry.spec.properties && safe(objectAt(entry.spec, 'properties'), { checkKeys: true });
  const spec = safe({ context: context === name ? undefined : context, ...entry.spec, properties });
  const metadata = { name, labels: safe(entry.labels) };
  const value = { apiVersion: API_VERSION, kind, metadata, spec };
  return declareAs(kind === 'Cluster' ? clusterKind : locationKind, { value, origin }, diagnostics);
}

function faultOf(name: string): string | undefined {
  if (name === '') return 'has no name';
  if (isCredential(name)) return 'has a name that may hold a credential';
  return /\p{Cc}/u.test(name) ? 'has a line break or another control character in its name' : undefined;
}

function holdsCredential(value: Json | undefined): boolean {
  if (isObject(value) || Array.isArray(value)) return Object.values(value as JsonObject).some(holdsCredential);
  return typeof value === 'string' && isCredential(value);
}

/** Lower case, with `-` for each run of other characters. If that is not a valid name, it is cut and gets a hash. */
export function validName(original: string): string {
  const plain = original
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9.-]+/g, '-')
    .replace(/^[.-]+|(?<![.-])[.-]+$/g, '');
  if (isName(plain)) return plain;
  const stem = plain.slice(0, 54).replaceAll('.', '-').replace(/-+$/, '');
  return `${stem || 'cluster'}-${shortHash(original).slice(0, 8)}`;
}
