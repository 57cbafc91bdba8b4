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

interface Store<K, V> {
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

/**
 * Remembers what was used lately and forgets the rest. Work on shared values stays cached, while values that
 * belong to one cluster pass through. A WeakMap would do the same, at a far higher cost in garbage collection.
 */
export class RecentCache<K, V> {
  private young = new Map<K, V>();
  private old = new Map<K, V>();

  constructor(private readonly capacity = 8192) {}

  get(key: K): V | undefined {
    let value = this.young.get(key);
    if (value === undefined) {
      value = this.old.get(key);
      if (value !== undefined) this.set(key, value);
    }
    return value;
  }

  set(key: K, value: V): void {
    if (this.young.size >= this.capacity) {
      this.old = this.young;
      this.young = new Map();
    }
    this.young.set(key, value);
  }
}

/** Maps with at most `limit` calls under way, keeping the order. After a failure no further call starts. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  limit: number,
  run: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) {
      if (failures.length > 0) return;
      try {
        results[index] = await run(item);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failures.length > 0) throw failures[0];
  return results;
}
