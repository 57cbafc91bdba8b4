import { canonicalJson, isList, isObject, type Json } from '../../../json.js';
import { inline, isPrintable } from '../quoting.js';

/** A value in flow style, on one line. Keys keep their order. */
export function flowText(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(flowText).join(', ')}]`;
  if (isObject(value)) {
    const entries = Object.entries(value).map(([key, each]) => `${flowText(key)}: ${flowText(each)}`);
    return `{${entries.join(', ')}}`;
  }
  if (typeof value !== 'string') return String(value ?? null);
  if (/^[^\n\t]*"[^\n\t]*$/.test(value) && isPrintable(value)) return `'${value.replaceAll("'", "''")}'`;
  const text = inline(value);
  return text === value && /[,:?[\]{}]/.test(value) ? JSON.stringify(value) : text;
}

/** A key and its value in block style, one entry or item to a line, so that later changes merge well. */
export function blockLines(key: string, value: Json | undefined): string[] {
  const inner = isList(value)
    ? value.map((item) => `- ${flowText(item)}`)
    : Object.entries(isObject(value) ? value : {}).flatMap((entry) => blockLines(...entry));
  if (inner.length === 0) return [`${flowText(key)}: ${flowText(value)}`];
  return [`${flowText(key)}:`, ...inner.map((line) => `  ${line}`)];
}

/** JSON with sorted keys. With an indentation `unit`, it has several lines, joined by `lineBreak`. */
export function jsonText(value: Json, unit: string | number | undefined, lineBreak: string): string {
  return JSON.stringify(JSON.parse(canonicalJson(value)), undefined, unit).replaceAll('\n', lineBreak);
}
