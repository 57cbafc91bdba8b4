// A rendered batch as the cache keeps it and as threads send it. Most objects of a large fleet are never looked at after
// rendering, so they are kept apart, and unpacked only when one of them is asked for.
import { deserialize, serialize } from 'node:v8';
import type { Bundle, RenderedObject } from '../compile/render/bundle.js';
import type { Rendered } from '../compile/render/engine/render-batch.js';
import type { Span } from '../core/bytes.js';
import { getOrCreate } from '../core/collections.js';
import { hashOfDocuments } from '../output/files.js';

/** It holds no YAML. The hash of each file shows whether that is needed. */
export interface Packed {
  readonly outline: Uint8Array;
  readonly bodies: Uint8Array;
}

/** Where the YAML of each object is, in lists that are quick to send. */
export interface Spans {
  readonly memories: readonly (SharedArrayBuffer | undefined)[];
  readonly bounds: Int32Array;
}

const LAZY = ['object', 'origin', 'source'] as const;
type Body = Pick<RenderedObject, (typeof LAZY)[number]>;
/** What the clusters' copies of an object mostly have in common. */
type Head = Omit<RenderedObject, keyof Body | 'digest' | 'cast' | 'text' | 'span'>;

interface BundleOutline extends Omit<Bundle, 'objects' | 'unmarked'> {
  readonly objects: readonly number[];
  readonly unmarked?: BundleOutline;
  readonly hash?: string;
}

interface Outline extends Omit<Rendered, 'bundles'> {
  readonly bundles: readonly (BundleOutline | undefined)[];
  readonly heads: readonly Head[];
  readonly digests: readonly string[];
}

export function pack(rendered: Rendered): { packed: Packed; objects: readonly RenderedObject[] } {
  const places = new Map<RenderedObject, number>();
  const outlines = new Map<Bundle, BundleOutline>();
  const outlineOf = (bundle: Bundle, hash?: string): BundleOutline => ({
    ...bundle,
    objects: bundle.objects.map((each) => getOrCreate(places, each, () => places.size)),
    unmarked: bundle.unmarked && outlineOf(bundle.unmarked),
    hash,
  });
  const bundles = rendered.bundles.map(
    (bundle) => bundle && getOrCreate(outlines, bundle, () => outlineOf(bundle, hashOfDocuments(bundle.objects))),
  );
  const objects = [...places.keys()];
  const latest = new Map<string, Head>();
  const heads = objects.map(({ key, workload, flags, clusterKey, recent, object: { apiVersion, kind } }) => {
    const like = latest.get(key);
    const isSame = like?.flags === flags && like.recent === recent && like.clusterKey === clusterKey;
    if (isSame && like.type?.apiVersion === apiVersion) return like;
    const head = { key, workload, flags, clusterKey, recent, type: { apiVersion, kind } };
    latest.set(key, head);
    return head;
  });
  const outline: Outline = { ...rendered, bundles, heads, digests: objects.map(({ digest }) => digest) };
  const bodies = LAZY.map((field) => objects.map((each) => each[field]));
  return { packed: { outline: serialize(outline), bodies: serialize(bodies) }, objects };
}

export function spansOf(objects: readonly RenderedObject[]): Spans {
  return {
    memories: objects.map(({ span }) => span?.memory),
    bounds: Int32Array.from(objects.flatMap(({ span }) => [span?.start ?? 0, span?.end ?? 0])),
  };
}

export function unpack(packed: Packed, spans?: Spans): Rendered {
  const { bundles, heads, digests, ...rest } = deserialize(packed.outline) as Outline;
  let bytes: Uint8Array | undefined = packed.bodies;
  let lists: unknown[][] = [];
  const bodies = (): unknown[][] => {
    if (bytes) [lists, bytes] = [deserialize(bytes) as unknown[][], undefined];
    return lists;
  };
  const objects = heads.map((head, place) => {
    const memory = spans?.memories[place];
    const span = memory && { memory, start: spans.bounds[2 * place] ?? 0, end: spans.bounds[2 * place + 1] ?? 0 };
    return new Unpacked(head, digests[place] ?? '', span, bodies, place);
  });
  const made = new Map<BundleOutline, Bundle>();
  const bundleOf = ({ hash, unmarked, objects: places, ...outline }: BundleOutline): Bundle => {
    const own = places.map((place) => objects[place] as RenderedObject);
    if (hash) hashOfDocuments(own, hash);
    return { objects: own, unmarked: unmarked && bundleOf(unmarked), ...outline };
  };
  return { ...rest, bundles: bundles.map((each) => each && getOrCreate(made, each, () => bundleOf(each))) };
}

class Unpacked implements RenderedObject {
  declare readonly object: Body['object'];
  declare readonly origin: Body['origin'];
  readonly key: string;
  readonly workload: string;
  readonly type: Head['type'];
  readonly flags: Head['flags'];
  readonly clusterKey: Head['clusterKey'];
  readonly recent: Head['recent'];
  text?: string;
  readonly #bodies: () => unknown[][];
  readonly #place: number;

  /** They are put on each instance, so that a copy made with `...` has these fields too. */
  static readonly #getters = LAZY.map((_field, index) => ({
    enumerable: true,
    get(this: Unpacked): unknown {
      return this.#bodies()[index]?.[this.#place];
    },
  }));

  constructor(
    head: Head,
    readonly digest: string,
    public span: Span | undefined,
    bodies: () => unknown[][],
    place: number,
  ) {
    ({ key: this.key, workload: this.workload, type: this.type, flags: this.flags } = head);
    ({ clusterKey: this.clusterKey, recent: this.recent } = head);
    this.#bodies = bodies;
    this.#place = place;
    LAZY.forEach((field, index) => Object.defineProperty(this, field, Unpacked.#getters[index] ?? {}));
  }
}
