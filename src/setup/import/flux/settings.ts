import { formatDuration, parseDuration } from '../../../core/duration.js';
import { compact, filterFields, type JsonObject, setIn, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Known } from './known.js';
import {
  BUILD_FIELDS,
  idOf,
  isKustomization,
  type Kustomization,
  kustomizationOf,
  needsKey,
  type Reference,
} from './kustomization.js';
import type { Built } from './walk.js';

/** These say what is synced, which shows in the objects. */
const CONTENT_FIELDS = [...BUILD_FIELDS, 'path', 'sourceRef', 'commonMetadata', 'postBuild'];
const SHORTEST_TIMEOUT = 30_000;

/** One side of the comparison, on one cluster. */
export interface Side {
  readonly known: Known;
  readonly home: string;
  /** Whether a Kustomization is one of this side's own units. The order among those is compared by itself. */
  isUnit(id: string): boolean;
}

/** How a Kustomization syncs, with Flux's defaults filled in, in one spelling. */
export function settingsOf(kustomization: Kustomization, { objects, variables }: Built, side: Side): JsonObject {
  const { spec, namespace } = kustomization;
  const isSealed = objects.some(needsKey);
  const outside = (references: readonly Reference[] = []): Reference[] | undefined => {
    const others = references.filter((each) => !namesUnit(each, kustomization, side));
    return others.length > 0 ? others.map((each) => ({ ...each, namespace: each.namespace || namespace })) : undefined;
  };
  return compact({
    ...filterFields(spec, (key, value) => !CONTENT_FIELDS.includes(key) && `${JSON.stringify(value)}` !== '[]'),
    ...durationsOf(kustomization),
    ...Object.fromEntries(['prune', 'force', 'wait', 'suspend'].map((key) => [key, spec[key] ?? false])),
    deletionPolicy: spec.deletionPolicy ?? 'MirrorPrune',
    serviceAccountName: spec.serviceAccountName && `${namespace}/${spec.serviceAccountName}`,
    decryption:
      isSealed && spec.decryption
        ? compact({ ...spec.decryption, secretRef: sopsKeyOf(kustomization, side.known, side.home) })
        : undefined,
    dependsOn: outside(spec.dependsOn),
    readyExpr: spec.dependsOn?.flatMap(({ readyExpr }) => readyExpr ?? []).join(' && ') || undefined,
    healthChecks: outside(spec.healthChecks),
    // A variable can hide in ciphertext, so all that Flux could fill in there counts. `*` stands for any other name.
    variablesForSops:
      isSealed && variables.isOn
        ? compact(
            Object.fromEntries([...variables.names, '*'].map((name) => [name, variables.textOf(name) || undefined])),
          )
        : undefined,
  });
}

export function durationsOf({
  spec,
}: Pick<Kustomization, 'spec'>): Record<'interval' | 'retryInterval' | 'timeout', string> {
  const [interval = 0, retry = interval, timeout = interval - SHORTEST_TIMEOUT] = [
    'interval',
    'retryInterval',
    'timeout',
  ].map((key) => parseDuration(stringAt(spec, key) ?? ''));
  // Go's durations have no days.
  const write = (length: number): string =>
    formatDuration(length).replace(/^(\d+)d(?:(\d+)h)?/, (_all, days, hours = 0) => `${days * 24 + Number(hours)}h`);
  return {
    interval: write(interval),
    retryInterval: write(retry),
    timeout: write(Math.max(timeout, SHORTEST_TIMEOUT)),
  };
}

/** The id of the Secret or the account that it decrypts with, unless that is the controller's own. */
export function sopsKeyOf(
  { spec: { decryption }, namespace }: Kustomization,
  known: Known,
  home: string,
): string | undefined {
  if (decryption?.secretRef) return known.seenFrom(home, 'Secret', `${namespace}/${decryption.secretRef.name}`);
  const account = stringAt(decryption, 'serviceAccountName');
  return account && `${namespace}/${account}`;
}

/** Whether an entry of `dependsOn` or `healthChecks` names a unit. */
export function namesUnit(reference: Reference, from: Kustomization, side: Pick<Side, 'isUnit'>): boolean {
  return (reference.kind ?? 'Kustomization') === 'Kustomization' && side.isUnit(idOf(reference, from));
}

/** A Kustomization that stays an object has to wait for the new units, so its entries for units are not compared. */
export function withoutUnits(object: KubeObject, side: Side): KubeObject {
  if (!isKustomization(object)) return object;
  const own = kustomizationOf(object);
  return (['dependsOn', 'healthChecks'] as const).reduce((rest, field) => {
    const others = own.spec[field]?.filter((each) => !namesUnit(each, own, side));
    return setIn(rest, ['spec', field], others?.length ? others : undefined);
  }, object);
}
