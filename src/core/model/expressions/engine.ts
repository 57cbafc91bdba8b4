import type * as Cel from '@marcbachmann/cel-js';
import { getOrCreate } from '../../collections.js';
import { lazyPackage } from '../../packages.js';
import { resetBudget, spend, spendOn } from './cost.js';
import { addedFunctions, conversions, mapOf, replacedFunctions } from './functions.js';
import { ExpressionError } from './problem.js';
import { INTERNAL_PREFIX, rewrite } from './rewrite.js';
import { type Access, accessesIn } from './syntax.js';

/** A checked expression. `run` takes and gives CEL's own values, and throws what goes wrong. */
export interface CelProgram {
  readonly ast: Cel.ASTNode;
  run(variables: ReadonlyMap<string, unknown>): unknown;
  /** The same as a part of another evaluation, whose budget it draws on. */
  runOn(variables: ReadonlyMap<string, unknown>): unknown;
  /** Maps a node of the rewritten expression back to the field access that the user wrote, if it is one. */
  accessFor(node: Cel.ASTNode): Access | undefined;
}

/** Raising an error takes about as long as this many steps, and `||` or `exists` may go on after one. */
const stepsPerError = 20;
const environments = new Map<string, { written: Cel.Environment; running: Cel.Environment }>();

export const cel = lazyPackage<typeof Cel>('@marcbachmann/cel-js');

/** Type-checks the source as written, so that errors refer to it, then compiles the rewritten form. */
export function compileProgram(source: string, variables: readonly string[]): CelProgram {
  const { written, running } = getOrCreate(environments, variables.join(), () => ({
    written: writtenEnvironment(variables),
    running: runningEnvironment(variables),
  }));
  const { ast } = parseAndCheck(written, source);
  const evaluate = parseAndCheck(running, rewrite(ast));
  return {
    ast,
    accessFor: (node) => accessesIn(ast)[accessesIn(evaluate.ast).findIndex((each) => each === node)],
    runOn: (values) => evaluate(values) as unknown,
    run(values) {
      resetBudget();
      try {
        return evaluate(values) as unknown;
      } finally {
        // An exhausted budget overrides any other outcome, as `||` may have swallowed its error.
        spend(0);
      }
    },
  };
}

let parser: Cel.Environment | undefined;

/** Only reads the source, and checks neither its names nor its types. */
export function parseSource(source: string): Cel.ASTNode {
  parser ??= new (cel().Environment)({ enableOptionalTypes: true, limits: { maxListElements: 100_000 } });
  return parser.parse(source).ast;
}

function parseAndCheck(environment: Cel.Environment, source: string): Cel.ParseResult {
  const parsed = environment.parse(source);
  const { error } = parsed.check();
  if (error !== undefined) throw error;
  return parsed;
}

export function functionNames(): string[] {
  return writtenEnvironment([])
    .getDefinitions()
    .functions.map(({ name }) => name);
}

class MathNamespace {}

function writtenEnvironment(variables: readonly string[], limits?: Partial<Cel.Limits>): Cel.Environment {
  const environment = new (cel().Environment)({
    enableOptionalTypes: true,
    homogeneousAggregateLiterals: false,
    limits,
  });
  environment.registerType('Math', MathNamespace).registerConstant('math', 'Math', new MathNamespace());
  for (const name of variables) environment.registerVariable(name, 'dyn');
  for (const [signature, handler] of Object.entries(addedFunctions)) register(environment, signature, handler);
  // YAML does not tell 2.0 from 2, so a value meant as a double may arrive as an int.
  for (const [operator, apply] of Object.entries(arithmetic)) {
    const handler = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b));
    environment.registerOperator(`int ${operator} double: double`, handler);
    environment.registerOperator(`double ${operator} int: double`, handler);
  }
  return environment;
}

const arithmetic: Readonly<Record<string, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

/** Adds the internal functions that `rewrite` calls. Users cannot call them: the written environment lacks them. */
function runningEnvironment(variables: readonly string[]): Cel.Environment {
  const environment = writtenEnvironment(variables, { maxDepth: 2000, maxListElements: 2000 });
  for (const [signature, handler] of Object.entries(replacedFunctions)) {
    register(environment, signature.replace('.', `.${INTERNAL_PREFIX}`), handler);
  }
  for (const [name, { accepts, form }] of Object.entries(conversions)) {
    register(environment, `${INTERNAL_PREFIX}${name}(dyn): dyn`, (value: unknown) => {
      if (typeof value !== 'string' || accepts(value)) return value;
      throw new ExpressionError(`${name}() cannot read the text that it was given`, `Give it ${form}.`);
    });
  }
  register(environment, `${INTERNAL_PREFIX}map(list): map`, mapOf);
  environment.registerFunction(`${INTERNAL_PREFIX}pay(ast): dyn`, meter(spendOn));
  // Looking up a key costs the same in a map of any size.
  const spendOnSearch = (value: unknown): void => (value instanceof Map ? undefined : spendOn(value));
  environment.registerFunction(`${INTERNAL_PREFIX}search(ast): dyn`, meter(spendOnSearch));
  return environment;
}

function register(environment: Cel.Environment, signature: string, handler: (...args: never[]) => unknown): void {
  environment.registerFunction(signature, { handler: handler as Cel.RegisteredFunctionHandler, async: false });
}

/** A macro that charges for its argument's value, and returns it with its type unchanged. */
function meter(pay: (value: unknown) => void): Cel.RegisteredFunctionHandler {
  return ({ args: [node] }: { args: [Cel.ASTNode] }) => ({
    async: false,
    typeCheck: (checker: { check(node: Cel.ASTNode, context: unknown): unknown }, _: unknown, context: unknown) =>
      checker.check(node, context),
    evaluate(evaluator: { run(node: Cel.ASTNode, context: unknown): unknown }, _: unknown, context: unknown) {
      spend(1);
      try {
        const value = evaluator.run(node, context);
        pay(value);
        return value;
      } catch (error) {
        spend(stepsPerError);
        throw error;
      }
    },
  });
}
