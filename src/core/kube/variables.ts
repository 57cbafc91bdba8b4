import { own, type StringMap } from '../json.js';
import { compileRegex } from '../regex.js';

// The syntax of Flux's ${VAR}, within one text. It looks like bash's, and differs where Flux does.

/** Text that Flux would refuse. */
export class VariableError extends Error {
  constructor(
    message: string,
    /** Set when the cause is that this variable has no value. */
    readonly variable?: string,
  ) {
    super(message);
  }
}

type Piece = string | Expression;

interface Expression {
  readonly name: string;
  readonly operator: string;
  readonly operands: readonly Piece[];
  readonly source: string;
}

const DEFAULT = /^(=|:[-=?+])$/;
const HEAD = /\$\{(#?)([\p{L}\p{Nd}_]+)(:[-=?+]?|=|[,^]{1,2}|\/[/#%]?|##?|%%?|)/uy;
const OPERAND = /(?:(?!\$\{)[^}])+/y;
const OFFSET = /(?:(?!\$\{)[^:}])+/y;
const SOUGHT = /(?:\$\$|\\[\\/]|(?!\$\{)[^/])+/y;
const REPLACEMENT = /(?:\$\$|(?!\$\{)[^}])+/y;
const DEEPEST = 100;

/** Fills every expression. It throws a VariableError for one that is malformed, or has neither value nor default. */
export function fillText(text: string, variables: StringMap): string {
  return parse(text)
    .map((piece) => evaluate(piece, variables))
    .join('');
}

/** Fills only the expressions whose variables are all given, so that Flux can fill the result again. */
export function fillKnown(text: string, variables: StringMap): string {
  let [done, literal] = ['', ''];
  for (const piece of parse(text)) {
    if (typeof piece === 'string' || namesIn(piece).every((name) => own(variables, name) !== undefined)) {
      literal += evaluate(piece, variables);
    } else [done, literal] = [done + escapeText(`${literal}$`) + piece.source.slice(1), ''];
  }
  return done + escapeText(literal);
}

/** The text that Flux turns into this one. */
export function escapeText(text: string): string {
  return text.replace(/\$(?=[${])/g, '$$$$');
}

/** The variables that a text reads, with or without a default. */
export function variablesInText(text: string): string[] {
  return parse(text).flatMap(namesIn);
}

function namesIn(piece: Piece): string[] {
  return typeof piece === 'string' ? [] : [piece.name, ...piece.operands.flatMap(namesIn)];
}

function parse(text: string): Piece[] {
  let at = 0;
  const take = (syntax: RegExp): RegExpExecArray | null => {
    syntax.lastIndex = at;
    const match = syntax.exec(text);
    at += match?.[0].length ?? 0;
    return match;
  };
  const expression = (depth: number): Expression => {
    const start = at;
    const need = (syntax: RegExp): RegExpExecArray => {
      const match = depth < DEEPEST && take(syntax);
      if (match) return match;
      throw new VariableError(
        `${/^[^\s}]{0,40}\}?/.exec(text.slice(start))?.[0]} is not an expression that Flux reads`,
      );
    };
    const operand = (syntax: RegExp): Piece => {
      if (text.startsWith('${', at)) return expression(depth + 1);
      const [written] = need(syntax);
      return syntax === SOUGHT || syntax === REPLACEMENT ? written.replace(/\$(\$)|\\([\\/])/g, '$1$2') : written;
    };
    const [, length, name = '', operator = ''] = need(HEAD);
    const operands: Piece[] = [];
    if (length && operator) need(/(?!)/y);
    if (DEFAULT.test(operator)) while (text[at] !== '}') operands.push(operand(OPERAND));
    else if (operator === ':') operands.push(operand(OFFSET), ...(take(/:+/y) ? [operand(OPERAND)] : []));
    else if (/^[#%]/.test(operator)) operands.push(operand(OPERAND));
    else if (operator.startsWith('/')) {
      operands.push(operand(SOUGHT));
      need(/\/+/y);
      if (text[at] !== '}') operands.push(operand(REPLACEMENT));
    }
    need(/\}/y);
    return { name, operator: length ? 'length' : operator, operands, source: text.slice(start, at) };
  };
  const pieces: Piece[] = [];
  while (at < text.length) {
    if (text.startsWith('${', at)) pieces.push(expression(0));
    else pieces.push(take(/\$\$?/y) ? '$' : (take(/[^$]+/y)?.[0] ?? ''));
  }
  return pieces;
}

type Operation = (value: string, first: string, second: string | undefined) => string;

const OPERATIONS: Readonly<Record<string, Operation>> = {
  length: (value) => `${Buffer.byteLength(value)}`,
  ',': (value) => value.replace(/^./su, (first) => first.toLowerCase()),
  '^': (value) => value.replace(/^./su, (first) => first.toUpperCase()),
  ',,': (value) => value.toLowerCase(),
  '^^': (value) => value.toUpperCase(),
  ':': substring,
  '/': (value, old, now = '') => value.replace(old, () => now),
  '//': (value, old, now = '') => value.replaceAll(old, () => now),
  '/#': (value, old, now) => (now !== undefined && value.startsWith(old) ? now + value.slice(old.length) : value),
  '/%': (value, old, now) =>
    now !== undefined && value.endsWith(old) ? value.slice(0, value.length - old.length) + now : value,
  '#': (value, pattern) => withoutPrefix(value, pattern, 'shortest'),
  '##': (value, pattern) => withoutPrefix(value, pattern, 'longest'),
  // Flux reverses the pattern too, so brackets do not work in these two.
  '%': (value, pattern) => reversed(withoutPrefix(reversed(value), reversed(pattern), 'shortest')),
  '%%': (value, pattern) => reversed(withoutPrefix(reversed(value), reversed(pattern), 'longest')),
};

function evaluate(piece: Piece, variables: StringMap): string {
  if (typeof piece === 'string') return piece;
  const { name, operator } = piece;
  const operands = piece.operands.map((each) => evaluate(each, variables));
  const value = own(variables, name)?.replaceAll('\n', '');
  if (DEFAULT.test(operator)) return value || operands.join('');
  if (value === undefined) throw new VariableError(`the variable ${name} has no value`, name);
  return own(OPERATIONS, operator)?.(value, operands[0] ?? '', operands[1]) ?? value;
}

/** Counts in bytes. */
function substring(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((each) => /^[-+]?\d+$/.test(each))) return value;
  if (Number(length) < 0) throw new VariableError('Flux takes no negative length in ${VAR:offset:length}');
  return Buffer.from(value)
    .subarray(Number(offset))
    .subarray(0, length === undefined ? undefined : Number(length))
    .toString();
}

function withoutPrefix(value: string, pattern: string, which: 'shortest' | 'longest'): string {
  const source = pattern.replace(/\[\^?(?:\\.|[^\]\\])+\]|\\.|./gsu, (part) => {
    if (part === '*' || part === '?') return part === '*' ? '.*' : '.';
    return /^\[.|^[[\\]$/su.test(part) ? part : part.replace(/^\\/, '').replace(/[!-/:-@[-`{-~]/, '\\$&');
  });
  const regex = compileRegex(`^(?:${source})$`);
  const ends = Array.from({ length: value.length }, (_, index) => index + 1);
  return value.slice(ends[which === 'shortest' ? 'find' : 'findLast']((end) => regex?.test(value.slice(0, end))) ?? 0);
}

function reversed(text: string): string {
  return Array.from(text).reverse().join('');
}
