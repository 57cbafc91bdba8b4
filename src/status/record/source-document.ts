import { isMap, isScalar, isSeq, type Pair, type ParsedNode } from 'yaml';
import { Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson, type Json, type JsonObject, setIn } from '../../core/json.js';
import { identityOf, isKubeObject, type KubeObject, keyOf } from '../../core/kube/object.js';
import { parse } from '../../core/kube/yaml/parse.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import { splitSources } from '../../core/kube/yaml/source.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import { keyOfName, nameOf } from '../../core/model/object-names.js';
import type { ObjectName } from '../../core/model/reports.js';

const MARK = '# Written by fanfold collect.';

/** A top-level key and its value, by their offsets in the document's text. */
interface Entry {
  readonly isStatus: boolean;
  readonly start: number;
  readonly end: number;
}

interface Layout {
  /** In braces, as JSON is. */
  readonly isFlow: boolean;
  readonly entries: readonly Entry[];
}

/** Text to put in the place of a range. */
type Splice = readonly [start: number, end: number, text: string];

/**
 * One document of a file, whose `status` can be changed with every other byte left alone. Each edit is read back
 * before it is offered, so a layout that we did not foresee gives no edit, never a wrong one.
 */
export class SourceDocument {
  private readonly entry: Entry | undefined;
  private readonly newline: string;

  private constructor(
    private readonly text: string,
    private readonly around: readonly [before: string, after: string],
    private readonly layout: Layout,
    private readonly object: KubeObject,
  ) {
    this.entry = layout.entries.find(({ isStatus }) => isStatus);
    this.newline = /\r?\n/.exec(text)?.[0] ?? '\n';
  }

  /** Nothing when the file has no such document, or is not UTF-8 and so could not be written back as it was. */
  static find(file: string, name: ObjectName): SourceDocument | undefined {
    if (/[\0\ufffd]/.test(file)) return undefined;
    const { plain, toFile } = plainText(file);
    let end = 0;
    for (const { text } of splitSources(plain, '')) {
      const start = end;
      end += text.length;
      const object = text.includes(name.kind) ? objectIn(text) : undefined;
      if (object === undefined || keyOf(object) !== keyOfName(name)) continue;
      const parsed = parse(text);
      if (!('root' in parsed) || !isMap(parsed.root)) return undefined;
      const [from, to] = [toFile(start), toFile(end)];
      const at = (offset: number): number => toFile(start + offset) - from;
      const entries = parsed.root.items.map((item) => ({
        isStatus: isScalar(item.key) && item.key.value === 'status',
        start: at(item.key.range[0]),
        end: at(endOf(item)),
      }));
      const layout = { isFlow: parsed.root.flow === true, entries };
      return new SourceDocument(file.slice(from, to), [file.slice(0, from), file.slice(to)], layout, object);
    }
    return undefined;
  }

  /** The objects of a file whose documents may hold a marked status. */
  static markedIn(file: string): ObjectName[] {
    if (!file.includes(MARK)) return [];
    return [...splitSources(plainText(file).plain, '')].flatMap(({ text }) => {
      const object = text.includes(MARK) ? objectIn(text) : undefined;
      return object ? nameOf(identityOf(object)) : [];
    });
  }

  /** The `status` entry as it is written, from its key on. */
  get statusText(): string | undefined {
    return this.entry && this.text.slice(...this.rangeOf(this.entry));
  }

  /** JSON has no comments, so there a status is known as ours only by its value. */
  get isMarked(): boolean {
    return this.statusText?.split('\n', 1)[0]?.includes(MARK) ?? false;
  }

  holds(status: JsonObject | undefined): boolean {
    return status !== undefined && canonicalJson(this.object.status) === canonicalJson(status);
  }

  /** The whole file with this status in the document. */
  withStatus(status: JsonObject): string | undefined {
    const text = this.layout.isFlow ? this.flowEntry(status) : this.blockEntry(status);
    const splices: Splice[] = this.entry ? [[...this.rangeOf(this.entry), text]] : this.insertions(text);
    return this.firstSound(splices, (found) => canonicalJson(found) === canonicalJson(status));
  }

  /** The whole file with the status gone, key and all; or with an earlier `statusText` in its place. */
  withoutStatus(earlier?: string): string | undefined {
    if (this.entry === undefined) return undefined;
    const [start, end] = this.rangeOf(this.entry);
    if (earlier !== undefined) return this.firstSound([[start, end, earlier]], (found) => found !== undefined);
    const [before, after] = [this.text.slice(0, start), this.text.slice(end)];
    const separator = this.layout.isFlow ? ',' : '\n';
    const lead = before.lastIndexOf(separator) - Number(!this.layout.isFlow && /\r\n *$/.test(before));
    const trail = after.indexOf(separator) + 1;
    const splices: Splice[] = [];
    if (lead >= 0 && before.slice(lead + 1).trim() === '') splices.push([lead, end, '']);
    splices.push([start, end + trail, '']);
    return this.firstSound(splices, (found) => found === undefined);
  }

  /** After the last entry if it can be; a block of text that ends a file may not bear a line after it. */
  private insertions(entry: string): Splice[] {
    const lead = this.layout.isFlow
      ? `,${this.isSpread ? this.newline + this.indent : ''}`
      : this.newline + this.indent;
    return this.layout.entries.toReversed().map((item) => {
      const [, end] = this.rangeOf(item);
      return [end, end, lead + entry];
    });
  }

  private blockEntry(status: JsonObject): string {
    const [first, ...rest] = toYaml({ status }).slice(0, -1).split('\n');
    return [`${first} ${MARK}`, ...rest.map((line) => line && this.indent + line)].join(this.newline);
  }

  private flowEntry(status: JsonObject): string {
    const sorted: unknown = JSON.parse(canonicalJson(status));
    const json = JSON.stringify(sorted, undefined, this.isSpread ? this.indent || 2 : 0)
      // kubectl reads JSON as YAML, where these would be line breaks or refused.
      .replace(/[\u2028\u2029\ufeff]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`)
      .replaceAll('\n', this.newline + this.indent);
    return `"status": ${json}`;
  }

  /** The white space before the last key that starts its line. */
  private get indent(): string {
    return this.leads.findLast((lead) => /^[ \t]*$/.test(lead)) ?? '';
  }

  private get isSpread(): boolean {
    return this.leads.some((lead) => lead.trim() === '');
  }

  private get leads(): string[] {
    return this.layout.entries.map(({ start }) => this.text.slice(this.text.lastIndexOf('\n', start) + 1, start));
  }

  /** From the key to the end of the value, which in a block takes in the rest of its line. */
  private rangeOf(entry: Entry): [start: number, end: number] {
    const end = this.text.slice(0, entry.end).trimEnd().length;
    return [entry.start, this.layout.isFlow ? end : end + this.text.slice(end).search(/\r?\n|$/)];
  }

  private firstSound(splices: readonly Splice[], isWanted: (status: Json | undefined) => boolean): string | undefined {
    const rest = (object: KubeObject): string => canonicalJson(setIn(object, ['status'], undefined));
    for (const [start, end, text] of splices) {
      const edited = this.text.slice(0, start) + text + this.text.slice(end);
      const object = objectIn(edited);
      if (object && isWanted(object.status) && rest(object) === rest(this.object)) return this.around.join(edited);
    }
    return undefined;
  }
}

/** The text as the reader takes it, with `\n` line ends and no byte-order marks, and the way back from its offsets. */
function plainText(file: string): { plain: string; toFile: (offset: number) => number } {
  // The first plain offset that lies beyond each dropped character. A line ends before its `\r`.
  const shifts: number[] = [];
  const plain = file.replace(/\r(?=\n)|(?<=^|\n)\ufeff/g, (character: string, at: number) => {
    shifts.push(at - shifts.length + Number(character === '\r'));
    return '';
  });
  return { plain, toFile: (offset) => offset + shifts.findLastIndex((shift) => shift <= offset) + 1 };
}

/** A block's own range runs on over the comments that follow it, so this looks for its last leaf. */
function endOf({ key, value }: Pair<ParsedNode, ParsedNode | null>): number {
  return Math.max(key.range[1], value ? endOfNode(value) : 0);
}

function endOfNode(node: ParsedNode): number {
  const lastEntry = isMap(node) && !node.flow ? node.items.at(-1) : undefined;
  if (lastEntry) return endOf(lastEntry);
  const lastItem = isSeq(node) && !node.flow ? node.items.at(-1) : undefined;
  return lastItem ? endOfNode(lastItem) : node.range[1];
}

function objectIn(text: string): KubeObject | undefined {
  const [document, another] = readDocuments(text, '', new Diagnostics());
  return another === undefined && isKubeObject(document?.value) ? document.value : undefined;
}
