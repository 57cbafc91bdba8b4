import type { Bundle, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, RecentCache } from '../../core/collections.js';
import { WORKLOAD_LABEL, withoutMarks } from '../../core/kube/marks.js';
import type { KubeObject } from '../../core/kube/object.js';
import { noFlags } from '../../core/model/flags.js';
import { MANIFESTS, NAMESPACES_UNIT } from '../../output/layout.js';
import { digestsIn } from '../../output/manifests-reader.js';
import type { IntactFile, Output } from '../../output/output.js';
import { revisionOf } from '../../output/revision.js';

/** Turns the previous output back into Bundles, so that a held cluster can keep its files. Equal files share one. */
export class PreviousBundles {
  private readonly objects = new RecentCache<string, RenderedObject>();
  private readonly alike = new RecentCache<IntactFile, Map<string, Bundle>>(256);
  private readonly units = new Map<string, Bundle | null>();

  constructor(readonly output: Output) {}

  /** A workload's files on a cluster, without its Namespaces; nothing if they were edited. */
  bundle(workload: string, cluster: string): Bundle | undefined {
    return getOrCreate(this.units, `${cluster}/${workload}`, () => this.read(workload, cluster) ?? null) ?? undefined;
  }

  /** A cluster's Namespaces; nothing if their file was edited. */
  namespaces(cluster: string): readonly RenderedObject[] | undefined {
    const stored = this.output.intactFile(cluster, NAMESPACES_UNIT)?.documents();
    return stored?.map((each) => this.toRendered(each, `${cluster}/${NAMESPACES_UNIT}`));
  }

  private read(workload: string, cluster: string): Bundle | undefined {
    const { output } = this;
    const intact = output.intactFile(cluster, workload);
    if (intact === undefined) return undefined;
    const files = [...output.sealed(cluster, workload)].filter(([name]) => name.endsWith('.yaml'));
    const alike = getOrCreate(this.alike, intact, () => new Map<string, Bundle>());
    const read = (): RenderedObject[] =>
      intact.documents().map((each) => this.toRendered(each, `${cluster}/${workload}`));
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

  /** Most held objects are only written out again, so each is parsed when it is first read. */
  private toRendered(document: string, folder: string): RenderedObject {
    const known = this.objects.get(document);
    if (known) return known;
    // A copy, because a slice would keep its whole file in memory.
    const [{ output }, text, path] = [this, structuredClone(document), `${folder}/${MANIFESTS}`];
    const { key, object: type } = output.identify(text) ?? output.unreadable(path);
    const marked = (): KubeObject => (output.parse(text) ?? output.unreadable(path)).object;
    let object: KubeObject | undefined;
    const rendered = {
      ...{ key, type, text, digest: digestsIn(text)[0] ?? '', origin: output.originOf(path), flags: noFlags },
      get object() {
        return (object ??= withoutMarks(marked()));
      },
      get workload() {
        return marked().metadata.labels?.[WORKLOAD_LABEL] ?? '';
      },
    };
    this.objects.set(text, rendered);
    return rendered;
  }
}
