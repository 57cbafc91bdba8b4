import { formatPath, isList, isObject, type Json, type JsonObject, own } from '../../json.js';
import { isSecretValue } from '../../kube/object.js';
import type { SchemaNode } from '../../kube/schemas/node.js';
import { durationOf, timeOf } from './library/times.js';
import { type Reads, UNKNOWN } from './reads.js';
import { type Mapping, Unknowable, unordered } from './values.js';

/** What one evaluation has come across. */
export interface Trail {
  /** The fields that have led to the result so far. Operators drop those that turn out not to matter. */
  readonly causes: Reads[];
  /** It has read a Secret's value, so nothing that it builds may be shown. */
  sawSecret: boolean;
}

const ESCAPES: Readonly<Record<string, string>> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
/** The fields of a Secret that may be shown. An annotation can hold a copy of its data. */
const PUBLIC = new Set(['apiVersion', 'kind', 'type', 'metadata', 'name', 'namespace', 'labels']);

/** An object as a rule sees it. It converts only what is read, and notes that in `reads`. */
export class Fields implements Mapping {
  constructor(
    private readonly object: JsonObject,
    /** For a CRD's rules, whose values take their types from its schema. */
    private readonly node: SchemaNode | undefined,
    readonly reads: Reads,
    private readonly trail: Trail,
    private readonly isInSecret = false,
  ) {}

  get(key: unknown, node?: SchemaNode): unknown {
    if (typeof key !== 'string') return undefined;
    const name = this.nameOf(key);
    const reads = this.reads.at(name);
    const value = this.find(name, reads);
    reads.isRead = true;
    if (value === undefined) return undefined;
    const isSecret = this.isInSecret || isSecretValue(this.object);
    if (isSecret && !PUBLIC.has(name)) this.trail.sawSecret = true;
    return this.convert(value, node ?? this.node?.field(name), reads, isSecret && name === 'metadata');
  }

  has(key: unknown): boolean {
    if (typeof key !== 'string') return false;
    const name = this.nameOf(key);
    return this.find(name, this.reads.at(name)) !== undefined;
  }

  keys(): string[] {
    this.reads.isListed = true;
    const keys = Object.keys(this.object).sort();
    return this.hasNamedFields ? keys.filter((key) => this.has(key)) : keys;
  }

  private get hasNamedFields(): boolean {
    return this.node !== undefined && !this.node.isMap;
  }

  /** A rule writes a field such as `x-y` or `namespace` as `x__dash__y` or `__namespace__`. */
  private nameOf(key: string): string {
    if (!this.hasNamedFields || !key.includes('__') || Object.hasOwn(this.object, key)) return key;
    return key.replace(/__([a-z]+?)__/g, (_, word: string) => own(ESCAPES, word) ?? word);
  }

  private find(name: string, reads: Reads): Json | undefined {
    const { causes } = this.trail;
    const value = own(this.object, name);
    if (causes.at(-1) === this.reads) causes.pop();
    // The name of a field that is not there may have been made from a Secret's value.
    causes.push(value === undefined && this.trail.sawSecret ? this.reads : reads);
    if (value === UNKNOWN) throw unknown(reads, this.trail);
    return value === null && this.hasNamedFields ? undefined : value;
  }

  private convert(value: Json, node: SchemaNode | undefined, reads: Reads, isInSecret: boolean): unknown {
    reads.isRead = true;
    if (value === UNKNOWN) throw unknown(reads, this.trail);
    if (isObject(value)) return new Fields(value, node, reads, this.trail, isInSecret);
    if (typeof value === 'string') return node?.schema.format ? formatted(value, node.schema.format) : value;
    if (typeof value === 'number' && Number.isInteger(value) && node?.schema.type !== 'number') return BigInt(value);
    if (!isList(value)) return value;
    const items = value.map((item, index) => this.convert(item, node?.items, reads.at(index), isInSecret));
    if (node && (node.isSet || node.listKeys.length > 0)) unordered.add(items);
    return items;
  }
}

function unknown(reads: Reads, trail: Trail): Unknowable {
  return new Unknowable(
    `it reads ${trail.sawSecret ? 'a value' : formatPath(reads.path)}, which only the cluster knows`,
  );
}

function formatted(text: string, format: string): unknown {
  if (format === 'byte') return Buffer.from(text, 'base64');
  if (format === 'date' || format === 'date-time' || format === 'datetime') return timeOf(text);
  if (format !== 'duration') return text;
  // A schema's durations have further forms, such as "3 days".
  const duration = durationOf(text);
  if (duration === undefined) throw new Unknowable('it reads a duration in a form that Fanfold does not know');
  return duration;
}
