import { isUtf8 } from 'node:buffer';
import type { Alias, ParsedNode, Scalar, YAMLMap } from 'yaml';
import { isList, isObject, type Json, type JsonObject } from '../../json.js';
import { limits } from '../../limits.js';
import { flatten } from './flatten.js';
import { yaml } from './library.js';
import { duplicateKey, type LocatedProblem, looseBoolean, problemAt, problems, type YamlProblem } from './problems.js';
import { resolvePlain } from './scalars.js';
import { positionIn, type Source } from './source.js';

/** How many more values the aliases of one file may expand to. */
export interface AliasBudget {
  remaining: number;
}

interface Anchored {
  readonly node: ParsedNode;
  readonly value: Json;
  /** Its number of values and levels of nesting, with its own aliases expanded. */
  readonly size: number;
  readonly height: number;
}

const CORE_TAG = 'tag:yaml.org,2002:';
const TAG_TESTS = new Map<string, (value: Json) => boolean>([
  [`${CORE_TAG}null`, (value) => value === null],
  [`${CORE_TAG}bool`, (value) => typeof value === 'boolean'],
  [`${CORE_TAG}int`, (value) => typeof value === 'bigint' || Number.isInteger(value)],
  [`${CORE_TAG}float`, (value) => typeof value === 'bigint' || typeof value === 'number'],
]);

/** In the alias budget, this many characters of text count as one value. */
const CHARACTERS_PER_VALUE = 64;

export function isMergeKey(key: unknown): boolean {
  return (
    yaml().isScalar(key) && key.source === '<<' && (key.tag ? key.tag === `${CORE_TAG}merge` : key.type === 'PLAIN')
  );
}

/** Turns one document's syntax tree into the value that kubectl would read. Aliases share their anchor's value. */
export class Converter {
  readonly errors: LocatedProblem[] = [];
  readonly warnings: LocatedProblem[] = [];
  /** An anchor is `undefined` while its value is being read. */
  private readonly anchors = new Map<string, Anchored | undefined>();
  private size = 0;
  private deepest = 0;

  constructor(
    private readonly source: Source,
    private readonly budget: AliasBudget,
  ) {}

  convert(node: ParsedNode | null, depth = 0): Json {
    if (node === null) return null;
    if (yaml().isAlias(node)) return this.alias(node, depth)?.value ?? null;
    if (!node.anchor) return this.content(node, depth);
    const { size, deepest } = this;
    this.anchors.set(node.anchor, undefined);
    this.deepest = depth;
    const value = this.content(node, depth);
    // If an inner anchor has the same name, it comes later in the text and wins.
    if (!this.anchors.get(node.anchor)) {
      this.anchors.set(node.anchor, { node, value, size: this.size - size, height: this.deepest - depth });
    }
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private content(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): Json {
    if (yaml().isScalar(node)) {
      this.count(node.source);
      return this.scalar(node);
    }
    this.size++;
    this.deepest = Math.max(this.deepest, depth + 1);
    if (depth >= limits.nesting) return this.refuse(node, problems.nesting);
    return yaml().isMap(node) ? this.map(node, depth + 1) : node.items.map((item) => this.convert(item, depth + 1));
  }

  private count(text: string): void {
    this.size += 1 + Math.floor(text.length / CHARACTERS_PER_VALUE);
  }

  private alias(node: Alias.Parsed, depth: number): Anchored | null {
    const anchored = this.anchors.get(node.source);
    if (!anchored)
      return this.refuse(node, this.anchors.has(node.source) ? problems.circularAlias : problems.unknownAlias);
    if (depth + anchored.height > limits.nesting) return this.refuse(node, problems.nesting);
    if (anchored.size > this.budget.remaining) return this.refuse(node, problems.aliasExpansion);
    this.budget.remaining -= anchored.size;
    this.size += anchored.size;
    this.deepest = Math.max(this.deepest, depth + anchored.height);
    return anchored;
  }

  private scalar(node: Scalar.Parsed): Json {
    const { tag, source: text } = node;
    if (tag === `${CORE_TAG}binary`) return decodeBinary(text) ?? this.refuse(node, problems.badBinary);
    if (tag && !tag.startsWith(CORE_TAG)) this.warnings.push(problemAt(node.range[0], problems.ignoredTag));
    const fitsTag = tag ? TAG_TESTS.get(tag) : undefined;
    if (tag ? !fitsTag : node.type !== 'PLAIN') return flatten(text);
    const value = resolvePlain(text);
    if (fitsTag?.(value) === false) return this.refuse(node, problems.wrongTag);
    if (typeof value === 'number' && !Number.isFinite(value)) return this.refuse(node, problems.notFinite);
    if (typeof value === 'boolean' && !tag && text.toLowerCase() !== String(value)) {
      this.warnings.push(problemAt(node.range[0], looseBoolean(value)));
    }
    return value;
  }

  private map(node: YAMLMap.Parsed, depth: number): Json {
    const map: Record<string, Json | undefined> = {};
    const written = new Map<string, ParsedNode>();
    for (const { key, value } of node.items) {
      const name = this.key(key);
      const converted = this.convert(value, depth);
      if (name === null) continue;
      const first = written.get(name);
      if (first) this.refuse(key, duplicateKey(name, positionIn(this.source, first.range[0]).line));
      else if (isMergeKey(key)) Object.assign(map, this.merged(key, converted, written));
      else map[name] = converted;
      written.set(name, first ?? key);
    }
    return map;
  }

  /** Keys stay as written, as in kustomize. kubectl would turn `on` into "true", which nobody means. */
  private key(key: ParsedNode): string | null {
    const node = yaml().isAlias(key) ? this.alias(key, 0)?.node : key;
    if (node === undefined) return null;
    if (!yaml().isScalar(node) || (node.source === '' && node.type === 'PLAIN'))
      return this.refuse(key, problems.complexKey);
    if (node.source === '__proto__') return this.refuse(key, problems.protoKey);
    if (node === key && node.anchor) this.convert(node);
    else this.count(node.source);
    return node.source;
  }

  /** The entries that a merge key (`<<`) adds. Of several maps, the first wins. */
  private merged(key: ParsedNode, value: Json, written: ReadonlyMap<string, ParsedNode>): JsonObject | null {
    const maps = isList(value) ? value : [value];
    if (!maps.every(isObject)) return this.errors.length > 0 ? null : this.refuse(key, problems.badMerge);
    const merged = Object.fromEntries(maps.toReversed().flatMap((map) => Object.entries(map)));
    for (const [name, earlier] of written)
      if (Object.hasOwn(merged, name)) this.refuse(earlier, problems.keyBeforeMerge);
    return merged;
  }

  private refuse(node: ParsedNode, problem: YamlProblem): null {
    const isLimit = problem === problems.nesting || problem === problems.aliasExpansion;
    if (!isLimit || this.errors.at(-1)?.problem !== problem) this.errors.push(problemAt(node.range[0], problem));
    return null;
  }
}

function decodeBinary(text: string): string | undefined {
  const base64 = text.replaceAll('\n', '');
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}
