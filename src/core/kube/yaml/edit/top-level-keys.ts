import { isMap } from 'yaml';
import { canonicalJson, isObject, type Json, type JsonObject, setIn } from '../../../json.js';
import { unicodeEscape } from '../../../words.js';
import { parse } from '../parse.js';
import { splitSources } from '../source.js';
import { toYaml } from '../write.js';
import { jsonText } from './format.js';
import { applySplice, newlineOf, normaliseRaw, readBack, type Splice } from './raw-text.js';
import { leadOf, membersOf, type YamlMember } from './splices.js';

/** The valid documents of a file whose text contains `word`. The others are not parsed. */
export function* documentsContaining(
  file: string,
  word: string,
): Generator<{ value: JsonObject; open(): TopLevelKeys | undefined }> {
  const { text: normalised, toRaw } = normaliseRaw(file);
  let end = 0;
  for (const { text } of splitSources(normalised, '')) {
    const start = end;
    end += text.length;
    const value = text.includes(word) ? readBack(text) : undefined;
    if (!isObject(value)) continue;
    const open = (): TopLevelKeys | undefined => {
      const parsed = parse(text);
      if (!('root' in parsed) || !isMap(parsed.root)) return undefined;
      const [from, to] = [toRaw(start), toRaw(start + text.length)];
      const at = (offset: number): number => toRaw(start + offset) - from;
      const members = membersOf(parsed.root, text).map((each) => ({
        ...each,
        start: at(each.start),
        end: at(each.end),
      }));
      return new TopLevelKeys(
        file.slice(from, to),
        [file.slice(0, from), file.slice(to)],
        value,
        members,
        parsed.root.flow === true,
      );
    };
    yield { value, open };
  }
}

/**
 * Sets and removes whole top-level entries of one document, so that removing an entry restores the earlier bytes.
 * Each method gives the new text of the whole file, or `undefined` if that would not read back as the wanted value.
 */
export class TopLevelKeys {
  private readonly newline: string;
  /** Whether any key starts its line. */
  private readonly isMultiline: boolean;
  private readonly indent: string;

  constructor(
    private readonly text: string,
    private readonly around: readonly [before: string, after: string],
    readonly value: JsonObject,
    private readonly members: readonly YamlMember[],
    /** In braces, as JSON is. */
    private readonly isFlow: boolean,
  ) {
    const leads = members.map(({ start }) => leadOf(text, start));
    this.newline = newlineOf(text);
    this.isMultiline = leads.some((lead) => lead.trim() === '');
    this.indent = leads.findLast((lead) => /^[ \t]*$/.test(lead)) ?? '';
  }

  /** An entry as it is written, from its key on. */
  textOf(key: string): string | undefined {
    const range = this.rangeOf(key);
    return range && this.text.slice(...range);
  }

  /** `comment` goes on the key's line, except in braces. */
  withValue(key: string, value: Json, comment: string): string | undefined {
    const entry = this.isFlow ? this.flowEntry(key, value) : this.blockEntry(key, value, comment);
    const range = this.rangeOf(key);
    const splices: Splice[] = range ? [[...range, entry]] : this.insertions(entry);
    return this.firstValid(key, splices, (found) => canonicalJson(found) === canonicalJson(value));
  }

  /** Replaces an entry with an earlier result of `textOf`. */
  withText(key: string, entry: string): string | undefined {
    const range = this.rangeOf(key);
    return range && this.firstValid(key, [[...range, entry]], (found) => found !== undefined);
  }

  /** Removes an entry with the separator before it, or else with the one after it. */
  without(key: string): string | undefined {
    const range = this.rangeOf(key);
    if (range === undefined) return undefined;
    const [start, end] = range;
    const [before, after] = [this.text.slice(0, start), this.text.slice(end)];
    const separator = this.isFlow ? ',' : '\n';
    const lead = before.lastIndexOf(separator) - Number(!this.isFlow && /\r\n *$/.test(before));
    const splices: Splice[] = [[start, end + after.indexOf(separator) + 1, '']];
    if (lead >= 0 && before.slice(lead + 1).trim() === '') splices.unshift([lead, end, '']);
    return this.firstValid(key, splices, (found) => found === undefined);
  }

  /** After each entry, the last one first: a new line after a final block scalar may change that scalar. */
  private insertions(entry: string): Splice[] {
    const lineBreak = this.newline + this.indent;
    const lead = this.isFlow ? `,${this.isMultiline ? lineBreak : ''}` : lineBreak;
    return this.members.toReversed().map((member) => [this.endOf(member), this.endOf(member), lead + entry]);
  }

  private blockEntry(key: string, value: Json, comment: string): string {
    const [first, ...rest] = toYaml({ [key]: value })
      .slice(0, -1)
      .split('\n');
    return [`${first} ${comment}`, ...rest.map((line) => line && this.indent + line)].join(this.newline);
  }

  private flowEntry(key: string, value: Json): string {
    const json = jsonText(value, this.isMultiline ? this.indent || 2 : 0, this.newline + this.indent);
    // kubectl reads JSON as YAML, where these characters are line breaks or errors.
    return `${JSON.stringify(key)}: ${json.replace(/[\u2028\u2029\ufeff]/g, unicodeEscape)}`;
  }

  private rangeOf(key: string): [start: number, end: number] | undefined {
    const member = this.members.find((each) => each.key === key);
    return member && [member.start, this.endOf(member)];
  }

  /** In block style, an entry includes the rest of its last line. */
  private endOf({ end }: YamlMember): number {
    return this.isFlow ? end : end + this.text.slice(end).search(/\r?\n|$/);
  }

  private firstValid(key: string, splices: readonly Splice[], isWanted: (found?: Json) => boolean): string | undefined {
    const others = (value: JsonObject): string => canonicalJson(setIn(value, [key], undefined));
    for (const splice of splices) {
      const edited = applySplice(this.text, splice);
      const value = readBack(edited);
      if (isObject(value) && isWanted(value[key]) && others(value) === others(this.value))
        return this.around.join(edited);
    }
    return undefined;
  }
}
