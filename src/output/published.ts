import { getOrCreate, RecentCache } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { isKubeObject, keyOf } from '../core/kube/object.js';
import { readDocuments } from '../core/kube/yaml/read.js';
import { fileOrigin } from '../core/origin.js';
import { type Interests, readInterests } from '../deliver/plan/reporting.js';
import { isWorkloadUnit, MANIFESTS } from './layout.js';
import type { Output, StoredObject } from './output.js';

/** The output that the clusters sync, as the collector asks about it. */
export class Published {
  /** By workload. */
  readonly interests: ReadonlyMap<string, Interests>;
  /** The clusters of each workload, both in name order. */
  readonly workloads: ReadonlyMap<string, readonly string[]>;
  private readonly revisions = new Map<string, string>();
  private readonly asked = new Map<string, ReadonlySet<string>>();
  private readonly unsealed = new RecentCache<string, StoredObject[]>(256);

  /** Damage in the output goes to `diagnostics`, also when it is found later. */
  constructor(
    readonly output: Output,
    private readonly diagnostics: Diagnostics,
  ) {
    this.interests = readInterests(output, diagnostics);
    const workloads = new Map<string, string[]>();
    for (const cluster of output.clusters) {
      for (const workload of this.workloadsOn(cluster)) getOrCreate(workloads, workload, () => []).push(cluster);
    }
    this.workloads = new Map([...workloads.keys()].sort().map((name) => [name, workloads.get(name) ?? []]));
  }

  workloadsOn(cluster: string): string[] {
    return [...this.output.units(cluster).keys()].filter(isWorkloadUnit);
  }

  revision(cluster: string, workload: string): string {
    return getOrCreate(this.revisions, `${cluster}/${workload}`, () => this.output.revision(cluster, workload) ?? '');
  }

  /** Whether a policy asks for the status of the object that is rendered under this key. */
  wantsStatus(workload: string, key: string): boolean {
    if (!this.interests.has(workload)) return false;
    const keysIn = (interests: Interests = {}): Set<string> =>
      new Set(Object.values(interests).flatMap(({ renderedAs }) => Object.keys(renderedAs)));
    return getOrCreate(this.asked, workload, () => keysIn(this.interests.get(workload))).has(key);
  }

  /** A unit's objects, with those of its SOPS files. One that cannot be read must not pass for well by its absence. */
  objects(cluster: string, unit: string): StoredObject[] {
    const objects = this.output.documents(cluster, unit).flatMap((text) => {
      const stored = this.output.parse(text);
      if (stored === undefined) this.reportUnreadable(`${cluster}/${unit}/${MANIFESTS}`);
      return stored ?? [];
    });
    for (const text of this.output.sealed(cluster, unit).values()) {
      objects.push(...getOrCreate(this.unsealed, text, () => outlinesIn(text)));
    }
    return objects;
  }

  private reportUnreadable(path: string): void {
    this.diagnostics.error(
      fileOrigin(`${this.output.folder}/${path}`),
      'this published file holds a document that cannot be read',
      'Build and publish again, which restores it.',
    );
  }
}

/** Of a SOPS file only the types and the metadata can be read. */
function outlinesIn(text: string): StoredObject[] {
  return readDocuments(text, '', new Diagnostics()).flatMap(({ value }) => {
    if (!isKubeObject(value)) return [];
    const object = { apiVersion: value.apiVersion, kind: value.kind, metadata: value.metadata };
    return { object, key: keyOf(object), digest: '', text: '' };
  });
}
