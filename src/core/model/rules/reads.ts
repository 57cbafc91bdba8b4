import { getOrCreate } from '../../collections.js';
import { equal, isList, isObject, type Json, type JsonObject, own, type Path } from '../../json.js';

/** The parts of a value that an evaluation has looked at, as a tree. */
export class Reads {
  /** More than whether it is there: its own value, or its length if it is a list. */
  isRead = false;
  /** Which keys it has. */
  isListed = false;
  readonly below: Reads[] = [];
  private byStep?: Map<string | number, Reads>;

  constructor(
    readonly step: string | number = '',
    readonly parent?: Reads,
  ) {}

  at(step: string | number): Reads {
    this.byStep ??= new Map();
    let child = this.byStep.get(step);
    if (child === undefined) {
      child = new Reads(step, this);
      this.byStep.set(step, child);
      this.below.push(child);
    }
    return child;
  }

  /** It starts with a variable's name. */
  get path(): Path {
    return this.parent ? [...this.parent.path, this.step] : [];
  }

  /** Whether the value at a path in one variable was read. */
  includes(variable: string, path: Path): boolean {
    let reads = this.byStep?.get(variable);
    for (const step of path) reads = reads?.byStep?.get(step);
    return reads?.isRead === true;
  }

  /** Whether an evaluation that read this of `a` would have gone the same way with `b`. */
  agree(a: Json | undefined, b: Json | undefined): boolean {
    if (a === b) return true;
    if (a === undefined || b === undefined || a === null || b === null) return false;
    if (!this.isRead) return a !== UNKNOWN && b !== UNKNOWN;
    if (isList(a)) {
      if (!isList(b) || a.length !== b.length) return false;
      for (const child of this.below) if (!child.agree(a[child.step as number], b[child.step as number])) return false;
      return true;
    }
    if (!isObject(a) || !isObject(b) || (this.isListed && !equal(Object.keys(a), Object.keys(b)))) return false;
    for (const child of this.below)
      if (!child.agree(own(a, child.step as string), own(b, child.step as string))) return false;
    return true;
  }
}

/** Stands in an object for a value that only the cluster knows. No manifest can hold it. */
export const UNKNOWN = '\0unknown';

export interface Remembered<T> {
  readonly scope: JsonObject;
  readonly reads: Reads;
  readonly result: T;
}

/** Enough for the regions and environments that a rule tells apart, and few enough to search in turn. */
const MOST_REMEMBERED = 16;

/**
 * Judges like objects once. Clusters' copies of an object differ in a few fields, and a rule reads a few others, so a
 * result is reused wherever all that it read is the same.
 */
export class Memory<T> {
  private readonly byKey = new Map<unknown, Remembered<T>[]>();
  private passed?: Remembered<T>;

  /** A result that `isPass` is reused for any key. Others are not, since a message depends on whether it is of a Secret. */
  constructor(private readonly isPass?: (result: T) => boolean) {}

  /** `key` only says which earlier scopes are worth comparing, such as those of the same object on other clusters. */
  recall(key: unknown, scope: JsonObject, evaluate: (reads: Reads) => T): Remembered<T> {
    if (this.passed?.reads.agree(this.passed.scope, scope)) return this.passed;
    const known = getOrCreate(this.byKey, key, () => []);
    for (const each of known) if (each.reads.agree(each.scope, scope)) return each;
    const reads = new Reads();
    reads.isRead = true;
    const entry = { scope, reads, result: evaluate(reads) };
    if (this.isPass?.(entry.result)) this.passed = entry;
    // When nothing recurs, as for a rule that reads the cluster's name, a search costs more than it saves.
    if (known.length >= MOST_REMEMBERED) known.length = 0;
    known.unshift(entry);
    return entry;
  }
}
