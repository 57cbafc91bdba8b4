import type { Diagnostics } from '../diagnostics.js';
import type { Json, JsonObject } from '../json.js';
import { describeType } from '../kube/schemas/types.js';
import { at, type Origin } from '../origin.js';
import { compileExpression, type Scope } from './expressions/expression.js';
import type { ExpressionProblem } from './expressions/problem.js';
import { compileTemplate } from './expressions/template.js';
import type { CheckSpec } from './kinds/rollout-policy.js';

/** A wave's check, ready to run. A build compiles it to find mistakes, and `collect` to run it. */
export interface Check {
  /** What to ask for one workload on one cluster. Reports why, if there is nothing that can be asked. */
  questionFor(scope: Readonly<Record<'cluster' | 'workload', JsonObject>>, problems: Diagnostics): Question | undefined;
  passes(value: number): boolean | ExpressionProblem;
}

export interface Question {
  /** Normalised, and ends in a slash. */
  readonly url: string;
  readonly query: string;
}

type Field = keyof Question;

const FAULTS: Readonly<Record<Field, (text: string) => ExpressionProblem | undefined>> = {
  url: faultOfUrl,
  query: (text) => (text.trim() === '' ? { problem: 'the query is empty', remedy: 'Write it in PromQL.' } : undefined),
};
/** `pass` is tried on these, as its type cannot be known without a value. */
const SAMPLES = [0, 0.5, 1, -1, 1e6];

export function compileCheck(spec: CheckSpec, origin: Origin, diagnostics: Diagnostics): Check | undefined {
  const before = diagnostics.reports;
  const url = compileField('url', spec, origin, diagnostics);
  const query = compileField('query', spec, origin, diagnostics);
  const passes = compilePass(spec.pass, at(origin, 'pass'), diagnostics);
  if (passes === undefined || diagnostics.reports > before) return undefined;
  return {
    passes,
    questionFor(scope, problems) {
      const [address, text] = [url(scope, problems), query(scope, problems)];
      return address === undefined || text === undefined ? undefined : { url: asFolder(address).href, query: text };
    },
  };
}

function compileField(
  field: Field,
  { prometheus }: CheckSpec,
  check: Origin,
  diagnostics: Diagnostics,
): (scope: Scope, problems: Diagnostics) => string | undefined {
  const origin = at(check, 'prometheus', field);
  const template = compileTemplate(prometheus[field], ['cluster', 'workload'], origin, diagnostics);
  const fill = (scope: Scope, problems: Diagnostics): string | undefined => {
    const value = template.evaluate(scope, problems);
    if (value === undefined) return undefined;
    const fault = typeof value === 'string' ? FAULTS[field](value) : notText(field, value);
    if (fault) problems.error(origin, fault.problem, fault.remedy);
    return fault === undefined && typeof value === 'string' ? value : undefined;
  };
  if (!template.isConstant) return fill;
  const constant = fill({}, diagnostics);
  return () => constant;
}

function notText(field: Field, value: Json): ExpressionProblem {
  return { problem: `the ${field} is ${describeType(value)}, not text`, remedy: 'Make its expression give a string.' };
}

/** It never quotes the address, which may hold a password. */
export function faultOfUrl(text: string): ExpressionProblem | undefined {
  if (!/^https?:\/\/[^\s/]\S*$/i.test(text) || !URL.canParse(text)) {
    const remedy = 'Write it as in http://prometheus.monitoring:9090.';
    return { problem: 'the url is not an http or https address', remedy };
  }
  const remedy = "Credentials must stay out of git. Put them in the collector's environment: docs/reference/checks.md.";
  const { username, password, pathname } = new URL(text);
  if (username !== '' || password !== '') return { problem: 'the url holds a user name or a password', remedy };
  if (/[?#]/.test(text)) return { problem: 'the url has a part after ? or #, which could hold a credential', remedy };
  return /\/api\/v1(\/query)?\/*$/.test(pathname)
    ? { problem: "the url includes the API's own path", remedy: 'End it before /api/v1, which Fanfold adds.' }
    : undefined;
}

export function asFolder(address: string): URL {
  return new URL(address.endsWith('/') ? address : `${address}/`);
}

function compilePass(source: string, origin: Origin, diagnostics: Diagnostics): Check['passes'] | undefined {
  if (compileExpression(source, ['value'], origin, diagnostics) === undefined) return undefined;
  // Expressions take a whole number for an int, and `value / 100` would then round down.
  const onDoubles = `cel.bind(value, dyn(double(value)), ${source}\n)`;
  const expression = compileExpression(onDoubles, ['value'], origin, diagnostics);
  if (expression === undefined) return undefined;
  const passes: Check['passes'] = (value) => {
    const outcome = expression.evaluate({ value });
    if ('problem' in outcome) return outcome;
    if (typeof outcome.value === 'boolean') return outcome.value;
    const problem = `pass gives ${describeType(outcome.value)}, not true or false`;
    return { problem, remedy: 'Compare the value with a limit, as in value < 0.01.' };
  };
  const fault = SAMPLES.map(passes).find((each) => typeof each !== 'boolean');
  if (fault) diagnostics.error(origin, fault.problem, fault.remedy);
  return fault ? undefined : passes;
}
