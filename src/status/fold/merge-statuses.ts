import { unique } from '../../core/collections.js';
import { equal, isObject, type Json, type JsonObject, listAt, objectAt, own, stringAt } from '../../core/json.js';

/** For any other number lower is worse, and for any other condition False is. */
const WORSE_WHEN_HIGHER = /unavailable|misscheduled|failed/i;
const WORSE_WHEN_TRUE = /^(Failed|Stalled|Degraded|Reconciling|Suspended)$|Failure/;

type Values = readonly (Json | undefined)[];

/** The worst value of each field. A missing status counts as zero, false or Unknown, so it lowers the result. */
export function mergeStatuses(statuses: readonly (JsonObject | undefined)[]): JsonObject {
  const fields = unique(statuses.flatMap((status) => Object.keys(status ?? {})));
  const entries = fields.flatMap((field) => {
    const values = statuses.map((status) => own(status, field));
    const merged = field === 'conditions' ? mergeConditions(values) : mergeField(field, values);
    return merged === undefined ? [] : [[field, merged] as const];
  });
  return Object.fromEntries(entries);
}

function mergeField(field: string, values: Values): Json | undefined {
  const present = values.filter((value) => value !== undefined);
  if (present.every((value) => typeof value === 'number')) {
    // Kubernetes leaves out a counter that is zero.
    const numbers = present.length < values.length ? [...present, 0] : present;
    return WORSE_WHEN_HIGHER.test(field) ? Math.max(...numbers) : Math.min(...numbers);
  }
  if (present.every((value) => typeof value === 'boolean')) return values.every((value) => value === true);
  if (present.every(isObject)) return mergeStatuses(values.map((value) => objectAt(value)));
  return values.every((value) => equal(value, values[0])) ? values[0] : undefined;
}

function mergeConditions(values: Values): Json {
  const lists = values.map((value) => listAt(value));
  const types = unique(lists.flat().flatMap((condition) => stringAt(condition, 'type') ?? [])).sort();
  return types.map((type) => {
    const order = WORSE_WHEN_TRUE.test(type) ? ['False', 'Unknown', 'True'] : ['True', 'Unknown', 'False'];
    const rank = (condition: Json): number => order.indexOf(stringAt(condition, 'status') ?? 'Unknown');
    return lists
      .map((list) => list.find((each) => stringAt(each, 'type') === type) ?? { type, status: 'Unknown' })
      .reduce((worst, each) => (rank(each) > rank(worst) ? each : worst));
  });
}
