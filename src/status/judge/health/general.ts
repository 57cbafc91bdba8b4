import { firstResult } from '../../../core/collections.js';
import { getIn, isList, isObject, type Json, type JsonObject, listAt, numberAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { asksToStandStill } from '../../../output/suspension.js';
import { areConditions, areOld, hasSummary, judgeConditions, readConditions } from './conditions.js';
import { judgeFields, judgeReplicas, type Part } from './fields.js';
import {
  type HealthResult,
  hasOutdatedStatus,
  isEarlier,
  isEmpty,
  progressing,
  suspended,
  unknown,
  unobserved,
  unreadable,
} from './result.js';

/** The first of these that any part of a status gives is the verdict. */
const PRECEDENCE = ['Degraded', 'Suspended', 'Progressing', 'Unknown', 'Healthy'] as const;
const DEEPEST = 2;
/** Parts that tell of the past, and Crossplane's copy of what a cloud says, in which a word may mean anything. */
const ASIDE = /history|^(conditions|atProvider)$|^(last|previous|recent|deprecated)/i;
const PAUSE_ANNOTATION = /\/(paused|paused-replicas|pause-reconciliation)$/;
const NO_CONDITIONS = progressing('it has no conditions yet');

/** The rule for every kind that has none of its own. Undefined for an object that has no status yet. */
export function generalRule(object: KubeObject): HealthResult | undefined {
  // This comes first because a paused controller leaves the status as it was.
  if (asksToPause(object)) return suspended('it is paused');
  if (!hasStatus(object)) return undefined;
  const { status } = object;
  if (!isObject(status)) return malformation(object);
  const generation = numberAt(object, 'metadata', 'generation') ?? 0;
  if (hasOutdatedStatus(object)) return unobserved;
  const conditions = readConditions(status.conditions, generation);
  if (conditions === undefined) return malformation(object);

  const judgePart = (part: Part): HealthResult[] => [
    ...judgeConditions(readConditions(part.fields.conditions, generation) ?? []),
    ...judgeFields(part, object.kind, false),
  ];
  let parts: readonly Part[] = [{ path: 'status', fields: status }];
  let results = [
    ...judgeConditions(conditions),
    ...judgeItems(status, generation),
    ...parts.flatMap((part) => judgeFields(part, object.kind, hasSummary(conditions))),
    ...judgeReplicas(object),
  ];
  // A part often describes something else, so once anything above it has spoken, only its faults count.
  for (let depth = 0; depth < DEEPEST; depth++) {
    parts = parts.flatMap(partsOf);
    const found = parts.flatMap(judgePart);
    results = results.length === 0 ? found : [...results, ...found.filter(({ health }) => health === 'Degraded')];
    if (results.length > 0) break;
  }
  const verdict = firstResult(PRECEDENCE, (health) => results.find((each) => each.health === health));
  if (verdict !== undefined) return verdict;
  return isList(status.conditions) && conditions.length === 0
    ? { ...NO_CONDITIONS, gap: 'silent' }
    : unreadable('its status has no condition, phase or state that Fanfold knows');
}

/** Unknown if the status or its conditions have the wrong shape. */
export function malformation(object: KubeObject): HealthResult | undefined {
  if (!isObject(object.status ?? {})) return unknown('its status is not a map');
  const conditions = getIn(object, ['status', 'conditions']);
  return areConditions(conditions) ? undefined : unknown('its status.conditions is not a list of conditions');
}

/** A status that holds only what a CRD's defaults put there is none. */
export function hasStatus({ status }: KubeObject): boolean {
  if (!isObject(status)) return status !== undefined && status !== null;
  return Object.entries(status).some(([key, value]) =>
    key === 'observedGeneration' ? !isEarlier(value, 1) : !isEmpty(value),
  );
}

function asksToPause(object: KubeObject): boolean {
  const annotations = Object.entries(object.metadata.annotations ?? {});
  return (
    asksToStandStill(object) || annotations.some(([key, value]) => PAUSE_ANNOTATION.test(key) && value !== 'false')
  );
}

/** The conditions of each parent, listener or the like. An item that is left from an earlier generation is skipped. */
function judgeItems(status: JsonObject, generation: number): HealthResult[] {
  return Object.entries(status).flatMap(([key, items]) => {
    if (ASIDE.test(key)) return [];
    const lists = listAt(items).flatMap((item) => {
      const list = getIn(item, ['conditions']);
      const conditions = isList(list) && readConditions(list, generation);
      return conditions ? { conditions, name: nameOf(item) } : [];
    });
    const current = lists.filter(({ conditions }) => !areOld(conditions));
    if (current.length === 0 && lists.length > 0) return unobserved;
    return current.flatMap(({ conditions, name }) =>
      (conditions.length === 0 ? [NO_CONDITIONS] : judgeConditions(conditions)).map((each) =>
        name && each.message ? { ...each, message: `${name}: ${each.message}` } : each,
      ),
    );
  });
}

function nameOf(item: Json): string | undefined {
  return firstResult([[], ['parentRef'], ['ancestorRef']], (path) => stringAt(item, ...path, 'name'));
}

function partsOf({ path, fields }: Part): Part[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (ASIDE.test(key)) return [];
    if (isObject(value)) return { path: `${path}.${key}`, fields: value };
    return listAt(value).flatMap((item, index) =>
      isObject(item) ? { path: `${path}.${key}[${index}]`, fields: item } : [],
    );
  });
}
