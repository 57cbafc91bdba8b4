import { isObject, type JsonObject, listAt, objectAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { HealthResult } from './result.js';

const PLAIN_NAME = /^[A-Za-z]\w{0,62}$/;
/** Those that never say how it is, and CEL's reserved words. */
const UNHELPFUL = /^(observedGeneration|conditions|namespace|package|in|as|if|for|loop|import|return|function)$/;

/** The `health` of a WorkloadDefinition that would close the gap in a verdict. */
export function suggestedHealth(object: KubeObject, { gap }: HealthResult): JsonObject {
  return gap === 'silent' ? { statusOptional: true } : { healthy: starterExpression(object) };
}

/** For the user to finish. It names a field of this status, and quotes none of its values. */
function starterExpression(object: KubeObject): string {
  const type = listAt(object, 'status', 'conditions')
    .map((each) => stringAt(each, 'type') ?? '')
    .find((each) => /^[\w./-]{1,100}$/.test(each));
  const fields = Object.entries(objectAt(object, 'status') ?? {})
    .filter(([key, value]) => PLAIN_NAME.test(key) && !UNHELPFUL.test(key) && !isObject(value))
    .map(([key]) => key)
    .sort();
  const state = fields.find((key) => /(phase|state|status|health|result)$/i.test(key));
  if (state === undefined && type !== undefined) return `conditions["${type}"].status == "True"`;
  return `object.status.${state ?? fields[0] ?? 'phase'} == "VALUE-WHEN-WELL"`;
}
