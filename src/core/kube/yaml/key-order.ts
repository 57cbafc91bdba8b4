import { compareText } from '../../collections.js';
import { inline } from './quoting.js';
import { whyKeyIsUnwritable } from './unwritable.js';

const FIRST_KEYS = ['apiVersion', 'kind', 'name', 'namespace', 'metadata'];
/** Readers look only 1,024 characters ahead for a key's colon; a longer key needs the `? key` form. */
export const LONGEST_PLAIN_KEY = 1000;
const MOST_REMEMBERED = 20_000;

interface Field {
  readonly key: string;
  /** The separator, the quoted key and the colon. */
  readonly head: string;
}

/** The order and text of a map's keys. Maps with the same keys share one. */
export class KeyOrder {
  readonly json: readonly Field[];
  readonly isWritable: boolean;
  private readonly yamlOrder: readonly string[];
  private readonly yamlByDepth: (readonly Field[] | undefined)[] = [];

  constructor(keys: readonly string[]) {
    const sorted = keys.toSorted(compareText);
    this.json = sorted.map((key, index) => ({
      key,
      head: [index === 0 ? '' : ',', JSON.stringify(key), ':'].join(''),
    }));
    this.yamlOrder = [
      ...FIRST_KEYS.filter((key) => keys.includes(key)),
      ...sorted.filter((key) => !FIRST_KEYS.includes(key)),
    ];
    this.isWritable = keys.every((key) => whyKeyIsUnwritable(key) === undefined);
  }

  yaml(depth: number): readonly Field[] {
    return (this.yamlByDepth[depth] ??= this.yamlOrder.map((key, index) => {
      const name = inline(key);
      const written = name.length > LONGEST_PLAIN_KEY ? `? ${name}${newLine(depth)}` : name;
      return { key, head: [index === 0 ? '' : newLine(depth), written, ':'].join('') };
    }));
  }
}

const NEW_LINES: string[] = [];

/** A line break and the next line's indentation. */
export function newLine(depth: number): string {
  return (NEW_LINES[depth] ??= ['\n', '  '.repeat(depth)].join(''));
}

interface Branch {
  order: KeyOrder | undefined;
  next: Map<string, Branch> | undefined;
}

/** Caches key orders in a tree of keys. Walking it is far cheaper than sorting and quoting the keys again. */
export class KeyOrders {
  private root: Branch = { order: undefined, next: undefined };
  private size = 0;

  of(keys: readonly string[]): KeyOrder {
    if (keys.length > MOST_REMEMBERED) return new KeyOrder(keys);
    if (this.size > MOST_REMEMBERED) {
      this.root = { order: undefined, next: undefined };
      this.size = 0;
    }
    let branch = this.root;
    for (const key of keys) branch = branch.next?.get(key) ?? this.grow(branch, key);
    return (branch.order ??= new KeyOrder(keys));
  }

  private grow(branch: Branch, key: string): Branch {
    const child = { order: undefined, next: undefined };
    (branch.next ??= new Map()).set(key, child);
    this.size++;
    return child;
  }
}
