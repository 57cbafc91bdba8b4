import type { Manifest } from '../../compile/render/bundle.js';
import { inspect } from '../../compile/render/inspect.js';
import { firstForm } from '../../compile/render/item.js';
import { toManifest } from '../../compile/render/manifest.js';
import { compareText, getOrCreate, groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import { applyRank } from '../../core/kube/order.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { multiclusterApiVersion } from '../../core/kube/schemas/multicluster.js';
import { Serialiser } from '../../core/kube/yaml/write.js';
import { noFlags } from '../../core/model/flags.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import { fileAndLine, type Origin } from '../../core/origin.js';
import type { Service } from './decide.js';
import { type Holdings, isMulticlusterDefinition } from './holdings.js';
import { carriesTraffic, derivedService, endpointSlices, importedOf, serviceImport } from './objects.js';
import { describeService } from './wording.js';

/** The objects that a cluster imports. */
interface Delivery {
  readonly manifests: readonly Manifest[];
  /** The service that each is for, by its key. */
  readonly purposes: ReadonlyMap<string, Service>;
  readonly checked: Map<Holdings, readonly Collision[]>;
}

interface Collision {
  readonly origin: Origin;
  readonly message: string;
  readonly remedy: string;
}

/** Writes what each cluster imports. Every object is made once, and clusters that import the same share one list. */
export class Importer {
  private readonly serialiser = new Serialiser();
  private readonly numbers = new Map<object, number>();
  private readonly catalogues = new Map<string, Catalogue>();
  private readonly deliveries = new Map<string, Delivery>();
  private readonly imports = new Map<string, readonly Manifest[]>();
  private readonly traffic = new Map<Service, readonly Manifest[]>();
  private readonly pulled: readonly KubeObject[];

  constructor(
    private readonly fleet: Fleet,
    private readonly diagnostics: Diagnostics,
  ) {
    this.pulled = fleet.pulledSchemas.filter(isMulticlusterDefinition);
  }

  manifestsFor(cluster: Cluster, services: readonly Service[], holdings: readonly Holdings[]): readonly Manifest[] {
    const catalogue = this.catalogueOf(cluster, holdings);
    const delivery = getOrCreate(this.deliveries, this.keyOf([catalogue, ...services]), () =>
      this.deliver(services, catalogue),
    );
    for (const held of holdings) {
      for (const { origin, message, remedy } of getOrCreate(delivery.checked, held, () => collisions(delivery, held)))
        this.diagnostics.error(origin, message, remedy, { cluster: cluster.name });
    }
    return delivery.manifests;
  }

  private deliver(services: readonly Service[], catalogue: Catalogue): Delivery {
    const made = services.flatMap((service) =>
      [...this.importOf(service, catalogue), ...this.trafficOf(service, catalogue)].map((manifest) => ({
        manifest,
        service,
      })),
    );
    const manifests = [...groupBy(made, ({ manifest }) => applyRank(manifest.object))]
      .sort(([a], [b]) => a - b)
      .flatMap(([, alike]) => alike.map(({ manifest }) => manifest).sort((a, b) => compareText(a.key, b.key)));
    const purposes = new Map(made.map(({ manifest, service }) => [manifest.key, service]));
    return { manifests, purposes, checked: new Map() };
  }

  private importOf(service: Service, catalogue: Catalogue): readonly Manifest[] {
    return getOrCreate(this.imports, this.keyOf([catalogue, service]), () => {
      const imported = importedOf(service);
      if (!imported) return [];
      return this.finish([serviceImport(imported, multiclusterApiVersion(catalogue.apis))], service, catalogue);
    });
  }

  /** These use only fields that every Kubernetes version has, so one catalogue speaks for all. */
  private trafficOf(service: Service, catalogue: Catalogue): readonly Manifest[] {
    return getOrCreate(this.traffic, service, () => {
      const imported = importedOf(service);
      if (!imported || !carriesTraffic(imported)) return [];
      const slices = imported.exports.flatMap((each) => endpointSlices(imported, each));
      return this.finish([derivedService(imported), ...slices], service, catalogue);
    });
  }

  /** A fault in one of these objects is reported at the oldest export, which decides what they hold. */
  private finish(objects: readonly KubeObject[], { valid, state }: Service, catalogue: Catalogue): Manifest[] {
    const { serialiser, diagnostics } = this;
    const inspection = { catalogue, serialiser, validation: this.fleet.settings.validation, onUnknownKind: ignore };
    return objects.map((object) => {
      const origin = valid[0]?.origin ?? this.fleet.settings.origin;
      inspect(firstForm(object, { origin, flags: noFlags }, false), inspection, diagnostics);
      return toManifest(object, state.import?.workload ?? '', serialiser);
    });
  }

  /** The cluster's own CRDs decide which version of an import it takes, and which fields. */
  private catalogueOf({ kubernetesVersion, apis }: Cluster, holdings: readonly Holdings[]): Catalogue {
    const builtIn = Catalogue.builtIn(kubernetesVersion);
    const definitions = holdings.flatMap((each) => each.definitions);
    return getOrCreate(this.catalogues, `${this.keyOf([builtIn, ...definitions])} ${apis.join()}`, () =>
      builtIn.withApis(apis).withDefinitions([...this.pulled, ...definitions]),
    );
  }

  private keyOf(values: readonly object[]): string {
    return values.map((value) => getOrCreate(this.numbers, value, () => this.numbers.size)).join();
  }
}

/** The schemas of all that we make are built in. */
function ignore(): void {}

function collisions({ purposes }: Delivery, { watched }: Holdings): Collision[] {
  const found: Collision[] = [];
  for (const { key, object, origin } of watched.values()) {
    const service = purposes.get(key);
    const oldest = service?.valid[0];
    if (service === undefined || oldest === undefined) continue;
    const source = `${describeService(service.state.service)}, exported at ${fileAndLine(oldest.origin)}`;
    found.push({
      origin,
      message: `${describeObject(object)} collides with the one that Fanfold writes for ${source}`,
      remedy: `${object.kind === 'ServiceImport' ? 'Remove' : 'Rename'} it, or set "services: {imports: check}" in fanfold.yaml so that Fanfold writes none.`,
    });
  }
  return found;
}
