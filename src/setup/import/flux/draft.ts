import { holdsData } from '../../../compile/sync/adapt.js';
import { splitBy } from '../../../core/collections.js';
import {
  compact,
  equal,
  filterFields,
  type Json,
  type JsonObject,
  keysOf,
  type StringMap,
} from '../../../core/json.js';
import { identityOf, isNamespace, type KubeObject, nameOf } from '../../../core/kube/object.js';
import { literal } from '../../../core/model/expressions/scan.js';
import type { WorkloadSpec } from '../../../core/model/kinds/workload.js';
import type { Settings } from '../../../core/model/settings.js';
import { nameFor } from '../../../deliver/sync/flux.js';
import type { Converted, FluxCluster } from './cluster.js';
import { FLUX_SYSTEM, idOf, isKustomization, kustomizationOf, needsKey } from './kustomization.js';
import { orderOf } from './order.js';
import type { Overlay } from './overlays.js';
import { durationsOf, namesUnit, sopsKeyOf } from './settings.js';
import type { Node } from './walk.js';

/** The fields of a Kustomization that `sync.flux` takes as they are. */
const PASSED_ON = ['suspend', 'deletionPolicy', 'healthCheckExprs', 'ignore'];
/** The fleet's GitRepository. Flux's own goes on reading the old repository. */
const SOURCE = 'fleet';
const DEFAULTS = { interval: '10m', retryInterval: '1m', timeout: '5m' };

/** What one unit's draft must know of the rest. */
export interface Surroundings {
  readonly cluster: FluxCluster;
  readonly home: string;
  readonly output: Settings['output'];
  readonly names: ReadonlyMap<Converted, string>;
  /** The workloads that others depend on. A build makes those wait for their objects' health. */
  readonly awaited: ReadonlySet<string>;
}

/** The settings that most Kustomizations have become the fleet's. */
export function outputFor(clusters: readonly FluxCluster[], home: string): Settings['output'] {
  const units = clusters.map(({ converted }) => [...converted.values()].filter(({ objects }) => objects.length > 0));
  const all = units.flat();
  const commonest = (values: readonly (string | undefined)[]): string | undefined =>
    splitBy(values, String).sort((a, b) => b.length - a.length)[0]?.[0];
  const usual = (key: keyof typeof DEFAULTS): string | undefined =>
    unless(commonest(all.map((unit) => durationsOf(unit)[key])), DEFAULTS[key]);
  const keyOf = ({ spec, namespace }: Converted): string | undefined =>
    namespace === home ? spec.decryption?.secretRef?.name : undefined;
  const key = commonest(all.flatMap((unit) => keyOf(unit) ?? []));
  // A build gives this Secret to any workload that may need it, so every cluster must have it.
  const isEverywhere = units.every((list) => list.some((unit) => keyOf(unit) === key));
  const sopsSecret =
    isEverywhere && all.every(({ spec }) => !spec.decryption || spec.decryption.secretRef) ? key : undefined;
  // The fleet's own units would get this account too, and they live in Flux's namespace.
  const accounts = all.map(({ spec, fluxNamespace }) => (fluxNamespace ? undefined : spec.serviceAccountName));
  const serviceAccountName = accounts.includes(undefined) ? undefined : commonest(accounts);
  return compact({
    flux: compact({ source: SOURCE, namespace: unless(home, FLUX_SYSTEM), interval: usual('interval'), sopsSecret }),
    sync: some({
      timeout: usual('timeout'),
      serviceAccountName,
      flux: some({ retryInterval: usual('retryInterval') }),
    }),
  });
}

/** `variables` holds the Workload's `substitute`, and what is left of `postBuild`. */
export function specOf(
  unit: Converted,
  overlay: Overlay,
  variables: { substitute?: StringMap; postBuild?: JsonObject },
  around: Surroundings,
): WorkloadSpec {
  const { namespace, path } = overlay;
  const traits = literal([...removals(overlay), ...rewirings(unit, around), ...metadataTraits(unit)]);
  return compact({
    ...(namespace !== undefined && { namespace, createNamespace: false }),
    kustomize: path === undefined ? undefined : { path: literal(path) },
    substitute: variables.substitute,
    traits: traits.length > 0 ? traits : undefined,
    sync: syncOf(unit, variables.postBuild, around),
  });
}

function syncOf(unit: Converted, postBuild: JsonObject | undefined, around: Surroundings): JsonObject | undefined {
  const { cluster, home, output, names, awaited } = around;
  const { spec, objects } = unit;
  const { interval, retryInterval, timeout } = durationsOf(unit);
  const isUnit = (id: string): boolean => cluster.converted.has(id);
  const withCondition = (spec.dependsOn ?? []).flatMap(({ readyExpr, ...reference }) => {
    const other = cluster.converted.get(idOf(reference, unit));
    return readyExpr && other && names.has(other) ? { ...successorOf(other, around), readyExpr } : [];
  });
  const { secretRef, serviceAccountName: account } = spec.decryption ?? {};
  const hasKey = unit.fluxNamespace !== undefined || sopsKeyOf(unit, cluster.known, home)?.startsWith(`${home}/`);
  const isUsualKey = equal(spec.decryption, { provider: 'sops', secretRef: { name: output.flux?.sopsSecret } });
  // A build asks for decryption by itself, but not for a file that Kustomize put into a Secret.
  const needsMention = (secretRef ?? account) ? hasKey && !isUsualKey : false;
  // `sync.force` spares what holds data, and Flux's own does not.
  const isForced = spec.force === true;
  const sparesNothing = isForced && objects.some((each) => holdsData(each) && !isNamespace(each));
  const healthChecks = spec.healthChecks?.filter((each) => !namesUnit(each, unit, { isUnit }));
  return some({
    prune: spec.prune ? undefined : false,
    force: (isForced && !sparesNothing) || undefined,
    timeout: unless(timeout, output.sync?.timeout ?? DEFAULTS.timeout),
    fluxNamespace: unit.fluxNamespace,
    serviceAccountName: unless(spec.serviceAccountName, output.sync?.serviceAccountName),
    flux: some({
      interval: unless(interval, output.flux?.interval ?? DEFAULTS.interval),
      retryInterval: unless(retryInterval, output.sync?.flux?.retryInterval ?? DEFAULTS.retryInterval),
      force: sparesNothing || undefined,
      wait: spec.wait === true || (awaited.has(names.get(unit) ?? '') ? false : undefined),
      ...filterFields(spec, (key, value) => PASSED_ON.includes(key) && value && value !== 'MirrorPrune'),
      decryption: needsMention ? spec.decryption : undefined,
      commonMetadata: objects.some(needsKey) ? spec.commonMetadata : undefined,
      dependsOn: someItems([...orderOf(unit, cluster).others, ...withCondition]),
      healthChecks: someItems(healthChecks?.map((each) => ({ ...each, namespace: each.namespace || unit.namespace }))),
      postBuild,
    }),
  });
}

function removals({ unwanted }: Overlay): JsonObject[] {
  return unwanted.length > 0 ? [{ type: 'remove', target: unwanted.map(targetOf) }] : [];
}

/** A Kustomization that stays an object must wait for the new Kustomizations, since the old ones go. */
function rewirings(unit: Converted, around: Surroundings): JsonObject[] {
  return unit.objects.filter(isKustomization).flatMap((object) => {
    const spec = rewired({ ...kustomizationOf(object), file: unit.file, children: [] }, around);
    return spec ? { type: 'mergePatch', target: targetOf(object), properties: { patch: { spec } } } : [];
  });
}

/** The fields that name converted Kustomizations, as they must be afterwards. */
export function rewired(
  node: Node,
  { cluster, home, names }: Pick<Surroundings, 'cluster' | 'home' | 'names'>,
): JsonObject | undefined {
  const isUnit = (id: string): boolean => cluster.converted.has(id);
  const { units, others } = orderOf(node, cluster, { afterParent: false });
  const { dependsOn = [], healthChecks = [] } = node.spec;
  const mine = units.map((each) => successorOf(each, { home, names }));
  const written = others.map((other) => dependsOn.find((each) => idOf(each, node) === idOf(other, node)) ?? other);
  const checks = healthChecks.filter((each) => !namesUnit(each, node, { isUnit }));
  return some({
    dependsOn: dependsOn.some((each) => isUnit(idOf(each, node)))
      ? (someItems([...written, ...mine]) ?? null)
      : undefined,
    healthChecks: checks.length < healthChecks.length ? (someItems(checks) ?? null) : undefined,
  });
}

function successorOf(unit: Converted, { home, names }: Pick<Surroundings, 'home' | 'names'>): JsonObject {
  return { name: nameFor(names.get(unit) ?? ''), namespace: unit.fluxNamespace ?? home };
}

/** A trait cannot change a SOPS file, so there Flux sets the metadata. It does not reach the Namespaces, which sync apart. */
function metadataTraits({ spec, objects }: Converted): JsonObject[] {
  const isSealed = objects.some(needsKey);
  if (isSealed && !objects.some(isNamespace)) return [];
  return Object.entries(spec.commonMetadata ?? {})
    .filter(([, set]) => keysOf(set).length > 0)
    .map(([type, set]) => ({ type, ...(isSealed && { target: { kind: 'Namespace' } }), properties: { set } }));
}

function targetOf(object: KubeObject): JsonObject {
  return nameOf(identityOf(object));
}

function unless<T extends Json>(value: T | undefined, usual: Json | undefined): T | undefined {
  return value === usual ? undefined : value;
}

function some(map: JsonObject): JsonObject | undefined {
  return keysOf(compact(map)).length > 0 ? compact(map) : undefined;
}

function someItems(list: readonly Json[] | undefined): readonly Json[] | undefined {
  return list?.length ? list : undefined;
}
