import type { Path } from '../../json.js';

/** The message names the field but not the object, and never quotes a value. */
export interface SchemaProblem {
  readonly path: Path;
  readonly message: string;
  readonly remedy: string;
}

/** What is wrong with a value, as the words that follow its path: `must be a string, not a number`. */
export interface Fault {
  /** The path from the value to the faulty field, if that is not the value itself. */
  readonly at?: Path;
  readonly says: string;
  readonly remedy: string;
}

export const UNKNOWN_FIELD = 'is not a known field';
