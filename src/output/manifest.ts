import { RecentCache, withFields } from '../core/collections.js';
import { shortHash } from '../core/hash.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../core/kube/marks.js';
import { type KubeObject, keyOf } from '../core/kube/object.js';
import { Serialiser } from '../core/kube/yaml/write.js';

/** An object as it is written. */
export interface Manifest {
  /** Without Fanfold's workload label and digest annotation. */
  readonly object: KubeObject;
  /** As given by `keyOf`. */
  readonly key: string;
  readonly digest: string;
  /** The value of that label. */
  readonly workload: string;
  /** Where `textOf` keeps its answer. An object that is published as it is never needs one. */
  text?: string;
}

/** One document of a manifests file. */
export type Document = Manifest | { readonly text: string };

export function toManifest(object: KubeObject, workload: string, serialiser: Serialiser): Manifest {
  return { object, key: keyOf(object), digest: shortHash(serialiser.json(object)), workload, text: undefined };
}

const LARGE = 16_384;
let serialiser = new Serialiser();

/** Parts are remembered by identity, and a coded trait may give a value that its program changes between two plans. */
export function forgetParts(): void {
  serialiser = new Serialiser();
}

/** Each cluster may have its own copy of a large object, so only those that were used lately are kept. */
const large = new RecentCache<Document, Buffer>(64 * 2 ** 20, ({ length }) => length);

/** Its YAML document, with Fanfold's label and annotation. */
export function textOf(document: Document): string {
  return document.text ?? contentOf(document).toString();
}

/** The same, but as bytes if it is large, since many files may share those. */
export function contentOf(document: Document): string | Buffer {
  if (document.text !== undefined && document.text.length < LARGE) return document.text;
  const known = large.get(document);
  if (known) return known;
  const text = document.text ?? serialiser.yaml(withMarks(document as Manifest));
  if (text.length < LARGE) return ((document as Manifest).text = text);
  const bytes = Buffer.from(text);
  large.set(document, bytes);
  return bytes;
}

function withMarks({ object, workload, digest }: Manifest): KubeObject {
  const { metadata } = object;
  const labels = withFields(metadata.labels, { [WORKLOAD_LABEL]: workload });
  const annotations = withFields(metadata.annotations, { [DIGEST_ANNOTATION]: digest });
  return { ...object, metadata: withFields(metadata, { labels, annotations }) };
}
