import { Diagnostics } from '../diagnostics.js';
import {
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  own,
  type Path,
  type StringMap,
  toText,
} from '../json.js';
import type { KubeObject } from './object.js';
import { escapeText, fillKnown, fillText, VariableError, variablesInText } from './variables.js';
import { isPrintable } from './yaml/quoting.js';
import { readDocuments } from './yaml/read.js';

// Flux writes an object as YAML, fills the variables in that text, and reads it again. So what a value becomes depends
// on how its field was quoted. A value has no line breaks, which lets us do the same for one field at a time.

export const FLUX_SUBSTITUTE = 'kustomize.toolkit.fluxcd.io/substitute';

export interface SubstitutionProblem {
  readonly path: Path;
  readonly message: string;
  /** Set when the cause is that this variable has no value. */
  readonly variable?: string;
}

export interface Substituted {
  /** The same object if nothing changed. A field with a problem stays as it was. */
  readonly object: JsonObject;
  readonly problems: readonly SubstitutionProblem[];
}

type Place = 'key' | 'value' | 'item';
type Change = (text: string, place: Place, path: Path) => Json;

/**
 * Does what Flux's `postBuild` does in strict mode. With `again`, Flux will fill the result once more, with these
 * variables and others: what needs the others is left, and the two passes together give what one would.
 */
export function substitute(object: KubeObject, variables: StringMap, { again = false } = {}): Substituted {
  // With no variable at all, Flux may skip its pass, so even `$$` has to stay.
  if (again && Object.keys(variables).length === 0) return { object, problems: [] };
  return mapFields(object, (text, place) => (again ? fillPartly : fillField)(text, place, variables));
}

/** Fills the fields that read no other variables than these. The rest stay as they are. */
export function fillKnownFields(object: KubeObject, variables: StringMap): JsonObject {
  return mapFields(object, (text, place) => (isKnown(text, variables) ? fillField(text, place, variables) : text))
    .object;
}

/** The object that Flux's pass turns into this one. */
export function escapeObject(object: KubeObject): KubeObject {
  return mapFields(object, escapeText).object as KubeObject;
}

/** Each key or value that reads variables. Text that Flux could not read is left out. */
export function variablesIn(object: KubeObject): { path: Path; isKey: boolean; names: string[] }[] {
  const found: ReturnType<typeof variablesIn> = [];
  mapFields(object, (text, place, path) => {
    const names = variablesInText(text);
    if (names.length > 0) found.push({ path, isKey: place === 'key', names });
    return text;
  });
  return found;
}

function mapFields(object: KubeObject, change: Change): Substituted {
  const problems: SubstitutionProblem[] = [];
  if ([object.metadata.labels, object.metadata.annotations].some((map) => getIn(map, [FLUX_SUBSTITUTE]) === 'disabled'))
    return { object, problems };
  const changed = mapTexts(object, (text, place, path) => {
    try {
      return change(text, place, path);
    } catch (error) {
      if (!(error instanceof VariableError)) throw error;
      problems.push({ path, message: error.message, variable: error.variable });
      return text;
    }
  });
  return { object: changed as JsonObject, problems };
}

/** Changes the keys and values that Flux would, and shares the rest. */
function mapTexts(value: Json, change: Change, path: Path = []): Json {
  const isLive = (text: string): boolean => /\$[${]/.test(text);
  if (typeof value === 'string')
    return isLive(value) ? change(value, typeof path.at(-1) === 'number' ? 'item' : 'value', path) : value;
  if (isList(value)) {
    const items = value.map((item, index) => mapTexts(item, change, [...path, index]));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item = null]): [string, Json] => [
    isLive(key) ? (change(key, 'key', [...path, key]) as string) : key,
    mapTexts(item, change, [...path, key]),
  ]);
  return entries.every(([key, item]) => item === own(value, key)) ? value : Object.fromEntries(entries);
}

function fillField(text: string, place: Place, variables: StringMap): Json {
  const filled = read(fillText(write(text), variables), place);
  if (filled !== undefined) return filled;
  throw new VariableError('with its variables filled in, this is not valid YAML');
}

function isKnown(text: string, variables: StringMap): boolean {
  return variablesInText(text).every((name) => own(variables, name) !== undefined);
}

function fillPartly(text: string, place: Place, variables: StringMap): Json {
  if (isKnown(text, variables)) return mapTexts(fillField(text, place, variables), escapeText);
  const written = fillKnown(write(text), variables);
  const partial = read(written, place);
  // If Flux would quote the partial result in another way, the whole field is left to it.
  return typeof partial === 'string' && write(partial) === written ? partial : text;
}

/** A string as Flux's writer quotes it. That escapes tabs, and the characters beyond 16 bits, such as emoji. */
function write(text: string): string {
  const hasLines = text.includes('\n');
  if (!isPrintable(text) || /[\t\u{10000}-\u{10ffff}]/u.test(text) || (hasLines && / (\n|$)/.test(text)))
    return JSON.stringify(text);
  if (hasLines) {
    const chomping = text.endsWith('\n\n') ? '+' : text.endsWith('\n') ? '' : '-';
    return `|${/^[ \n]/.test(text) ? 2 : ''}${chomping}\n${text.replace(/\n$/, '').replace(/^(?=.)/gm, '  ')}`;
  }
  const needsQuotes = /^([ #,[\]{}&*!|>'"%@`]|[-?]( |$)|---|\.\.\.)|:( |$)| #| $/.test(text);
  return needsQuotes ? `'${text.replaceAll("'", "''")}'` : text;
}

function read(written: string, place: Place): Json | undefined {
  const document = readDocuments(`${place === 'item' ? '-' : 'k:'} ${written}\n`, '', new Diagnostics())[0];
  const value = getIn(document?.value, [place === 'item' ? 0 : 'k']);
  if (place !== 'key') return value;
  return value === undefined || typeof value === 'object' ? undefined : toText(value);
}
