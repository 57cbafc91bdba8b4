/** Orders by code unit, so that no output depends on the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function sortBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items].sort((a, b) => compareText(key(a), key(b)));
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) getOrCreate(groups, key(item), () => []).push(item);
  return groups;
}

export type NonEmpty<T> = readonly [T, ...T[]];

/** The groups of `groupBy`, without their keys. */
export function splitBy<T>(items: Iterable<T>, key: (item: T) => unknown): NonEmpty<T>[] {
  return [...groupBy(items, key).values()] as [T, ...T[]][];
}

export function batchesOf<T>(items: readonly T[], size: number): T[][] {
  const length = Math.ceil(items.length / size);
  return Array.from({ length }, (_, index) => items.slice(index * size, (index + 1) * size));
}

export function mapValues<K, V, R>(map: ReadonlyMap<K, V>, change: (value: V, key: K) => R): Map<K, R> {
  return new Map([...map].map(([key, value]) => [key, change(value, key)]));
}

/** The first result that is not undefined. The later items are not looked at. */
export function firstResult<T, R>(items: Iterable<T>, find: (item: T) => R | undefined): R | undefined {
  for (const item of items) {
    const result = find(item);
    if (result !== undefined) return result;
  }
  return undefined;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

const NO_FIELDS = {};

/** `{ ...base, ...more }`, which V8 makes twenty times slower when `base` comes first and lacks some of the keys. */
export function withFields<Base extends object, More extends object>(base: Base | undefined, more: More): Base & More {
  return { ...NO_FIELDS, ...base, ...more } as Base & More;
}

export interface Store<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

export function getOrCreate<K, V>(store: Store<K, V>, key: K, create: () => NoInfer<V>): V {
  let value = store.get(key);
  if (value === undefined) {
    value = create();
    store.set(key, value);
  }
  return value;
}

/** The result of the first attempt under a key that succeeds. Later callers wait for it, and try only if it fails. */
export async function fromFirstSuccess<T>(
  attempts: Map<string, Promise<T>>,
  key: string,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let earlier = attempts.get(key); earlier; earlier = attempts.get(key)) {
    try {
      return await earlier;
    } catch {
      if (attempts.get(key) === earlier) attempts.delete(key);
    }
  }
  return getOrCreate(attempts, key, attempt);
}

/**
 * A cache of the most recently used keys. Values that clusters share stay in it, and values of one cluster drop out. A
 * WeakMap would do the same, but costs far more in garbage collection.
 */
export class RecentCache<K, V> {
  private young = new Map<K, V>();
  private old = new Map<K, V>();

  private weight = 0;

  constructor(
    private readonly capacity = 8192,
    /** How much of the capacity a value takes. */
    private readonly weigh: (value: V) => number = () => 1,
  ) {}

  get(key: K): V | undefined {
    let value = this.young.get(key);
    if (value === undefined) {
      value = this.old.get(key);
      if (value !== undefined) this.set(key, value);
    }
    return value;
  }

  set(key: K, value: V): void {
    if (this.weight >= this.capacity) [this.old, this.young, this.weight] = [this.young, new Map<K, V>(), 0];
    this.weight += this.weigh(value);
    this.young.set(key, value);
  }
}

/** Maps with at most `limit` calls at once. After a failure it starts no more, waits for the running ones, and throws. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  limit: number,
  run: (item: T) => Promise<R>,
): Promise<R[]> {
  if (items.length === 0) return [];
  // Imported here, so that a command with nothing to run does not pay for it at start-up.
  const { default: pLimit } = await import('p-limit');
  const failures: unknown[] = [];
  const results = await pLimit(Math.max(1, Math.floor(limit))).map(items, async (item) => {
    try {
      return failures.length === 0 ? await run(item) : undefined;
    } catch (error) {
      return void failures.push(error);
    }
  });
  if (failures.length > 0) throw failures[0];
  return results as R[];
}
