import { noFlags } from '../../compile/place/placement.js';
import type { Bundle, Manifest, RenderedObject } from '../../compile/render/bundle.js';
import { revisionOf } from '../../compile/render/manifest.js';
import { getOrCreate, RecentCache } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { StringMap } from '../../core/json.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { isKubeObject, type KubeObject } from '../../core/kube/object.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import { splitDocuments } from '../../core/kube/yaml/read-own.js';
import type { SealedFile } from '../../core/model/fleet.js';
import type { Origin } from '../../core/origin.js';
import { isIntact } from '../../output/files.js';
import { MANIFESTS, NAMESPACES_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';

/** An object as the previous output has it. */
export interface Shelved extends RenderedObject {
  /** The workload that its label names. */
  readonly owner: string;
}

interface Reading {
  readonly text: string;
  readonly objects: readonly Shelved[] | undefined;
}

const NOTHING: readonly Shelved[] = [];

/** Turns the previous output back into Bundles. Like files are parsed once, and give the same Bundle. */
export class Shelf {
  /** By first line, which is a checksum and far quicker to look up than the whole text. */
  private readonly readings = new RecentCache<string, Reading>(256);
  private readonly documents = new RecentCache<string, Shelved>();
  private readonly seals = new RecentCache<string, SealedFile>(256);
  private readonly bundles = new RecentCache<readonly Shelved[], Map<string, Bundle>>(256);
  private readonly units = new Map<string, Bundle | null>();

  constructor(readonly output: Output) {}

  /** A workload's files on a cluster, without its Namespaces; nothing when they are not as a build wrote them. */
  bundle(workload: string, cluster: string): Bundle | undefined {
    return getOrCreate(this.units, `${cluster}/${workload}`, () => this.read(workload, cluster) ?? null) ?? undefined;
  }

  /** A cluster's Namespaces; nothing when their file is not as a build wrote it. */
  namespaces(cluster: string): readonly Shelved[] | undefined {
    return this.objectsIn(`${cluster}/${NAMESPACES_UNIT}/${MANIFESTS}`);
  }

  private read(workload: string, cluster: string): Bundle | undefined {
    const objects = this.objectsIn(`${cluster}/${workload}/${MANIFESTS}`);
    if (objects === undefined) return undefined;
    const files = [...this.output.sealed(cluster, workload)].filter(([name]) => name.endsWith('.yaml'));
    const alike = getOrCreate(this.bundles, objects, () => new Map<string, Bundle>());
    return getOrCreate(alike, [workload, ...files.flat()].join('\0'), () => ({
      workload,
      objects,
      namespaces: [],
      sealed: new Map(files.map(([name, text]) => [name, this.sealedFile(`${cluster}/${workload}/${name}`, text)])),
      revision: revisionOf(
        objects.map(({ digest }) => digest),
        files.map(([, text]) => text),
      ),
    }));
  }

  private objectsIn(path: string): readonly Shelved[] | undefined {
    const text = this.output.tree.read(path);
    if (text === undefined) return NOTHING;
    const header = text.slice(0, text.indexOf('\n'));
    const known = this.readings.get(header);
    if (known?.text === text) return known.objects;
    const objects = isIntact(text) ? this.parse(text, this.output.originOf(path)) : undefined;
    this.readings.set(header, { text, objects });
    return objects;
  }

  private parse(file: string, origin: Origin): Shelved[] | undefined {
    const objects = splitDocuments(file).map((text) => this.documents.get(text) ?? this.shelve(text, origin));
    return objects.every((each) => each !== undefined) ? objects : undefined;
  }

  private shelve(text: string, origin: Origin): Shelved | undefined {
    const stored = this.output.parse(text);
    if (stored === undefined) return undefined;
    const owner = stored.object.metadata.labels?.[WORKLOAD_LABEL] ?? '';
    const shelved = { ...stored, object: withoutMarks(stored.object), owner, origin, flags: noFlags };
    this.documents.set(text, shelved);
    return shelved;
  }

  private sealedFile(path: string, text: string): SealedFile {
    return getOrCreate(this.seals, text, () => {
      const file = `${this.output.folder}/${path}`;
      const objects = readDocuments(text, file, new Diagnostics()).flatMap(({ value, origin }) =>
        isKubeObject(value) ? { object: value, origin, ownDocument: false } : [],
      );
      return { file, text, objects };
    });
  }
}

function withoutMarks({ metadata: { labels, annotations, ...metadata }, ...object }: KubeObject): Manifest['object'] {
  const rest = (field: string, map: StringMap | undefined, mark: string): Record<string, StringMap> => {
    const entries = Object.entries(map ?? {}).filter(([key]) => key !== mark);
    return entries.length > 0 ? { [field]: Object.fromEntries(entries) } : {};
  };
  return {
    ...object,
    metadata: {
      ...metadata,
      ...rest('labels', labels, WORKLOAD_LABEL),
      ...rest('annotations', annotations, DIGEST_ANNOTATION),
    },
  };
}
