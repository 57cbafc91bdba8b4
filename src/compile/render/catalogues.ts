import { getOrCreate, groupBy, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { equal } from '../../core/json.js';
import { isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { ShippedSchemas } from '../../core/kube/schemas/open-api.js';
import { minorOf } from '../../core/kube/version.js';
import type { Cluster, Content, Fleet, Workload } from '../../core/model/fleet.js';
import type { Sources } from '../../core/model/sources.js';
import { mayDefineKinds } from '../../core/model/teams.js';
import type { Job } from './jobs/jobs.js';

const definitionsByContent = new WeakMap<Content, readonly KubeObject[]>();

export function definitionsIn(content: Content): readonly KubeObject[] {
  return getOrCreate(definitionsByContent, content, () => content.objects.map(({ object }) => object).filter(isCrd));
}

const apisByContent = new WeakMap<Content, readonly string[]>();

export function apisDefinedIn(content: Content): readonly string[] {
  return getOrCreate(apisByContent, content, () => Catalogue.apisAddedBy(definitionsIn(content)));
}

/** The workload's plain manifests, then the result of each of the job's requests that did not fail. */
export function contentsOf(workload: Workload | undefined, { requests }: Job, sources: Sources): Content[] {
  if (workload && requests.length === 0) return [workload.content];
  return [workload?.content, ...requests.map(({ key }) => sources.get(key))].filter((each) => each !== undefined);
}

/** What a Catalogue is made from, as plain data. */
export interface Schemas {
  readonly minor: string | undefined;
  readonly pulled: ShippedSchemas | undefined;
  readonly apis: readonly string[];
  /** A later one wins. */
  readonly definitions: readonly KubeObject[];
}

const catalogues = new WeakMap<Schemas, Catalogue>();

export function catalogueOf(schemas: Schemas): Catalogue {
  const { minor, pulled, apis, definitions } = schemas;
  return getOrCreate(catalogues, schemas, () =>
    Catalogue.builtIn(minor).withPulled(pulled).withApis(apis).withDefinitions(definitions),
  );
}

/**
 * The schemas for each cluster: those of its Kubernetes version, and every CRD in the fleet. If the fleet has several
 * versions of one CRD, as during an upgrade, the one that the cluster gets wins. Similar clusters share theirs.
 */
export function schemasFor(
  fleet: Fleet,
  jobs: readonly Job[],
  sources: Sources,
  diagnostics: Diagnostics,
): (cluster: Cluster) => Schemas {
  const workloads = new Map(
    fleet.workloads.filter((each) => mayDefineKinds(fleet, each)).map((workload) => [workload.name, workload]),
  );
  const defining = jobs.filter(({ workload }) => workloads.has(workload));
  const requested = unique(defining.flatMap(({ requests }) => requests.flatMap(({ key }) => sources.get(key) ?? [])));
  const all = [
    ...fleet.pulledSchemas,
    ...[...[...workloads.values()].map(({ content }) => content), ...requested].flatMap(definitionsIn),
  ];
  const differing = new Map(
    [...groupBy(all, ({ metadata }) => metadata.name).values()]
      .filter((versions) => versions.some((version) => !equal(version.spec, versions[0]?.spec)))
      .flat()
      .map((version, index) => [version, index]),
  );
  const jobsByCluster = groupBy(differing.size > 0 ? defining : [], ({ cluster }) => cluster.name);

  const shared = new Map<string, Schemas>();
  const byCluster = new Map<string, Schemas>();
  return (cluster) =>
    getOrCreate(byCluster, cluster.name, () => {
      const own = (jobsByCluster.get(cluster.name) ?? [])
        .flatMap((job) => contentsOf(workloads.get(job.workload), job, sources).flatMap(definitionsIn))
        .filter((version) => differing.has(version));
      const minor = cluster.kubernetesVersion && minorOf(cluster.kubernetesVersion);
      const key = [minor, cluster.apis.join(), own.map((version) => differing.get(version)).join()].join(' ');
      const schemas = getOrCreate(shared, key, () => ({
        ...{ minor, apis: cluster.apis, pulled: fleet.pulledBuiltIn?.[minor ?? ''] },
        definitions: unique([...all, ...own].reverse()).reverse(),
      }));
      const known = minor && fleet.settings.validation !== 'off' ? catalogueOf(schemas).version : minor;
      if (known !== minor) {
        const message = `Fanfold has no schemas for Kubernetes ${minor}, so it validates against ${known}`;
        const remedy =
          'Fields that differ between the two are not judged exactly. Run `fanfold schemas pull CLUSTER --built-in`.';
        diagnostics.warning(undefined, message, remedy, { cluster: cluster.name });
      }
      return schemas;
    });
}
