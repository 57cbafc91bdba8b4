import type { Bundle, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, RecentCache } from '../../core/collections.js';
import { WORKLOAD_LABEL, withoutMarks } from '../../core/kube/marks.js';
import { noFlags } from '../../core/model/flags.js';
import { MANIFESTS, NAMESPACES_UNIT } from '../../output/layout.js';
import type { IntactFile, Output, StoredObject } from '../../output/output.js';
import { revisionOf } from '../../output/revision.js';

/** Turns the previous output back into Bundles, so that a held cluster can keep its files. Equal files share one. */
export class PreviousBundles {
  private readonly objects = new RecentCache<StoredObject, RenderedObject>();
  private readonly alike = new RecentCache<IntactFile, Map<string, Bundle>>(256);
  private readonly units = new Map<string, Bundle | null>();

  constructor(readonly output: Output) {}

  /** A workload's files on a cluster, without its Namespaces; nothing if they were edited. */
  bundle(workload: string, cluster: string): Bundle | undefined {
    return getOrCreate(this.units, `${cluster}/${workload}`, () => this.read(workload, cluster) ?? null) ?? undefined;
  }

  /** A cluster's Namespaces; nothing if their file was edited. */
  namespaces(cluster: string): readonly RenderedObject[] | undefined {
    const stored = this.output.intactFile(cluster, NAMESPACES_UNIT)?.objects();
    return stored?.map((each) => this.toRendered(each, `${cluster}/${NAMESPACES_UNIT}`));
  }

  private read(workload: string, cluster: string): Bundle | undefined {
    const { output } = this;
    const intact = output.intactFile(cluster, workload);
    if (intact === undefined) return undefined;
    const files = [...output.sealed(cluster, workload)].filter(([name]) => name.endsWith('.yaml'));
    const alike = getOrCreate(this.alike, intact, () => new Map<string, Bundle>());
    const read = (): RenderedObject[] =>
      intact.objects().map((each) => this.toRendered(each, `${cluster}/${workload}`));
    let objects: RenderedObject[] | undefined;
    return getOrCreate(alike, [workload, ...files.flat()].join('\0'), () => ({
      workload,
      // A promotion replaces many of these files without a look at their objects.
      get objects() {
        objects ??= read();
        return objects;
      },
      namespaces: [],
      sealed: new Map([...output.sealedFiles(cluster, workload)].filter(([name]) => name.endsWith('.yaml'))),
      revision: revisionOf(
        intact.digests(),
        files.map(([, text]) => text),
      ),
    }));
  }

  private toRendered(stored: StoredObject, folder: string): RenderedObject {
    return getOrCreate(this.objects, stored, () => ({
      ...stored,
      object: withoutMarks(stored.object),
      workload: stored.object.metadata.labels?.[WORKLOAD_LABEL] ?? '',
      origin: this.output.originOf(`${folder}/${MANIFESTS}`),
      flags: noFlags,
    }));
  }
}
