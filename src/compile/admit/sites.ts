import { getOrCreate, groupBy, withFields } from '../../core/collections.js';
import { groupOf, identityKey, keyOf, nameOfKey } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import { NAMESPACES_UNIT } from '../../output/layout.js';
import { type Manifest, textOf, typeOf } from '../../output/manifest.js';
import { revisionOf } from '../../output/revision.js';
import type { Bundle, Bundles, NamespaceClaim, RenderedObject } from '../render/bundle.js';
import { syncSettings } from '../sync/settings.js';
import { isFilledByFlux } from '../sync/variables.js';
import { Forms, type Written } from './forms.js';

/** An object that is to be judged. Clusters that get the same object share one Subject. */
export interface Subject extends Manifest, Written, Pick<RenderedObject, 'origin' | 'recent'> {
  /** The ConfigMap that Fanfold adds to show that a Secret has changed. No source file or trait can change it. */
  readonly isOurs?: boolean;
  /** For a Namespace: the workloads' copies that it was merged from. */
  readonly claims?: readonly NamespaceClaim[];
}

/** The workload, or the unit of the Namespaces. */
export const unitOf = ({ workload, claims }: Subject): string => (claims ? NAMESPACES_UNIT : workload);

/** A SOPS file has no digests, so its text stands for each of its objects. */
export const digestOfSealed = (text: string): string => revisionOf([], [text]);

const forms = new WeakMap<Subject, Forms>();
const byKind = new WeakMap<readonly Subject[], Map<string, Subject[]>>();

/** A cluster with all that the source gives it, once every wave is open. */
export class Site {
  /** Clusters that get the same unit share its list. */
  readonly units = new Map<string, readonly Subject[]>();

  constructor(
    readonly cluster: Cluster,
    readonly catalogue: Catalogue,
  ) {}

  all(group: string, kind: string): Subject[] {
    const found: Subject[] = [];
    for (const subjects of this.units.values()) {
      const kinds = getOrCreate(byKind, subjects, () => new Map<string, Subject[]>());
      const alike = getOrCreate(kinds, kind, () => subjects.filter((each) => typeOf(each).kind === kind));
      for (const each of alike) if (groupOf(typeOf(each).apiVersion) === group) found.push(each);
    }
    return found;
  }

  find(key: string): Subject | undefined {
    const { group = '', kind } = nameOfKey(key);
    return this.all(group, kind).find((subject) => subject.key === key);
  }

  /** For the few objects that judges look up, such as Namespaces and parameters. */
  formsOf(subject: Subject): Forms {
    return getOrCreate(forms, subject, () => new Forms(subject, this.catalogue));
  }

  get namespaces(): readonly Subject[] | undefined {
    return this.units.get(NAMESPACES_UNIT);
  }

  namespace(name: string): Subject | undefined {
    return this.namespaces?.find(({ object }) => object.metadata.name === name);
  }
}

export const crdKeyOf = (name: string): string =>
  identityKey({ group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition', name });

/** One that stays for a kept workload has no claim, and says itself whose it is. */
type MergedNamespace = Manifest & Partial<Pick<RenderedObject, 'origin'>>;

export interface Rendered {
  readonly fleet: Fleet;
  readonly wanted: Bundles;
  /** Each cluster's Namespaces, merged from its workloads' copies. */
  readonly namespaces: ReadonlyMap<string, readonly MergedNamespace[]>;
  readonly catalogueOf: (cluster: Cluster) => Catalogue;
}

export function sitesOf({ fleet, wanted, namespaces, catalogueOf }: Rendered): Site[] {
  const syncOf = syncSettings(fleet);
  const subjects = new Map<RenderedObject, Subject>();
  const lists = new Map<object, readonly Subject[]>();

  const subjectsOf = ({ workload, objects, sealed, unmarked }: Bundle, cluster: string): readonly Subject[] => {
    const isFilled = isFilledByFlux({ settings: syncOf(workload, cluster), output: fleet.settings.output });
    // Nearly every object is its own Subject, which spares a copy of each.
    if (!isFilled && !unmarked && sealed.size === 0) return objects;
    const plain = objects.map((each, index): Subject => {
      const [isOurs, isFilledLater] = [index === unmarked?.objects.length, isFilled && textOf(each).includes('${')];
      return isOurs || isFilledLater ? getOrCreate(subjects, each, () => ({ ...each, isOurs, isFilledLater })) : each;
    });
    const encrypted = [...sealed.values()].flatMap(({ objects, text }) =>
      objects.map(({ object, origin }) => ({
        object,
        key: keyOf(object),
        digest: digestOfSealed(text),
        text: '',
        origin,
        workload,
        isSealed: true,
      })),
    );
    return [...plain, ...encrypted];
  };
  const namespacesOf = (merged: readonly MergedNamespace[], cluster: string): Subject[] => {
    const claims = [...wanted.values()].flatMap((byCluster) => byCluster.get(cluster)?.namespaces ?? []);
    const byName = groupBy(claims, ({ object }) => object.metadata.name);
    return merged.map((manifest) => {
      const own = byName.get(manifest.object.metadata.name) ?? [];
      const owner = own.find(({ created }) => !created) ??
        own[0] ?? { workload: manifest.workload, origin: manifest.origin ?? fleet.settings.origin };
      const recent = own.flatMap((claim) => claim.recent ?? []);
      const isFilledLater = fleet.settings.output.flux && textOf(manifest).includes('${');
      const { origin, workload } = owner;
      // The text holds the workload as a label, so it must be made before that is replaced.
      const text = workload === manifest.workload ? manifest.text : textOf(manifest);
      return withFields(manifest, { text, origin, recent, workload, claims: own, isFilledLater });
    });
  };

  return fleet.clusters.map((cluster) => {
    const { name } = cluster;
    const site = new Site(cluster, catalogueOf(cluster));
    const merged = namespaces.get(name);
    if (merged)
      site.units.set(
        NAMESPACES_UNIT,
        getOrCreate(lists, merged, () => namespacesOf(merged, name)),
      );
    for (const [workload, byCluster] of wanted) {
      const bundle = byCluster.get(name);
      if (bundle)
        site.units.set(
          workload,
          getOrCreate(lists, bundle, () => subjectsOf(bundle, name)),
        );
    }
    return site;
  });
}
