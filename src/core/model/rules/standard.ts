// CEL's own operators and functions on scalars, which the CEL library carries out.
import { getOrCreate } from '../../collections.js';
import { type CelProgram, compileProgram, functionNames } from '../expressions/engine.js';
import { ExpressionError } from '../expressions/problem.js';
import { fail, isSequence, typeOf, Unknowable } from './values.js';

const NAMES = ['a', 'b', 'c', 'd'];
const programs = new Map<string, CelProgram | null>();
let known: ReadonlySet<string> | undefined;

export function isStandard(name: string): boolean {
  known ??= new Set(functionNames());
  return known.has(name);
}

/** The types for which the library has every overload that Kubernetes has. */
const COMPLETE = new Set(['string', 'int', 'double', 'bool', 'null_type', 'list', 'map', 'optional_type']);
const SCALARS = new Set(['string', 'int', 'uint', 'double', 'bool', 'bytes', 'timestamp', 'duration']);

const isScalar = (value: unknown): boolean => (isSequence(value) ? value.every(isScalar) : SCALARS.has(typeOf(value)));

/** `name` is that of a function, or an operator. A method's receiver is the first of `args`. */
export function callStandard(name: string, isMethod: boolean, args: readonly unknown[]): unknown {
  const isOperator = !/^\w/.test(name);
  const what = isOperator ? name : `${name}()`;
  const [first = '', ...rest] = NAMES.slice(0, args.length);
  const source = isOperator
    ? [rest.length > 0 ? first : '', name, rest[0] ?? first].join(' ')
    : `${isMethod ? `${first}.${name}(${rest.join()}` : `${name}(${[first, ...rest].join()}`})`;
  const program = getOrCreate(programs, source, () => compiled(source));
  try {
    if (program && args.every(isScalar))
      return program.runOn(new Map(args.map((arg, index) => [NAMES[index] ?? '', arg])));
  } catch (error) {
    if (error instanceof ExpressionError) throw error;
    const { code = '' } = error as { code?: string };
    if (!code.endsWith('_overload')) fail(`gives ${what} a value that it cannot use`);
  }
  const types = args.map(typeOf);
  if (program && types.every((type) => COMPLETE.has(type))) fail(`cannot apply ${what} to ${types.join(' and ')}`);
  throw new Unknowable(`Fanfold lacks ${what} for ${types.join(' and ')}`);
}

function compiled(source: string): CelProgram | null {
  try {
    return compileProgram(source, NAMES);
  } catch {
    return null;
  }
}
