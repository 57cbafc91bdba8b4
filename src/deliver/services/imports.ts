import { inspect } from '../../compile/render/engine/inspect.js';
import { initialState } from '../../compile/render/engine/object-state.js';
import { compareText, getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import { applyRank } from '../../core/kube/order.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { multiclusterApiVersion } from '../../core/kube/schemas/multicluster.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { noFlags } from '../../core/model/flags.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import { fileAndLine } from '../../core/origin.js';
import { type Manifest, toManifest } from '../../output/manifest.js';
import { type BundleIndex, isMulticlusterDefinition } from './bundle-index.js';
import { describeService, type Service } from './decide.js';
import { carriesTraffic, derivedService, endpointSlices, importedOf, serviceImport } from './objects.js';

/** The objects that a cluster imports. */
interface ClusterImports {
  readonly manifests: readonly Manifest[];
  /** The service that each object belongs to, by the object's key. */
  readonly owners: ReadonlyMap<string, Service>;
  /** The collisions with each Bundle's own objects, once they have been looked for. */
  readonly collisions: Map<BundleIndex, Diagnostics>;
}

/** Renders what each cluster imports. Each object is made once, and clusters with the same imports share one list. */
export class ImportRenderer {
  private readonly serialiser = new Serialiser();
  private readonly ids = new Map<object, number>();
  private readonly catalogues = new Map<string, Catalogue>();
  private readonly rendered = new Map<string, ClusterImports>();
  private readonly serviceImports = new Map<string, readonly Manifest[]>();
  private readonly traffic = new Map<Service, readonly Manifest[]>();
  private readonly pulled: readonly KubeObject[];

  constructor(
    private readonly fleet: Fleet,
    private readonly diagnostics: Diagnostics,
  ) {
    this.pulled = fleet.pulledSchemas.filter(isMulticlusterDefinition);
  }

  manifestsFor(cluster: Cluster, services: readonly Service[], indexes: readonly BundleIndex[]): readonly Manifest[] {
    const catalogue = this.catalogueOf(cluster, indexes);
    const key = this.keyOf([catalogue, ...services]);
    const imports = getOrCreate(this.rendered, key, () => this.render(services, catalogue));
    for (const index of indexes) {
      const problems = getOrCreate(imports.collisions, index, () => findCollisions(imports, index));
      this.diagnostics.include(problems, cluster.name, index.workload);
    }
    return imports.manifests;
  }

  private render(services: readonly Service[], catalogue: Catalogue): ClusterImports {
    const made = services.flatMap((service) => {
      const manifests = [...this.importOf(service, catalogue), ...this.trafficOf(service, catalogue)];
      return manifests.map((manifest) => ({ manifest, service }));
    });
    const manifests = [...groupBy(made, ({ manifest }) => applyRank(manifest.object))]
      .sort(([a], [b]) => a - b)
      .flatMap(([, alike]) => alike.map(({ manifest }) => manifest).sort((a, b) => compareText(a.key, b.key)));
    const owners = new Map(made.map(({ manifest, service }) => [manifest.key, service]));
    return { manifests, owners, collisions: new Map() };
  }

  private importOf(service: Service, catalogue: Catalogue): readonly Manifest[] {
    return getOrCreate(this.serviceImports, this.keyOf([catalogue, service]), () => {
      const imported = importedOf(service);
      if (!imported) return [];
      return this.finish([serviceImport(imported, multiclusterApiVersion(catalogue.apis))], service, catalogue);
    });
  }

  /** The Service and EndpointSlices. Every Kubernetes version has their fields, so any one catalogue can check them. */
  private trafficOf(service: Service, catalogue: Catalogue): readonly Manifest[] {
    return getOrCreate(this.traffic, service, () => {
      const imported = importedOf(service);
      if (!imported || !carriesTraffic(imported)) return [];
      const slices = imported.exports.flatMap((each) => endpointSlices(imported, each));
      return this.finish([derivedService(imported), ...slices], service, catalogue);
    });
  }

  /** Validates and serialises. Problems are reported at the oldest export, which decides what the objects hold. */
  private finish(objects: readonly KubeObject[], { valid, state }: Service, catalogue: Catalogue): Manifest[] {
    const { serialiser, diagnostics } = this;
    // The schemas of these kinds are built in, so none is unknown.
    const inspection = { catalogue, serialiser, validation: this.fleet.settings.validation, onUnknownKind: () => {} };
    return objects.map((object) => {
      const origin = valid[0]?.origin ?? this.fleet.settings.origin;
      inspect(initialState(object, { origin, flags: noFlags }, false), undefined, inspection, diagnostics);
      return toManifest(object, state.import?.workload ?? '', serialiser);
    });
  }

  /** The cluster's own CRDs decide which version of ServiceImport it accepts, and which fields. */
  private catalogueOf({ kubernetesVersion, apis }: Cluster, indexes: readonly BundleIndex[]): Catalogue {
    const builtIn = Catalogue.builtIn(kubernetesVersion);
    const definitions = indexes.flatMap((each) => each.definitions);
    return getOrCreate(this.catalogues, `${this.keyOf([builtIn, ...definitions])} ${apis.join()}`, () =>
      builtIn.withApis(apis).withDefinitions([...this.pulled, ...definitions]),
    );
  }

  private keyOf(values: readonly object[]): string {
    return values.map((value) => getOrCreate(this.ids, value, () => this.ids.size)).join();
  }
}

function findCollisions({ owners }: ClusterImports, { watched }: BundleIndex): Diagnostics {
  const found = new Diagnostics();
  for (const { key, object, origin } of watched.values()) {
    const service = owners.get(key);
    const oldest = service?.valid[0];
    if (service === undefined || oldest === undefined) continue;
    const source = `${describeService(service.state.service)}, exported at ${fileAndLine(oldest.origin)}`;
    found.error(
      origin,
      `${describeObject(object)} collides with the one that Fanfold writes for ${source}`,
      `${object.kind === 'ServiceImport' ? 'Remove' : 'Rename'} it, or set "services: {imports: check}" in fanfold.yaml so that Fanfold writes none.`,
    );
  }
  return found;
}
