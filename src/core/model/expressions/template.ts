import type { Diagnostics } from '../../diagnostics.js';
import { isList, isObject, type Json, type JsonList, type JsonObject, type Path, toText } from '../../json.js';
import { describeType } from '../../kube/schemas/types.js';
import { limits } from '../../limits.js';
import { at, type Origin } from '../../origin.js';
import { count } from '../../words.js';
import { stepsSpent } from './cost.js';
import { compileExpression, type Expression } from './expression.js';
import { distinctReads, type Scope } from './reads.js';
import { opener, scan } from './scan.js';

/** A value whose strings may hold `${{ … }}`. */
export interface Template {
  readonly reads: readonly Path[];
  /** Whether it compiled and gives one result in every scope. */
  readonly isConstant: boolean;
  /** Reports every failure, and then gives `undefined`. Parts without expressions are shared with the source. */
  evaluate(scope: Scope, diagnostics: Diagnostics): Json | undefined;
}

type Fill = Template['evaluate'];

interface Compilation {
  readonly variables: readonly string[];
  readonly diagnostics: Diagnostics;
  readonly reads: Path[];
  failed: boolean;
  /** For the evaluation under way. */
  stepsLeft: number;
}

/** Whether a value must go through `compileTemplate` before use. An escaped `$${{` counts, as it needs unescaping. */
export function hasExpression(value: Json): boolean {
  if (typeof value === 'string') return value.includes(opener);
  if (isList(value)) return value.some(hasExpression);
  return isObject(value) && Object.keys(value).some((key) => key.includes(opener) || hasExpression(value[key] ?? null));
}

export function compileTemplate(
  value: Json,
  variables: readonly string[],
  origin: Origin,
  diagnostics: Diagnostics,
): Template {
  const compilation: Compilation = { variables, diagnostics, reads: [], failed: false, stepsLeft: 0 };
  const fill = compileValue(value, origin, compilation) ?? (() => value);
  const evaluate: Fill = (scope, problems) => {
    compilation.stepsLeft = limits.templateCost;
    return fill(scope, problems);
  };
  const reads = distinctReads(compilation.reads);
  return { reads, isConstant: reads.length === 0 && !compilation.failed, evaluate };
}

/** Gives `undefined` for a value that stays as it is. */
function compileValue(value: Json, origin: Origin, compilation: Compilation): Fill | undefined {
  if (!hasExpression(value)) return undefined;
  if (typeof value === 'string') return compileString(value, origin, compilation);
  return isList(value) || isObject(value) ? compileCollection(value, origin, compilation) : undefined;
}

function compileCollection(value: JsonList | JsonObject, origin: Origin, compilation: Compilation): Fill {
  const fills = Object.entries(value).flatMap(([key, item]: [string, Json | undefined]) => {
    const field = at(origin, isList(value) ? Number(key) : key);
    const fill = key.includes(opener)
      ? refuse(field, 'a key cannot hold an expression', keyRemedy, compilation)
      : compileValue(item ?? null, field, compilation);
    return fill === undefined ? [] : [{ key, fill }];
  });
  return (scope, diagnostics) => {
    const copy = (isList(value) ? [...value] : { ...value }) as Record<string, Json>;
    let isWhole = true;
    for (const { key, fill } of fills) {
      const item = fill(scope, diagnostics);
      if (item === undefined) isWhole = false;
      else copy[key] = item;
    }
    return isWhole ? copy : undefined;
  };
}

const keyRemedy = 'Make the whole map one expression, as in ${{ {cluster.name: "value"} }}.';

function refuse(origin: Origin, message: string, remedy: string, compilation: Compilation): Fill {
  compilation.diagnostics.error(origin, message, remedy);
  compilation.failed = true;
  return () => undefined;
}

function compileString(text: string, origin: Origin, compilation: Compilation): Fill {
  const pieces = scan(text);
  if (pieces === undefined) {
    const remedy = 'End it with }} and close its quotes and braces, or write $${{ for a literal ${{.';
    return refuse(origin, 'an expression that starts with ${{ is not closed', remedy, compilation);
  }
  const fills = pieces.map((piece): Fill => {
    if (typeof piece === 'string') return () => piece;
    const expression = compileExpression(piece.source, compilation.variables, origin, compilation.diagnostics);
    compilation.failed ||= expression === undefined;
    compilation.reads.push(...(expression?.reads ?? []));
    return expression === undefined
      ? () => undefined
      : metered(fillWith(expression, origin, pieces.length > 1), origin, compilation);
  });
  if (fills.length === 1 && fills[0] !== undefined) return fills[0];
  return (scope, diagnostics) => {
    const parts = fills.map((fill) => fill(scope, diagnostics));
    return parts.every((part) => typeof part === 'string') ? parts.join('') : undefined;
  };
}

/** Enforces the limit on all of a template's expressions together. */
function metered(fill: Fill, origin: Origin, compilation: Compilation): Fill {
  return (scope, diagnostics) => {
    if (compilation.stepsLeft < 0) return undefined;
    const before = stepsSpent();
    const value = fill(scope, diagnostics);
    compilation.stepsLeft -= stepsSpent() - before;
    if (compilation.stepsLeft >= 0) return value;
    const message = `the expressions up to this one take more than ${count(limits.templateCost, 'step')} together`;
    diagnostics.error(origin, message, 'Loop over less, or build smaller values.');
    return undefined;
  };
}

function fillWith(expression: Expression, origin: Origin, isInText: boolean): Fill {
  return (scope, diagnostics) => {
    const outcome = expression.evaluate(scope);
    if ('problem' in outcome) {
      diagnostics.error(origin, outcome.problem, outcome.remedy, { unsetAttribute: outcome.unsetAttribute });
      return undefined;
    }
    const { value } = outcome;
    if (!isInText) return value;
    if (typeof value !== 'object') return toText(value);
    const fix = isList(value) ? 'Join it, as in .join(",")' : 'Give a string, a number or a boolean';
    const message = `the expression gives ${describeType(value)}, which cannot be part of a text`;
    diagnostics.error(origin, message, `${fix}, or make the expression the whole value.`);
    return undefined;
  };
}
