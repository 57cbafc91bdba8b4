import { type Diagnostic, type Diagnostics, FanfoldError } from '../../diagnostics.js';
import { isObject, type Json } from '../../json.js';
import { limits } from '../../limits.js';
import type { Origin } from '../../origin.js';
import { type AliasBudget, Converter } from './convert.js';
import { readFast } from './fast-reader.js';
import { Conflicts } from './mistakes.js';
import { parse } from './parse.js';
import { type LocatedProblem, MOST_ERRORS, problems } from './problems.js';
import { isPrintable } from './quoting.js';
import { positionIn, type Source, splitSources, withoutHeader } from './source.js';
import { decodeText } from './text.js';

export interface Document {
  readonly value: Json;
  readonly origin: Origin;
}

interface Reading {
  readonly document?: Document;
  readonly errors: readonly LocatedProblem[];
  readonly warnings?: readonly LocatedProblem[];
}

/** The documents of a YAML or JSON file, as kubectl reads them. Empty ones, and those with errors, are left out. */
export function readDocuments(content: Buffer | string, file: string, diagnostics: Diagnostics): Document[] {
  const budget = { remaining: limits.aliasExpansion };
  const conflicts = new Conflicts();
  const documents: Document[] = [];
  let errorsLeft = MOST_ERRORS;
  for (const source of splitSources(decodeText(content, file, diagnostics) ?? '', file)) {
    const conflict = conflicts.in(source.text);
    const {
      document,
      errors,
      warnings = [],
    }: Reading = conflict ? { errors: conflict } : (readPlainStyle(source) ?? readAnyStyle(source, budget));
    stopIfOutOfMemory(errors, source);
    report('warning', warnings, source, diagnostics);
    report('error', errors.slice(0, errorsLeft), source, diagnostics);
    if (document) documents.push(document);
    errorsLeft -= errors.length;
    if (errorsLeft <= 0) break;
  }
  return documents;
}

/** Tools write the plain style that we do, and that is read many times faster without the general parser. */
export function readPlainStyle(source: Source): Reading | undefined {
  const body = withoutHeader(source.text.replace(/^---\n/, ''));
  // These escapes are JSON's, and kubectl refuses some of them.
  const value = /\\[/u]/.test(body) || !isPrintable(source.text) ? undefined : readFast(body);
  if (!isObject(value)) return undefined;
  return { document: { value, origin: { source, offset: source.text.length - body.length, path: [] } }, errors: [] };
}

export function readAnyStyle(source: Source, budget: AliasBudget): Reading {
  if (/^(?:---)?[ \n]*$/.test(source.text)) return { errors: [] };
  const parsed = parse(source.text);
  if ('errors' in parsed) return parsed;
  const converter = new Converter(source, budget);
  const value = converter.convert(parsed.root);
  const { errors, warnings } = converter;
  if (value === null || errors.length > 0) return { errors, warnings };
  return { document: { value, origin: { source, offset: parsed.root?.range[0] ?? 0, path: [] } }, errors, warnings };
}

/** The heap differs between machines. Some callers do without a document that has errors, and none may for this one. */
function stopIfOutOfMemory([first]: readonly LocatedProblem[], source: Source): void {
  if (first?.message !== problems.tooLarge.message) return;
  throw new FanfoldError([{ severity: 'error', ...positionIn(source, 0), ...problems.tooLarge }]);
}

function report(
  severity: Diagnostic['severity'],
  findings: readonly LocatedProblem[],
  source: Source,
  diagnostics: Diagnostics,
): void {
  for (const { offset, ...problem } of findings)
    diagnostics.add({ severity, ...positionIn(source, offset), ...problem });
}
