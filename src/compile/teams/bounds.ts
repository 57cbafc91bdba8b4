import { getOrCreate, mapValues } from '../../core/collections.js';
import { type Details, Diagnostics } from '../../core/diagnostics.js';
import { isList } from '../../core/json.js';
import { INSTALLERS } from '../../core/kube/installers.js';
import { ARGO_COMPARE_OPTIONS } from '../../core/kube/marks.js';
import { describeObject, groupKindOf, isNamespace, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Cluster, Fleet, Workload } from '../../core/model/fleet.js';
import { select } from '../../core/model/selectors.js';
import { hasKind, hasNamespace, type Team, teamOf } from '../../core/model/teams.js';
import { at, fileAndLine, type Origin } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { isNamespaceName, namespaceOf } from '../namespaces.js';
import type { Placement } from '../place/placement.js';
import type { Bundle, Bundles, NamespaceClaim } from '../render/bundle.js';

interface BoundsInput {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly catalogueOf: (cluster: Cluster) => Catalogue;
}

interface Bounds {
  readonly team: Team;
  readonly teams: readonly Team[];
  readonly catalogue: Catalogue;
}

type Breach = readonly [cause: string, remedy: string, details?: Details];

/**
 * Reports what a team's workloads render beyond the team's namespaces, clusters and kinds. Such a workload is left
 * without Bundles, so that no later check takes its objects for a fault of someone else's.
 */
export function withinBounds(bundles: Bundles, input: BoundsInput, diagnostics: Diagnostics): Bundles {
  const { fleet } = input;
  const allowed = new Map(
    fleet.teams.map((team) => {
      const origin = at(team.origin, 'spec', 'clusters');
      return [team, new Set(select(team.spec.clusters, 'cluster', fleet.clusters, origin, diagnostics))];
    }),
  );
  const workloads = new Map(fleet.workloads.map((workload) => [workload.name, workload]));
  return mapValues(bundles, (byCluster, name) => {
    const workload = workloads.get(name);
    const team = workload && teamOf(fleet, workload);
    if (!team) return byCluster;
    const problems = diagnostics.about(name);
    const judged = new Map<Catalogue, Map<Bundle, Diagnostics>>();
    for (const cluster of fleet.clusters) {
      const bundle = byCluster.get(cluster.name);
      if (bundle === undefined) continue;
      if (!allowed.get(team)?.has(cluster)) reportCluster(workload, team, cluster.name, input, problems);
      const bounds = { team, teams: fleet.teams, catalogue: input.catalogueOf(cluster) };
      const known = getOrCreate(judged, bounds.catalogue, () => new Map());
      problems.include(
        getOrCreate(known, bundle, () => judge(bundle, bounds)),
        cluster.name,
      );
    }
    return problems.hasErrors ? new Map() : byCluster;
  });
}

function reportCluster(
  { name }: Workload,
  team: Team,
  cluster: string,
  { fleet, placement }: BoundsInput,
  problems: Diagnostics,
): void {
  for (const { policy } of placement.assignments.get(name)?.get(cluster)?.selections ?? []) {
    const { origin = team.origin } = fleet.placementPolicies.find((each) => each.name === policy) ?? {};
    problems.error(
      at(origin, 'spec', 'clusters'),
      `policy ${policy} places workload ${name} outside the clusters of team ${team.name}`,
      `Narrow the policy, or ${askFor('widen clusters', team)}`,
      { cluster },
    );
  }
}

function judge({ workload, objects, sealed, namespaces }: Bundle, bounds: Bounds): Diagnostics {
  const problems = new Diagnostics();
  const report = (object: KubeObject, origin: Origin, breach: Breach | undefined, path: readonly string[]): void => {
    if (breach)
      problems.error(
        at(origin, ...path),
        `${describeObject(object)} of workload ${workload} ${breach[0]}`,
        breach[1],
        breach[2],
      );
  };
  for (const { object, origin } of [...objects, ...[...sealed.values()].flatMap((file) => file.objects)]) {
    if (isNamespace(object)) report(object, origin, namespaceBreach({ object, created: false }, bounds), []);
    else if (!isNamespaced(object, bounds)) report(object, origin, kindBreach(object, bounds), ['kind']);
    else {
      report(object, origin, installerBreach(object, bounds) ?? listBreach(object), ['kind']);
      // The error at the field that chose the namespace stands for all the objects in it.
      if (namespaces.some((claim) => claim.created && claim.object.metadata.name === namespaceOf(object))) continue;
      report(object, origin, placeBreach(object, bounds), ['metadata', 'namespace']);
    }
  }
  for (const claim of namespaces) report(claim.object, claim.origin, namespaceBreach(claim, bounds), []);
  return problems;
}

/** Kubernetes' own kinds are asked first, as no CRD changes them. An unknown kind that the Team lists may be either. */
function isNamespaced(object: KubeObject, { team, catalogue }: Bounds): boolean {
  const { apiVersion, kind, metadata } = object;
  const info = Catalogue.builtIn().kindInfo(apiVersion, kind) ?? catalogue.kindInfo(apiVersion, kind);
  return info?.namespaced ?? (hasKind(team, object) && Boolean(metadata.namespace));
}

function kindBreach(object: KubeObject, bounds: Bounds): Breach | undefined {
  const { team, catalogue } = bounds;
  if (hasKind(team, object)) return listBreach(object);
  const ask = askFor(`add ${groupKindOf(object)} to clusterKinds`, team);
  if (catalogue.kindInfo(object.apiVersion, object.kind))
    return [`is cluster-wide, and team ${team.name} may not render that kind`, `Remove it, or ${ask}`];
  return [
    `is of a kind that the fleet has no CRD for, so it may reach beyond the namespaces of team ${team.name}`,
    `Check its spelling. If the clusters have it, the platform can run \`fanfold schemas pull\`, which serves every team. Or ${ask}`,
    { absentFrom: 'workloads' },
  ];
}

function installerBreach(object: KubeObject, { team }: Bounds): Breach | undefined {
  if (!INSTALLERS.includes(groupKindOf(object)) || hasKind(team, object)) return undefined;
  return [
    `has a controller install objects that no build sees, and team ${team.name} may not render that kind`,
    `Render those objects in a workload, or ${askFor(`add ${groupKindOf(object)} to clusterKinds`, team)}`,
  ];
}

/** Lists in the source are flattened, but a patch can make one. kubectl applies the items of anything that has them. */
function listBreach({ items }: KubeObject): Breach | undefined {
  return isList(items) ? ['has items, which would be applied unchecked', 'Write each as an object.'] : undefined;
}

function placeBreach(object: KubeObject, { team }: Bounds): Breach | undefined {
  const namespace = namespaceOf(object);
  if (isOwn(team, namespace)) return undefined;
  const cause = object.metadata.namespace ? 'is' : 'names no namespace, so it lands in default, which is';
  return [`${cause} outside the namespaces of team ${team.name}`, useOwn(team, namespace)];
}

/** A Namespace's labels bind everyone in it, so one that teams share is the platform's. Each may still create it bare. */
function namespaceBreach(
  { object, created }: Pick<NamespaceClaim, 'object' | 'created'>,
  { team, teams }: Bounds,
): Breach | undefined {
  const { name, labels, annotations } = object.metadata;
  if (!isOwn(team, name)) return [`is not among the namespaces of team ${team.name}`, useOwn(team, name)];
  const sharer = teams.find((other) => other !== team && hasNamespace(other, name));
  const isBare = created && Object.keys({ ...labels, ...annotations }).every((key) => key === ARGO_COMPARE_OPTIONS);
  if (sharer === undefined || isBare) return listBreach(object);
  return [
    `is shared by teams ${team.name} and ${sharer.name}, so only the platform may describe it`,
    "Move its manifest to a workload of the platform's, and set createNamespace: false here.",
  ];
}

/** A wildcard must not take in a variable, which Flux may fill with anything. */
function isOwn(team: Team, namespace: string): boolean {
  return isNamespaceName(namespace) && hasNamespace(team, namespace);
}

function useOwn(team: Team, namespace: string): string {
  const { namespaces = [] } = team.spec;
  const has = namespaces.length > 0 ? listSome(namespaces, 8) : 'none';
  return `The team has ${has}. Use one of its own, or ${askFor(`add ${namespace} to namespaces`, team)}`;
}

function askFor(change: string, { origin }: Team): string {
  return `ask the platform to ${change} in the Team (${fileAndLine(origin)}).`;
}
