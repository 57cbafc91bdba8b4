import { isList, isObject, type Json, type JsonObject } from '../../core/json.js';
import { toYaml, unwritable } from '../../core/kube/yaml/write.js';
import { printable } from '../../core/words.js';

// Limits on what is stored of a cluster's answers, which can be of any size and stay in git for ever.
const LONGEST_LINE = 300;
const LONGEST_STRING = 2048;
const DEEPEST_STATUS = 32;
const LARGEST_STATUS = 64 * 1024;

function cut(text: string, most: number): string {
  return (text.length > most ? `${text.slice(0, most - 1)}…` : text).replace(/\p{Surrogate}/gu, '\ufffd');
}

/** One short line, with control characters escaped. */
export function boundedLine(text: string): string {
  const line = text.slice(0, LONGEST_STRING).replace(/\s+/g, ' ').trim();
  return cut(printable(line), LONGEST_LINE);
}

/** The status with its long strings cut. Undefined if it is still too large, or cannot be written as YAML. */
export function boundedStatus(status: JsonObject): JsonObject | undefined {
  let isTooDeep = false;
  const visit = (value: Json | undefined, depth: number): Json => {
    if (typeof value === 'string') return cut(value, LONGEST_STRING);
    if (!isList(value) && !isObject(value)) return value ?? null;
    isTooDeep ||= depth > DEEPEST_STATUS;
    if (isTooDeep) return null;
    if (isList(value)) return value.map((item) => visit(item, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, depth + 1)]));
  };
  const bounded = visit(status, 0) as JsonObject;
  return isTooDeep || unwritable(bounded) || toYaml(bounded).length > LARGEST_STATUS ? undefined : bounded;
}
