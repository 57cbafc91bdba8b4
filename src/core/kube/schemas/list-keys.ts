import { canonicalJson, isObject, type Json, own } from '../../json.js';
import type { ListKey } from './node.js';

/** Text that is equal for two items of a keyed list exactly when they are the same entry; none if a key is missing. */
export function itemKey(item: Json | undefined, keys: readonly ListKey[]): string | undefined {
  if (!isObject(item)) return undefined;
  let text = '';
  for (const key of keys) {
    const value = own(item, key.name) ?? key.default;
    if (value === undefined) return undefined;
    if (keys.length === 1 && typeof value === 'string') return value;
    text += `,${canonicalJson(value)}`;
  }
  return text;
}
