import { getOrCreate, groupBy, RecentCache } from '../../core/collections.js';
import { type KubeObject, keyOf } from '../../core/kube/object.js';
import { isWorkloadUnit } from '../../output/layout.js';
import { type Manifest, textOf } from '../../output/manifest.js';
import { digestsIn, type ManifestsFile } from '../../output/manifests-reader.js';
import type { Output } from '../../output/output.js';
import { digestOfSealed, type Site, type Subject, unitOf } from './sites.js';

/** An object as a cluster has it now. */
export interface Earlier {
  readonly digest: string;
  /** Its document. Empty for an object in a SOPS file. */
  text(): string;
  object(): KubeObject | undefined;
}

/** Finds in the previous output what each object updates. */
export class Published {
  private readonly indexes = new RecentCache<ManifestsFile, Map<string | undefined, string[]>>(64);
  private readonly leaving = new Map<Site, string[]>();

  constructor(private readonly output: Output) {}

  /** Equal for the clusters that have the same files for this unit. */
  versionOf(site: Site, unit: string): string {
    return this.homesOf(site, unit)
      .map((home) => {
        const hash = this.output.manifestsFile(site.cluster.name, home).hash() ?? site.cluster.name;
        return [hash, ...this.output.sealed(site.cluster.name, home).values()].join();
      })
      .join();
  }

  find(site: Site, subject: Subject): Earlier | undefined {
    const [{ output }, cluster] = [this, site.cluster.name];
    for (const home of this.homesOf(site, unitOf(subject))) {
      if (subject.isSealed) {
        for (const { text, objects } of output.sealedFiles(cluster, home).values()) {
          const same = objects.find(({ object }) => keyOf(object) === subject.key);
          if (same) return { digest: digestOfSealed(text), text: () => '', object: () => same.object };
        }
        continue;
      }
      const file = output.manifestsFile(cluster, home);
      const planned = file.planned?.find((each): each is Manifest => 'key' in each && each.key === subject.key);
      const index = (): Map<string | undefined, string[]> =>
        getOrCreate(this.indexes, file, () => groupBy(file.documents(), (text) => output.identify(text)?.key));
      const [found] = planned ? [planned] : (index().get(subject.key) ?? []).map((text) => ({ text }));
      if (found === undefined) continue;
      const digest = 'digest' in found ? found.digest : (digestsIn(found.text)[0] ?? '');
      return { digest, text: () => textOf(found), object: () => output.parse(textOf(found))?.object };
    }
    return undefined;
  }

  /** The unit, and those that are leaving the cluster: the objects of a renamed workload are updated, not made. */
  private homesOf(site: Site, unit: string): string[] {
    const units = this.output.units(site.cluster.name);
    const leaving = getOrCreate(this.leaving, site, () =>
      [...units.keys()].filter((each) => isWorkloadUnit(each) && !site.units.has(each)),
    );
    return units.has(unit) ? [unit, ...leaving] : leaving;
  }
}
