import { isList, isObject, type Json } from '../../../../core/json.js';
import { limits } from '../../../../core/limits.js';
import type { Refusal } from '../../trait.js';

/** The size that every value counts for, since even a number takes far more memory than one character. */
const CHARACTERS_PER_VALUE = 16;

/**
 * Refuses an object past the limits. Shared references can make one huge at no cost, so counting stops at the limit.
 */
export function refuseOversized(object: Json): Refusal | undefined {
  let left: number = limits.objectSize;
  const fits = (value: Json | undefined, depth: number): boolean => {
    left -= CHARACTERS_PER_VALUE + (typeof value === 'string' ? value.length : 0);
    if (!isList(value) && !isObject(value)) return left >= 0;
    if (left < 0 || depth >= limits.nesting) return false;
    if (isList(value)) return value.every((item) => fits(item, depth + 1));
    return Object.keys(value).every((key) => (left -= key.length) >= 0 && fits(value[key], depth + 1));
  };
  if (fits(object, 0)) return undefined;
  const limit = left < 0 ? `${limits.objectSize / 2 ** 20} MiB` : `${limits.nesting} levels of nesting`;
  return { refused: `the object grows past the limit of ${limit}`, remedy: 'Copy or add less.' };
}
