// One ValidatingAdmissionPolicy's expressions, and what they make of one request.
import { getOrCreate } from '../../../core/collections.js';
import { type JsonObject, listAt, objectAt, type Path, stringAt } from '../../../core/json.js';
import { Match } from '../../../core/kube/admission/matching.js';
import { Memory, type Remembered } from '../../../core/model/rules/reads.js';
import { compileRule, Evaluation, type Program, type Verdict } from '../../../core/model/rules/rule.js';
import { oneLine } from '../judge.js';

export const POLICY = 'ValidatingAdmissionPolicy';

const VARIABLES = ['object', 'oldObject', 'params', 'request', 'namespaceObject', 'authorizer', 'variables'];

interface Expression {
  /** In the policy. */
  readonly path: Path;
  readonly program: Program;
}

export interface Outcome {
  readonly path: Path;
  readonly verdict: Exclude<Verdict, { is: 'true' }>;
  readonly message: string;
}

export class Policy {
  readonly match: Match;
  readonly expressions: readonly Expression[];
  /** The variables that any of its expressions names. */
  readonly uses: ReadonlySet<string>;
  private readonly conditions: readonly Expression[];
  private readonly validations: readonly Expression[];
  private readonly messages: readonly Expression[];
  private readonly variables: ReadonlyMap<string, Program>;
  private readonly memory = new Memory<readonly Outcome[]>(({ length }) => length === 0);

  constructor(private readonly spec: JsonObject) {
    const compile = (list: string, field: string, isCondition: boolean): Expression[] =>
      listAt(spec, list).map((item, index) => ({
        path: ['spec', list, index, field],
        program: compileRule(stringAt(item, field) || (isCondition ? 'true' : 'null'), VARIABLES, isCondition),
      }));
    const variables = compile('variables', 'expression', false);
    this.match = new Match(objectAt(spec, 'matchConstraints'));
    this.conditions = compile('matchConditions', 'expression', true);
    this.validations = compile('validations', 'expression', true);
    this.messages = compile('validations', 'messageExpression', false);
    this.variables = new Map(
      variables.map(({ program }, index) => [stringAt(spec, 'variables', index, 'name') ?? '', program]),
    );
    this.expressions = [...this.conditions, ...variables, ...this.validations, ...this.messages];
    this.uses = new Set(this.expressions.flatMap(({ program }) => [...program.uses]));
  }

  /** What does not simply pass. `key` names the object. */
  outcomes(key: string, scope: JsonObject): Remembered<readonly Outcome[]> {
    return this.memory.recall(key, scope, (reads) => {
      const { variables } = this;
      // Match conditions run before the Namespace is looked up.
      const matching = new Evaluation({ ...scope, namespaceObject: null }, reads, { variables });
      const conditions = this.conditions.map(({ path, program }) => ({ path, verdict: matching.test(program) }));
      if (conditions.some(({ verdict }) => verdict.is === 'false')) return [];
      const doubt = conditions.find(({ verdict }) => verdict.is === 'unknown');
      const broken = conditions.find(({ verdict }) => verdict.is === 'error');

      const evaluation = new Evaluation(scope, reads, { variables });
      const results = broken
        ? [broken]
        : this.validations.map(({ path, program }) => ({ path, verdict: evaluation.test(program) }));
      const outcomes = results.flatMap(({ path, verdict }, index): Outcome | [] => {
        if (verdict.is === 'true' || (verdict.is === 'error' && this.spec.failurePolicy === 'Ignore')) return [];
        if (verdict.is !== 'false')
          return {
            path,
            verdict,
            message: verdict.is === 'error' ? `it cannot be evaluated, as ${verdict.problem}` : '',
          };
        const written = (field: string): string => oneLine(stringAt(this.spec, 'validations', index, field) ?? '');
        return {
          path,
          verdict,
          message:
            evaluation.message(this.messages[index]?.program) ??
            (written('message') || `${written('expression')} is false`),
        };
      });
      // Whether the policy applies matters only if it would refuse.
      return doubt?.verdict.is === 'unknown' && outcomes.length > 0
        ? [{ path: doubt.path, verdict: doubt.verdict, message: '' }]
        : outcomes;
    });
  }
}

const bySpec = new WeakMap<JsonObject, Policy>();

/** Clusters' copies of a policy share their `spec`, unless a trait has changed it. */
export function policyOf(spec: JsonObject): Policy {
  return getOrCreate(bySpec, spec, () => new Policy(spec));
}
