import type { Path } from '../../json.js';

/** How much a problem weighs. With none of these, it is an error wherever validation is strict. */
export interface Weight {
  /** Release 0.1.0 let it pass, so it is only a warning for an object that is already published as it is. */
  readonly isRecent?: boolean;
  /** The API server lets an object keep this value, if it already has it. */
  readonly mayStay?: boolean;
  /** It is never more than a warning. */
  readonly isWarning?: boolean;
}

/** The message names the field but not the object, and never quotes a value. */
export interface SchemaProblem extends Weight {
  readonly path: Path;
  readonly message: string;
  readonly remedy: string;
}

/** What is wrong with a value, as the words that follow its path: `must be a string, not a number`. */
export interface Fault extends Weight {
  /** The path from the value to the faulty field, if that is not the value itself. */
  readonly at?: Path;
  readonly says: string;
  readonly remedy: string;
}

export const UNKNOWN_FIELD = 'is not a known field';
