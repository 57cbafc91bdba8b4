import { canonicalJson, isObject, type Json, own } from '../../json.js';
import type { ListKey } from './node.js';

/** The identity of an item in a keyed list; `undefined` if the item lacks one of the keys. */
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
