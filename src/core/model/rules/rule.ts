import type { ASTNode } from '@marcbachmann/cel-js';
import type { JsonObject, Path } from '../../json.js';
import type { SchemaNode } from '../../kube/schemas/node.js';
import { resetBudget, spend } from '../expressions/cost.js';
import { parseSource } from '../expressions/engine.js';
import { explainSource } from '../expressions/explain.js';
import { ExpressionError, type ExpressionProblem } from '../expressions/problem.js';
import { Fields, type Trail } from './fields.js';
import { unknownFunction } from './library/table.js';
import type { Frame, Run } from './loops.js';
import { compileNode, NotSet } from './program.js';
import type { Reads } from './reads.js';
import { fail, type Mapping, Optional, typeOf, Unknowable } from './values.js';

/** An expression of a CRD, a ValidatingAdmissionPolicy or a Rule. One that did not compile throws why when it runs. */
export interface Program {
  readonly run: Run;
  readonly ast?: ASTNode;
  /** The variables that it names. */
  readonly uses: ReadonlySet<string>;
  /** Why no API server would compile it. */
  readonly mistake?: ExpressionProblem;
  /** What Fanfold lacks for it, and an API server may have. */
  readonly lack?: ExpressionProblem;
}

/** Optional items in literals, quoted fields, messages, raw bytes, `.5` and a leading dot, which the parser lacks. */
const NEWER_SYNTAX = /[[{,]\s*\?|`|\w\s*\{|\b(rb|br)['"]|(^|[^\w)\]'"\s])\s*\.\w|\bprototype\b/i;
const NOT_CONDITIONS = new Set(['list', 'map', '+', '-', '*', '/', '%', '-_', '.?', '[?]']);
const CONDITION = 'Compare the value with something, so that the result is true or false.';

export function compileRule(source: string, variables: readonly string[], isCondition = true): Program {
  const [uses, lacking] = [new Set<string>(), [] as string[]];
  let ast: ASTNode | undefined;
  try {
    ast = parseSource(source);
    const run = compileNode(ast, { variables, locals: [], used: uses, lacking });
    if (isCondition && (NOT_CONDITIONS.has(ast.op) || (ast.op === 'value' && typeof ast.args !== 'boolean')))
      fail('gives neither true nor false', CONDITION);
    return { run, ast, uses, lack: lacking.map(unknownFunction)[0] };
  } catch (error) {
    const mistake = explainSource(error, source, variables);
    const run = (): never => {
      throw new Unknowable(`Fanfold cannot read it: ${mistake.problem}`);
    };
    return { run, uses, ...(ast === undefined && NEWER_SYNTAX.test(source) ? { lack: mistake } : { mistake }) };
  }
}

export type Verdict =
  | { readonly is: 'true' }
  /** `causes` are the fields that led to it. Each path starts with a variable. */
  | { readonly is: 'false'; readonly causes: readonly Path[] }
  /** The API server would get no answer either. With `isNotSet`, a missing field is to blame and not the rule. */
  | ({ readonly is: 'error'; readonly causes: readonly Path[]; readonly isNotSet: boolean } & ExpressionProblem)
  | { readonly is: 'unknown'; readonly why: string };

export interface Options {
  /** The schema of each variable, for a CRD's rules. */
  readonly node?: SchemaNode;
  /** The variables that are wrapped as optional values. */
  readonly optional?: string;
  /** A policy's own variables, each of which is worked out when it is first read. */
  readonly variables?: ReadonlyMap<string, Program>;
}

/** Evaluates expressions on one set of variables, and notes in `reads` what they look at. */
export class Evaluation {
  private readonly trail: Trail = { causes: [], sawSecret: false };
  private readonly root: Fields;
  private readonly worked = new Map<unknown, () => unknown>();

  constructor(
    private readonly scope: JsonObject,
    private readonly reads: Reads,
    private readonly options: Options = {},
  ) {
    this.root = new Fields(scope, undefined, reads, this.trail);
  }

  test(program: Program): Verdict {
    const causes = (): Path[] => this.trail.causes.map(({ path }) => path);
    try {
      const value = this.evaluate(program);
      if (typeof value !== 'boolean') fail(`gives ${typeOf(value)}, which is neither true nor false`, CONDITION);
      return value ? { is: 'true' } : { is: 'false', causes: causes() };
    } catch (error) {
      if (error instanceof Unknowable) return { is: 'unknown', why: error.message };
      if (!(error instanceof ExpressionError)) throw error;
      const { problem, remedy } = error;
      return { is: 'error', problem, remedy, causes: causes(), isNotSet: error instanceof NotSet };
    }
  }

  /** The message that a rule builds, unless it is not one line of text, or may show a Secret's value. */
  message(program: Program | undefined): string | undefined {
    const fresh = new Evaluation(this.scope, this.reads, this.options);
    try {
      const text = program && fresh.evaluate(program);
      const line = typeof text === 'string' && !fresh.trail.sawSecret ? text.trim() : '';
      return /^.{1,5120}$/.test(line) ? line : undefined;
    } catch (error) {
      if (error instanceof Unknowable || error instanceof ExpressionError) return undefined;
      throw error;
    }
  }

  private evaluate({ run }: Program): unknown {
    this.trail.causes.length = 0;
    resetBudget();
    try {
      return run(this.frame());
    } finally {
      checkBudget();
    }
  }

  private frame(): Frame {
    const { node, optional, variables } = this.options;
    const variable = (name: string): unknown => {
      if (variables && name === 'variables') return this.lazily(variables);
      const value = this.root.get(name, node);
      return name === optional ? new Optional(value) : (value ?? null);
    };
    return { trail: this.trail, locals: [], variable };
  }

  private lazily(variables: ReadonlyMap<unknown, Program>): Mapping {
    const get = (name: unknown): unknown => {
      const known = this.worked.get(name);
      if (known) return known();
      const { causes } = this.trail;
      const mark = causes.length;
      this.worked.set(name, () => fail('has a variable that depends on itself'));
      try {
        const value = variables.get(name)?.run(this.frame());
        const reasons = causes.slice(mark);
        this.worked.set(name, () => {
          causes.push(...reasons);
          return value;
        });
        return value;
      } catch (error) {
        this.worked.delete(name);
        throw error;
      }
    };
    return { get, has: (name) => get(name) !== undefined, keys: () => variables.keys() };
  }
}

/** A cluster counts the cost otherwise, so a rule that is too long for us may still pass there. */
function checkBudget(): void {
  try {
    spend(0);
  } catch (error) {
    throw new Unknowable((error as ExpressionError).problem);
  }
}
