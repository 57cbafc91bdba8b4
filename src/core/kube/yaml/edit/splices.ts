import { isCollection, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { canonicalJson, type Json } from '../../../json.js';
import { parse } from '../parse.js';
import { startsAsJson } from '../source.js';
import type { YamlEdit } from './edits.js';
import { blockLines, flowText, jsonText } from './format.js';
import type { Splice } from './raw-text.js';

type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** An entry of a map or an item of a list, from its key or dash to the end of its last value. */
export interface YamlMember {
  readonly key: string | number;
  readonly node: ParsedNode | null;
  readonly start: number;
  readonly end: number;
}

/**
 * The splice that makes an edit in one document with `\n` line endings; `undefined` if its path runs through an alias.
 */
export function spliceFor(text: string, edit: YamlEdit): Splice | undefined {
  const parsed = parse(text);
  let node = 'root' in parsed ? parsed.root : null;
  for (const key of edit.path.slice(0, -1)) node = membersOf(node, text).find((each) => each.key === key)?.node ?? null;
  if (!isMap(node) && !isSeq(node)) return undefined;
  const key = edit.path.at(-1) ?? '';
  const members = membersOf(node, text);
  const member = members.find((each) => each.key === key);
  if (edit.action === 'remove') return member && removal(text, member, node.flow ? members : undefined);
  return edit.action === 'replace' && member
    ? replacement(text, member, edit.value)
    : addition(text, node, key, edit.value);
}

export function membersOf(node: ParsedNode | null, text: string): YamlMember[] {
  if (isSeq(node)) {
    return node.items.map((item, key) => {
      const start = node.flow ? item.range[0] : text.lastIndexOf('-', item.range[0] - 1);
      return { key, node: item, start, end: endOf(item, text) };
    });
  }
  return (isMap(node) ? node.items : []).map(({ key, value }) => ({
    key: isScalar(key) ? key.source : '',
    node: value,
    start: key.range[0],
    end: endOf(value ?? key, text),
  }));
}

function isBlank({ range }: ParsedNode): boolean {
  return range[0] === range[1];
}

/** The parser's range for a block includes the comments after it, so this uses the end of its last member. */
function endOf(node: ParsedNode, text: string): number {
  const last = isCollection(node) && !node.flow ? membersOf(node, text).at(-1) : undefined;
  return last?.end ?? text.slice(0, node.range[1]).trimEnd().length;
}

function replacement(text: string, { node, start, end }: YamlMember, value: Json): Splice {
  const written = startsAsJson(text) ? canonicalJson(value) : flowText(value);
  if (!node || isBlank(node)) return [end, end, ` ${written}`];
  const isBlock = isCollection(node) && !node.flow;
  return isBlock ? [text.indexOf(':', start) + 1, end, ` ${written}`] : [node.range[0], end, written];
}

function addition(text: string, parent: Collection, key: string | number, value: Json): Splice {
  const last = membersOf(parent, text).at(-1);
  if (parent.flow || last === undefined) {
    const lead = last && leadOf(text, last.start);
    const indent = lead?.trim() === '' ? lead : undefined;
    const entry = flowEntry(text, key, value, indent);
    if (last === undefined) return [parent.range[0] + 1, parent.range[0] + 1, entry];
    // Keep a trailing comment on its own member's line.
    const [rest = '', comment] = (indent !== undefined && /^,?([ \t]+#.*)/.exec(text.slice(last.end))) || [];
    return [last.end, last.end + rest.length, `,${comment ?? ''}${indent === undefined ? ' ' : `\n${indent}`}${entry}`];
  }
  const indent = ' '.repeat(leadOf(text, last.start).length);
  const lines = typeof key === 'number' ? [`- ${flowText(value)}`] : blockLines(key, value);
  const end = lineEnd(text, last.end);
  return [end, end, lines.map((line) => `\n${indent}${line}`).join('')];
}

/** `indent` is given where each member has a line of its own. */
function flowEntry(text: string, key: string | number, value: Json, indent: string | undefined): string {
  if (!startsAsJson(text)) return typeof key === 'number' ? flowText(value) : `${flowText(key)}: ${flowText(value)}`;
  const unit = indent === undefined ? undefined : (/\n([ \t]+)"/.exec(text)?.[1] ?? 2);
  const json = jsonText(value, unit, `\n${indent}`);
  return typeof key === 'number' ? json : `${JSON.stringify(key)}: ${json}`;
}

/** Also removes the comma in a flow collection, and a line that is left empty. Comments stay. */
function removal(text: string, member: YamlMember, flowSiblings: readonly YamlMember[] | undefined): Splice {
  const comma = flowSiblings && /^\s*,/.exec(text.slice(member.end))?.[0];
  const previous = comma ? undefined : flowSiblings?.[flowSiblings.indexOf(member) - 1];
  if (previous) {
    const between = text.slice(previous.end, member.start);
    return [previous.end, member.end, between.includes('#') ? between.replace(',', '') : ''];
  }
  const end = member.end + (comma?.length ?? 0);
  const [lead, rest] = [leadOf(text, member.start), text.slice(end, lineEnd(text, end))];
  if (lead.trim() === '' && rest.trim() === '') return [member.start - lead.length - 1, end + rest.length, ''];
  return [member.start, end + rest.length - rest.trimStart().length, ''];
}

/** The text from the start of the line to `offset`. */
export function leadOf(text: string, offset: number): string {
  return text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
}

function lineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end;
}
