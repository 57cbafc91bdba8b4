import type { Path } from '../../json.js';

/** The message is a whole cause. It names the field but not the object, and it never quotes a value. */
export interface SchemaProblem {
  readonly path: Path;
  readonly message: string;
  readonly remedy: string;
}

/** What is wrong with a value, as the words that follow its path: `must be a string, not a number`. */
export interface Fault {
  /** Where below the value it is, if not in the value itself. */
  readonly at?: Path;
  readonly says: string;
  readonly remedy: string;
}
