import { getOrCreate, RecentCache } from '../../collections.js';
import { isList, type Json, type JsonList, type JsonObject } from '../../json.js';
import { type Cast, fill, type Mould, type Stencil, stencilOf, withHoles } from '../../moulds.js';
import { flatten } from './flatten.js';
import { KeyOrders, newLine } from './key-order.js';
import { block, inline, suitsBlock } from './quoting.js';
import { type Unwritable, unwritable, unwritableAnnotation, whyTextIsUnwritable } from './unwritable.js';

export { type Unwritable, unwritable };

type Collection = JsonList | JsonObject;

const keyOrders = new KeyOrders();

/** One document, without a leading `---`. Equal values give equal bytes. */
export function toYaml(value: Json): string {
  return new Serialiser().yaml(value);
}

/** Writes values as JSON or YAML, and caches the text of the parts that they share. */
export class Serialiser {
  private readonly jsonTexts = textCache<Collection | string>();
  private readonly yamlStrings = textCache<string>();
  /** By depth, since the text holds its indentation. */
  private readonly yamlTexts: RecentCache<Collection, string>[] = [];
  private readonly stencils = new Map<Mould, Stencil | null>();
  /** Counts the unwritable parts seen. A value that holds one is never cached, so that it is counted every time. */
  private faults = 0;
  private latest = { value: null as Json, text: 'null', isWritable: true };
  private seed = 1;

  /** The same text as `canonicalJson`. It is quicker with the value's `cast`. */
  json(value: Json, cast?: Cast): string {
    if (value !== this.latest.value) {
      const { faults } = this;
      const stencil = cast && getOrCreate(this.stencils, cast.mould, () => this.jsonStencil(cast.mould));
      const text = stencil
        ? fill(
            stencil,
            cast.values.map((each) => this.jsonOf(each)),
          )
        : this.jsonOf(value);
      this.latest = { value, text, isWritable: faults === this.faults };
    }
    return this.latest.text;
  }

  /** The same as `unwritable`, at no extra cost just before or after `json` of the same value. */
  unwritable(value: Json): Unwritable | undefined {
    this.json(value);
    return this.latest.isWritable ? unwritableAnnotation(value) : unwritable(value);
  }

  /** The same text as `toYaml`. */
  yaml(value: Json): string {
    return flatten(`${typeof value === 'string' ? inline(value) : this.yamlOf(value, 0)}\n`);
  }

  /** The YAML of a value, from that of a like one. Missing if one of the `values` takes several lines. */
  yamlLike(stencil: Stencil, values: readonly Json[]): string | undefined {
    if (values.some((each) => typeof each === 'string' && suitsBlock(each))) return undefined;
    return fill(
      stencil,
      values.map((each) => this.yamlOf(each, 0)),
    );
  }

  private jsonStencil(mould: Mould): Stencil | null {
    const { faults } = this;
    const text = this.jsonOf(withHoles(mould));
    return faults === this.faults ? stencilOf(text, mould.paths.length) : null;
  }

  private jsonOf(value: Json): string {
    if (typeof value !== 'string' && !isCollection(value)) {
      if (typeof value !== 'number' || Number.isFinite(value)) return String(value);
      this.faults++;
      return 'null';
    }
    const known = this.jsonTexts.get(value);
    if (known !== undefined) return known;
    const { faults } = this;
    const text =
      typeof value === 'string' ? this.jsonString(value) : isList(value) ? this.jsonList(value) : this.jsonMap(value);
    if (faults === this.faults && this.shouldCache()) this.jsonTexts.set(value, flatten(text));
    return text;
  }

  private jsonString(value: string): string {
    if (whyTextIsUnwritable(value) !== undefined) this.faults++;
    return JSON.stringify(value);
  }

  private jsonList(list: JsonList): string {
    let text = '';
    for (const item of list) text += (text === '' ? '' : ',') + this.jsonOf(item);
    return `[${text}]`;
  }

  private jsonMap(map: JsonObject): string {
    const order = keyOrders.of(Object.keys(map));
    if (!order.isWritable) this.faults++;
    let text = '{';
    for (const { key, head } of order.json) text += head + this.jsonOf(map[key] ?? null);
    return `${text}}`;
  }

  /** The first line has no indentation, so that it can follow a dash; the last has no line break. */
  private yamlOf(value: Json, depth: number): string {
    if (typeof value === 'string') return this.yamlString(value, depth);
    if (!isCollection(value)) return String(value);
    const texts = (this.yamlTexts[depth] ??= textCache());
    const known = texts.get(value);
    if (known !== undefined) return known;
    const text = isList(value) ? this.yamlList(value, depth) : this.yamlMap(value, depth);
    if (this.shouldCache()) texts.set(value, flatten(text));
    return text;
  }

  private yamlString(value: string, depth: number): string {
    const known = this.yamlStrings.get(value);
    if (known !== undefined) return known;
    if (suitsBlock(value)) return block(value, '  '.repeat(depth));
    const text = inline(value);
    if (this.shouldCache()) this.yamlStrings.set(value, text);
    return text;
  }

  private yamlList(list: JsonList, depth: number): string {
    const nextItem = `${newLine(depth)}- `;
    let text = '';
    for (const item of list) text += (text === '' ? '- ' : nextItem) + this.yamlOf(item, depth + 1);
    return text || '[]';
  }

  private yamlMap(map: JsonObject, depth: number): string {
    let text = '';
    for (const { key, head } of keyOrders.of(Object.keys(map)).yaml(depth)) {
      const value = map[key] ?? null;
      const inner = isList(value) ? depth : depth + 1;
      const body = this.yamlOf(value, inner);
      const startsBelow = isCollection(value) && body !== '[]' && body !== '{}';
      text += head + (startsBelow ? newLine(inner) : ' ') + body;
    }
    return text || '{}';
  }

  /**
   * True for a pseudo-random one call in 16. Caching a value that is seen only once costs more than writing it, and
   * shared values are soon cached anyway. The output does not depend on this.
   */
  private shouldCache(): boolean {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) | 0;
    return this.seed >>> 28 === 0;
  }
}

function textCache<Key>(): RecentCache<Key, string> {
  return new RecentCache(8192, ({ length }) => 1 + (length >> 11));
}

function isCollection(value: Json): value is Collection {
  return typeof value === 'object' && value !== null;
}
