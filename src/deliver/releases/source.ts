import { posix } from 'node:path';
import type { ObjectSelection, Placement } from '../../compile/place/placement.js';
import type { Bundle } from '../../compile/render/bundle.js';
import { definitionsIn } from '../../compile/render/catalogues.js';
import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import { compact, type Json, type JsonObject, objectAt, type StringMap, stringAt } from '../../core/json.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import type { Cluster, Declared, Fleet, SourceObject, Workload } from '../../core/model/fleet.js';
import type { DivisionSpec } from '../../core/model/kinds/placement-policy.js';
import { select } from '../../core/model/selectors.js';
import type { SourceFiles, Sources } from '../../core/model/sources.js';
import { mayDefineKinds } from '../../core/model/teams.js';
import { fileOrigin, type Origin } from '../../core/origin.js';
import { typeOf } from '../../output/manifest.js';
import type { ReleaseStore } from '../../output/state/releases.js';

// What is stored of the source, so that a release can be rendered without it. Documents are stored as they were loaded:
// a comment, or a status that `collect` wrote, then makes no difference. Other files are stored byte for byte.

/** The names of stored files, by what each is: `workload`, `policies/<name>`, `files/<path>` and so on. */
export type Inputs = StringMap;

/** By cluster. */
export type ClusterTable = Readonly<Record<string, ClusterEntry>>;

/** What rendering can see of a cluster. */
export type ClusterEntry = {
  readonly facts: JsonObject;
  readonly annotations?: StringMap;
  readonly apis?: readonly string[];
  readonly broughtApis?: readonly string[];
  readonly turn?: number;
  /** The PlacementPolicies that bring the workload there. */
  readonly policies: readonly string[];
  readonly visibleFacts?: JsonObject;
  /** For a cluster that joined later: the inputs that came with it, in place of the release's. '' removes one. */
  readonly inputs?: Inputs;
};

/** What a PlacementPolicy adds to rendering. */
export type StoredPlacement = {
  readonly selection: ObjectSelection;
  readonly replicas: readonly DivisionSpec[];
  readonly origin: Origin;
};

export interface Today {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly sources: Sources;
}

const NO_SOURCE: Pick<
  Fleet,
  'locations' | 'placementPolicies' | 'rolloutPolicies' | 'holds' | 'rules' | 'teams' | 'approvals' | 'statusCollectors'
> = {
  locations: [],
  placementPolicies: [],
  rolloutPolicies: [],
  holds: [],
  rules: [],
  teams: [],
  approvals: [],
  statusCollectors: [],
};

export function clusterTable(workload: string, { fleet, placement }: Today): ClusterTable {
  const assignments = placement.assignments.get(workload);
  const entries = fleet.clusters.flatMap(({ name, facts, annotations, apis }) => {
    const { selections, visibleFacts, broughtApis, turn } = assignments?.get(name) ?? {};
    const entry = selections && {
      facts,
      policies: selections.map(({ policy }) => policy),
      ...(Object.keys(annotations).length > 0 && { annotations }),
      ...(apis.length > 0 && { apis }),
      ...(visibleFacts && { visibleFacts }),
      ...(broughtApis && { broughtApis }),
      ...(turn && { turn }),
    };
    return entry ? [[name, entry] as const] : [];
  });
  return Object.fromEntries(entries);
}

/** Stores all that renders a workload today. `bundles` are the results, which show whose CRDs matter. */
export function storeInputs(workload: Workload, bundles: Iterable<Bundle>, today: Today, store: ReleaseStore): Inputs {
  const { fleet, placement, sources } = today;
  const { name, labels, folder, spec, content, mayInflate } = workload;
  const { argocd, flux, sync } = fleet.settings.output;
  const selects = ({ spec, origin }: Fleet['traitPolicies'][number]): boolean =>
    select(spec.workloads, 'workload', [workload], origin, new Diagnostics()).length > 0;
  const selections = unique([...(placement.assignments.get(name)?.values() ?? [])].flatMap((each) => each.selections));
  const { read } = [...sources].find(([key]) => key.startsWith(`${name} `))?.[1] ?? {};

  const values: Record<string, JsonObject> = {
    workload: placed({ name, labels, folder, spec, mayInflate, origin: workload.origin }),
    manifests: {
      objects: content.objects.map(withoutOrigin),
      sealed: content.sealed.map((file) => ({ ...file, objects: file.objects.map(withoutOrigin) })),
      traits: content.traits.map(placed),
    },
    settings: compact({ argocd, flux, sync }),
    definitions: {
      traits: fleet.traitDefinitions.map(placed),
      workloads: fleet.workloadDefinitions.map(placed),
      removals: fleet.fieldRemovals.map(placed),
    },
  };
  for (const policy of fleet.traitPolicies.filter(selects))
    values[`policies/${policy.name}`] = placed({ ...policy, spec: { ...policy.spec, workloads: {} } });
  for (const { name, spec, origin } of fleet.placementPolicies) {
    const selection = selections.find(({ policy }) => policy === name);
    if (selection)
      values[`placements/${name}`] = placed({ selection: defined(selection), replicas: spec.replicas ?? [], origin });
  }
  for (const crd of definitionsFor(bundles, today)) values[`crds/${crd.metadata.name}`] = crd;
  for (const [path, target] of read?.links ?? []) values[`links/${path}`] = { target };
  return Object.fromEntries([
    ...Object.entries(values).map(([key, value]) => [key, store.addValue(value)] as const),
    ...[...(read?.files ?? [])].map(([path, bytes]) => [`files/${path}`, store.add(bytes)] as const),
  ]);
}

/** The other workloads' CRDs for the kinds in these Bundles. They say which kinds have a namespace, and how lists merge. */
function definitionsFor(bundles: Iterable<Bundle>, { fleet, sources }: Today): KubeObject[] {
  const kinds = new Set<string>();
  for (const { objects } of unique(bundles)) for (const each of objects) kinds.add(groupKindOf(typeOf(each)));
  const defining = new Map(
    fleet.workloads.filter((each) => mayDefineKinds(fleet, each)).map((each) => [each.name, each]),
  );
  const generated = [...sources].filter(([key]) => defining.has(key.split(' ', 1)[0] ?? '')).map(([, each]) => each);
  const contents = [...[...defining.values()].map(({ content }) => content), ...generated];
  return [...fleet.pulledSchemas, ...contents.flatMap(definitionsIn)].filter((crd) =>
    kinds.has(`${stringAt(crd, 'spec', 'names', 'kind')}.${stringAt(crd, 'spec', 'group')}`),
  );
}

/** A position is stored as its file alone, so that an edit above it changes nothing. */
function placed({ origin, ...rest }: { readonly origin: Origin } & Readonly<Record<string, unknown>>): JsonObject;
function placed(value: { readonly origin: Origin }): JsonObject;
function placed({ origin, ...rest }: { readonly origin: Origin }): JsonObject {
  return { ...defined(rest), origin: origin.source.file };
}

function defined(value: object): JsonObject {
  return compact(value as JsonObject);
}

function withoutOrigin({ object, template, origin }: SourceObject): JsonObject {
  return placed({ object, template: template && defined(template), origin });
}

/** A fleet of one workload, as it was stored, with the files that its charts and overlays read. */
export class StoredSource {
  private fleet?: Omit<Fleet, 'clusters'>;
  private readonly placements = new Map<string, StoredPlacement>();

  constructor(
    private readonly inputs: Inputs,
    private readonly place: Pick<Fleet, 'root' | 'settings'>,
    private readonly store: ReleaseStore,
  ) {}

  fleetOf(clusters: readonly Cluster[]): Fleet {
    return { ...(this.fleet ??= this.load()), clusters };
  }

  files(): SourceFiles {
    const links = this.under('links').map(([path, name]) => [path, this.store.value<{ target: string }>(name).target]);
    const files = this.under('files').map(([path, name]) => [path, this.store.bytes(name)] as const);
    const outside = [...links.flat(), ...files.map(([path]) => path)].find(
      (path) => posix.normalize(path) !== path || /^(\/|\.\.(\/|$))|[\\:]/.test(path),
    );
    if (outside === undefined) return { files: new Map(files), links: new Map(links as [string, string][]) };
    throw failure(`a stored release names the path ${outside}`, 'Restore the output from a commit that a build wrote.');
  }

  placement(policy: string): StoredPlacement | undefined {
    const name = this.inputs[`placements/${policy}`];
    return name ? getOrCreate(this.placements, policy, () => located(this.store.value(name))) : undefined;
  }

  private load(): Omit<Fleet, 'clusters'> {
    const part = (key: string): JsonObject => this.store.value(this.inputs[key] ?? '');
    const all = <T>(value: JsonObject, key: string): T[] => (value[key] as JsonObject[]).map(located<T>);
    const objectsIn = (value: JsonObject): SourceObject[] =>
      all<SourceObject>(value, 'objects').map((each) => ({ ...each, ownDocument: false }));
    const [manifests, definitions] = [part('manifests'), part('definitions')];
    const workload = located<Workload>(part('workload'));
    const content = {
      objects: objectsIn(manifests),
      sealed: (manifests.sealed as { file: string; text: string }[]).map((file) => ({
        ...file,
        objects: objectsIn(file),
      })),
      traits: all<Workload['content']['traits'][number]>(manifests, 'traits'),
    };
    const policies = this.under('policies').map(([, name]) => located<Declared>(this.store.value(name)));
    return {
      ...NO_SOURCE,
      root: this.place.root,
      // It was validated when it was made. A check that came later must not stand in the way of a rollback.
      settings: { ...this.place.settings, output: part('settings'), validation: 'off' },
      workloads: [{ ...workload, facts: { name: workload.name, labels: workload.labels }, content }],
      traitPolicies: sortBy(policies, ({ name }) => name),
      traitDefinitions: all(definitions, 'traits'),
      workloadDefinitions: all(definitions, 'workloads'),
      fieldRemovals: all(definitions, 'removals'),
      pulledSchemas: this.under('crds').map(([, name]) => this.store.value(name)),
    };
  }

  private under(folder: string): [rest: string, name: string][] {
    return Object.entries(this.inputs).flatMap(([key, name]) =>
      name && key.startsWith(`${folder}/`) ? [[key.slice(folder.length + 1), name]] : [],
    );
  }
}

function located<T>(value: JsonObject): T {
  return { ...value, origin: fileOrigin(stringAt(value, 'origin') ?? '') } as T;
}

export function clusterFrom(name: string, { facts, annotations = {}, apis = [] }: ClusterEntry): Cluster {
  const list = (value: Json | undefined): string[] => (value ?? []) as string[];
  return {
    name,
    facts,
    annotations,
    apis,
    context: name,
    origin: fileOrigin(''),
    taints: [],
    unschedulable: false,
    clusterSet: '',
    labels: objectAt(facts, 'labels') as StringMap,
    properties: objectAt(facts, 'properties') ?? {},
    capabilities: list(facts.capabilities),
    kubernetesVersion: stringAt(facts, 'kubernetesVersion'),
  };
}
