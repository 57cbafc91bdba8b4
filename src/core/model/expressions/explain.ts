import type { ASTNode, EvaluationError } from '@marcbachmann/cel-js';
import { formatPath, getIn, isList, isObject, own, type Path } from '../../json.js';
import { count, listSome, nearest, suggest } from '../../words.js';
import { type CelProgram, cel, functionNames } from './engine.js';
import { ExpressionError, type ExpressionProblem } from './problem.js';
import type { Scope } from './reads.js';
import { INTERNAL_PREFIX } from './rewrite.js';
import { type Access, pathOf } from './syntax.js';

type CelError = Pick<EvaluationError, 'code' | 'summary' | 'node' | 'range'>;

function isCelError(error: unknown): error is CelError {
  const { ParseError, TypeError, EvaluationError } = cel();
  return error instanceof ParseError || error instanceof TypeError || error instanceof EvaluationError;
}

const convertRemedy = 'Convert one side with int(), double() or string(). Labels are always strings.';
const dashRemedy = 'Write a key that holds "-", "." or "/" in brackets, as in cluster.labels["node-pool"].';

/** Why source did not compile. These messages may quote the source, which holds no value from a scope. */
export function explainSource(error: unknown, source: string, variables: readonly string[]): ExpressionProblem {
  if (error instanceof ExpressionError) return { problem: error.problem, remedy: error.remedy };
  if (error instanceof RangeError || (isCelError(error) && error.code === 'limit_exceeded')) {
    return { problem: 'the expression is nested too deeply or has too many parts', remedy: 'Split it up.' };
  }
  if (!isCelError(error)) throw error;
  const { node, code, range } = error;
  if (code === 'unknown_variable' && node?.op === 'id') {
    const followsKey = /\w[-/]$/.test(source.slice(0, node.start));
    const known = `It can use ${listSome(variables, 12) || 'no variables here'}; text needs quotes.`;
    return {
      problem: `the expression uses the unknown variable "${node.args}"`,
      remedy: followsKey ? dashRemedy : suggest(node.args, variables, known),
    };
  }
  if ((node?.op === 'call' || node?.op === 'rcall') && !functionNames().includes(node.args[0])) {
    return {
      problem: `the expression calls the unknown function ${node.args[0]}()`,
      remedy: suggest(node.args[0], functionNames(), 'The functions are listed in docs/reference/expressions.md.'),
    };
  }
  const isSyntax = error instanceof cel().ParseError;
  const place = isSyntax && range !== undefined ? ` at character ${range.start + 1}` : '';
  return {
    problem: `the expression is not valid CEL${place}: ${plain(error.summary)}`,
    remedy: isSyntax ? syntaxRemedy(source) : typeRemedy(error),
  };
}

function syntaxRemedy(source: string): string {
  if (source.trimStart().startsWith('${{')) return 'Write the expression here without ${{ }} around it.';
  if (source.trimStart().startsWith('.')) return 'Start with a variable, as in cluster.name, without a leading dot.';
  if (/[^=!<>]=[^=]/.test(source)) return 'Compare with ==, and check that quotes and brackets are closed.';
  return 'Check that quotes and brackets are closed, and join conditions with && or ||.';
}

function typeRemedy({ code }: CelError): string {
  if (code === 'incompatible_ternary_branches') return 'To mix types, wrap one branch in dyn(), as in dyn(null).';
  if (code === 'invalid_macro_argument')
    return 'has() takes a field, as in has(a.b). For other keys write "a/b" in map.';
  return code === 'no_matching_overload' ? 'Check the number and the types of the arguments.' : convertRemedy;
}

function plain(summary: string): string {
  return summary
    .replaceAll(INTERNAL_PREFIX, '')
    .replace(/dyn<([^<>]*)>/g, '$1')
    .replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
}

/** The library's messages for these codes name only types. Its others may quote a value, which could be secret. */
const mismatches = new Set([
  'no_such_overload',
  'no_matching_overload',
  'invalid_condition_type',
  'invalid_logical_operand',
  'invalid_comprehension_range',
  'optional_expected',
]);

const failures: Readonly<Record<string, readonly [string, string]>> = {
  division_by_zero: ['divides by zero', 'Test the divisor first, with ? and :.'],
  modulo_by_zero: ['divides by zero', 'Test the divisor first, with ? and :.'],
  numeric_overflow: ['gives a number that does not fit in 64 bits', 'Use smaller numbers, or double().'],
  index_out_of_range: ['uses an index that is out of range', 'Compare the index with size() first.'],
  optional_value_missing: ['takes the value of an optional that is absent', 'Give a default with .orValue(…).'],
};

/** Why an evaluation failed, without any value from the scope. */
export function explainFailure(error: unknown, program: CelProgram, scope: Scope): ExpressionProblem {
  if (error instanceof ExpressionError) return { problem: error.problem, remedy: error.remedy };
  const { code = '', node, summary = '' } = isCelError(error) ? error : {};
  const access = node && program.accessFor(node);
  if (access !== undefined) return explainAccess(access, scope);
  if (node?.op === 'id' && own(scope, node.args) === undefined) {
    return { problem: `${node.args} is not set here`, remedy: 'Write the expression without it.' };
  }
  if (mismatches.has(code)) {
    return { problem: `the expression mixes types: ${plain(summary)}`, remedy: convertRemedy };
  }
  const [cause, remedy] = own(failures, code) ?? ['cannot use the value that it was given', 'Check that value.'];
  const isCall = node?.op === 'call' || node?.op === 'rcall';
  return { problem: `${isCall ? `${plain(node.args[0])}()` : 'the expression'} ${cause}`, remedy };
}

function explainAccess(node: Access, scope: Scope): ExpressionProblem {
  const path = pathOf(node);
  if (path !== undefined && own(scope, String(path[0])) !== undefined) return explainPath(path, scope);
  return notSet(textOf(node), defaultRemedy(textOf(node.args[0]), node.args[1]));
}

function explainPath(path: Path, scope: Scope): ExpressionProblem {
  const parentPath = path.slice(0, -1);
  const [name, parentName] = [formatPath(path), formatPath(parentPath)];
  const parent = getIn(scope, parentPath);
  const step = path.at(-1) ?? '';
  if (isList(parent) && typeof step === 'number') {
    return {
      problem: `${name} is past the end of the list`,
      remedy: `It has ${count(parent.length, 'item')}. Test size(${parentName}) first.`,
    };
  }
  if (!isObject(parent) || typeof step === 'number') {
    const remedy = isList(parent)
      ? `To search a list, write "${step}" in ${parentName}.`
      : `Check what ${parentName} holds.`;
    const needed = typeof step === 'number' ? 'list' : 'map';
    return { problem: `${name} cannot be read, as ${parentName} is not a ${needed}`, remedy };
  }
  const keys = Object.keys(parent);
  const guess = step.length > 1 ? nearest(step, keys) : undefined;
  const isDashed =
    guess === undefined && keys.some((key) => /^[-./]/.test(key.slice(step.length)) && key.startsWith(step));
  const hint = guess === undefined ? '' : `Did you mean ${formatPath([...parentPath, guess])}? `;
  return notSet(name, isDashed ? dashRemedy : hint + defaultRemedy(parentName, step));
}

function notSet(attribute: string, remedy: string): ExpressionProblem {
  return { problem: `${attribute} is not set`, remedy, unsetAttribute: attribute };
}

function defaultRemedy(parent: string, key: ASTNode | string): string {
  if (typeof key === 'string' && /^[A-Za-z_]\w*$/.test(key)) {
    return `Set it, give a default with ${parent}.?${key}.orValue(…), or test has(${parent}.${key}) first.`;
  }
  const index = typeof key === 'string' ? `'${key}'` : textOf(key);
  return `Set it, or give a default with ${parent}[?${index}].orValue(…).`;
}

function textOf(node: ASTNode): string {
  return cel().serialize(node);
}
