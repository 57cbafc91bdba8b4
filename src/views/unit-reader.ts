import { getOrCreate, RecentCache } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { shortHash } from '../core/hash.js';
import { canonicalJson, mapStrings, type StringMap } from '../core/json.js';
import { isKubeObject, type KubeObject } from '../core/kube/object.js';
import { fillKnownFields } from '../core/kube/substitute.js';
import { splitDocuments } from '../core/kube/yaml/read-own.js';
import { UNKNOWN } from '../core/model/rules/reads.js';
import { variablesByUnit } from '../output/applied.js';
import { GENERATED, headerOf } from '../output/files.js';
import { FLUX_UNIT, MANIFESTS } from '../output/layout.js';
import type { Output } from '../output/output.js';
import { withoutSecrets } from './secrets.js';

/** Gives what was picked from the objects of one unit. Units with equal files get the same list. */
export type UnitReader<T> = (cluster: string, unit: string) => readonly T[];

/**
 * Reads a whole output at little more than the cost of its different documents. `pick` sees each object as a cluster
 * gets it, with Flux's variables filled in. It never sees a Secret's values, and what SOPS encrypted is `UNKNOWN`.
 * Of the files whose text has the same `essence`, only the first is parsed.
 */
export function unitReader<T>(
  output: Output,
  pick: (object: KubeObject) => readonly T[],
  diagnostics: Diagnostics,
  essence?: (text: string) => string,
): UnitReader<T> {
  const variables = new RecentCache<string, ReadonlyMap<string, StringMap>>(64);
  const files = new RecentCache<string, { readonly text: string; readonly picked: readonly T[] }>(512);
  const alike = new RecentCache<string, readonly T[]>(256);
  const documents = new RecentCache<KubeObject, readonly T[]>(2048);
  const pickFrom = (object: KubeObject, isPlain: boolean, values: StringMap | undefined): readonly T[] => {
    const filled = values ? fillKnownFields(object, values) : object;
    const seen = isPlain && !values ? filled : withoutSecrets(filled);
    return isKubeObject(seen) ? pick(seen) : [];
  };

  const parse = (text: string, path: string, values: StringMap | undefined): readonly T[] =>
    splitDocuments(text).flatMap((document) => {
      const object = output.parse(document)?.object;
      if (object === undefined) {
        const message = 'this published file holds a document that cannot be read';
        diagnostics.error(output.originOf(path), message, 'Build and publish again, which restores it.');
        return [];
      }
      const read = (): readonly T[] => pickFrom(object, !document.includes('Secret'), values);
      return values ? read() : getOrCreate(documents, object, read);
    });

  const fromManifests = (path: string, values: StringMap | undefined): readonly T[] => {
    const text = output.tree.read(path) ?? '';
    const [header, filling] = [headerOf(text), values ? canonicalJson(values) : ''];
    const known = files.get(header + filling);
    if (known?.text === text) return known.picked;
    const rest = header.startsWith(GENERATED) ? text.slice(header.length) : text;
    const picked = essence
      ? getOrCreate(alike, shortHash(filling + essence(rest)), () => parse(text, path, values))
      : parse(text, path, values);
    files.set(header + filling, { text, picked });
    return picked;
  };

  return (cluster, unit) => {
    const units = output.units(cluster);
    const values = units.has(FLUX_UNIT)
      ? getOrCreate(variables, cluster, () => variablesByUnit(output, cluster)).get(unit)
      : undefined;
    const picked = fromManifests(`${cluster}/${unit}/${MANIFESTS}`, values);
    const sealed = [...output.sealedFiles(cluster, unit).values()].flatMap(({ objects }) => objects);
    if (sealed.length === 0) return picked;
    return [...picked, ...sealed.flatMap(({ object }) => pickFrom(asDecrypted(object), false, values))];
  };
}

function asDecrypted({ sops: _sops, ...object }: KubeObject): KubeObject {
  return mapStrings(object, (text) => (text.startsWith('ENC[') ? UNKNOWN : text));
}
