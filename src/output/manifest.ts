import { bytesAt, type Span, store } from '../core/bytes.js';
import { getOrCreate, RecentCache, withFields } from '../core/collections.js';
import { shortHash } from '../core/hash.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../core/kube/marks.js';
import { type KubeObject, type KubeType, keyOf } from '../core/kube/object.js';
import { Serialiser } from '../core/kube/yaml/write.js';
import { type Cast, hole, type Mould, type Stencil, stencilOf, withHoles } from '../core/moulds.js';

/** An object as it is written. */
export interface Manifest {
  /** Without Fanfold's workload label and digest annotation. */
  readonly object: KubeObject;
  /** As given by `keyOf`. */
  readonly key: string;
  readonly digest: string;
  /** The value of that label. */
  readonly workload: string;
  /** For one whose `object` is unpacked only when it is read. */
  readonly type?: KubeType;
  /** Makes its YAML quicker to write. */
  readonly cast?: Cast;
  /** Where `textOf` and `contentOf` keep their answers. An object that is published as it is needs neither. */
  text?: string;
  span?: Span;
}

/** One document of a manifests file. */
export type Document = Manifest | { readonly text: string; span?: Span };

export function toManifest(object: KubeObject, workload: string, serialiser: Serialiser, cast?: Cast): Manifest {
  const digest = shortHash(serialiser.json(object, cast));
  return { object, key: keyOf(object), digest, workload, cast, type: undefined, text: undefined, span: undefined };
}

/** Prefer it to `object` in a loop over the whole fleet. */
export function typeOf(manifest: Manifest): KubeType {
  return manifest.type ?? manifest.object;
}

export const SEPARATOR = '---\n';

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
  if (document.text !== undefined) return document.text;
  const content = contentOf(document);
  if (Buffer.isBuffer(content)) return content.toString();
  return ((document as Manifest).text = bytesAt(content).toString());
}

/** The same, in a form that many files can share. A Span has a separator after it. */
export function contentOf(document: Document): Span | Buffer {
  if (document.span) return document.span;
  const known = large.get(document);
  if (known) return known;
  const text = document.text ?? yamlOf(document as Manifest);
  if (text.length < LARGE) {
    const { memory, start, end } = store(text + SEPARATOR);
    return (document.span = { memory, start, end: end - SEPARATOR.length });
  }
  const bytes = Buffer.from(text);
  large.set(document, bytes);
  return bytes;
}

const stencils = new WeakMap<Mould, Stencil | null>();

function yamlOf(manifest: Manifest): string {
  const { cast, workload, digest } = manifest;
  const stencil = cast && getOrCreate(stencils, cast.mould, () => stencilFor(cast.mould, workload));
  const text = stencil && serialiser.yamlLike(stencil, [...cast.values, digest]);
  return text ?? serialiser.yaml(withMarks(manifest.object, workload, digest));
}

/** The last hole is for the digest. */
function stencilFor(mould: Mould, workload: string): Stencil | null {
  const { length } = mould.paths;
  return stencilOf(serialiser.yaml(withMarks(withHoles(mould) as KubeObject, workload, hole(length))), length + 1);
}

function withMarks(object: KubeObject, workload: string, digest: string): KubeObject {
  const { metadata } = object;
  const labels = withFields(metadata.labels, { [WORKLOAD_LABEL]: workload });
  const annotations = withFields(metadata.annotations, { [DIGEST_ANNOTATION]: digest });
  return { ...object, metadata: withFields(metadata, { labels, annotations }) };
}
