import { compareText, getOrCreate } from '../../core/collections.js';
import { type Diagnostic, type Diagnostics, failure } from '../../core/diagnostics.js';
import { isList, isObject, type Json, type JsonObject } from '../../core/json.js';
import { asStored } from '../../core/kube/admission/stored.js';
import { annotate, DIGEST_ANNOTATION, UNOBSERVED_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { describeObject, type KubeObject, keyOf } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { Memory, type Reads } from '../../core/model/rules/reads.js';
import { compileRule, Evaluation, type Program, type Verdict } from '../../core/model/rules/rule.js';
import { listSome } from '../../core/words.js';
import { isToolUnit, isWorkloadUnit } from '../../output/layout.js';
import { HIDDEN } from '../secrets.js';
import { unitReader } from '../unit-reader.js';
import { type Answer, type GetOptions, survey } from './survey.js';

export interface GetObjectsOptions extends GetOptions {
  /** A CEL condition on `object`, `cluster` and `workload`. Default: every object. */
  readonly where?: string;
}

export interface ObjectRow {
  readonly cluster: string;
  readonly workload: string;
  readonly kind: string;
  /** Empty for an object that has none. */
  readonly namespace: string;
  readonly name: string;
}

export type GetObjectsResult = Answer<ObjectRow>;

const VARIABLES = ['object', 'cluster', 'workload'];

/** The published objects for which a condition is true. */
export async function getObjects({ where = 'true', ...options }: GetObjectsOptions): Promise<GetObjectsResult> {
  const program = compileRule(where, VARIABLES);
  const fault = program.mistake ?? program.lack;
  if (fault) throw failure(`in --where, ${fault.problem}`, fault.remedy);
  const asked = await survey(options, program.uses.has('workload') ? ['workloads'] : []);
  const { output, inventory, diagnostics } = asked;
  const workloads = new Map(asked.fleet.workloads.map(({ name, facts }) => [name, facts]));
  const read = unitReader(
    output,
    (object) => [{ forms: formsOf(withoutHashes(object)), key: keyOf(object) }],
    diagnostics,
  );
  const [memory, undecided, rows] = [new Memory<Verdict>(), new Map<Verdict, Set<string>>(), [] as ObjectRow[]];

  for (const cluster of asked.clusters) {
    const facts = inventory.get(cluster)?.facts ?? { name: cluster, labels: {}, properties: {}, capabilities: [] };
    for (const unit of [...output.units(cluster).keys()].filter((each) => !isToolUnit(each))) {
      for (const { forms, key } of read(cluster, unit)) {
        const object = forms.written;
        const workload = isWorkloadUnit(unit) ? unit : (object.metadata.labels?.[WORKLOAD_LABEL] ?? unit);
        const verdictOn = (form: KubeObject): Verdict => {
          const scope = {
            object: form,
            cluster: facts,
            workload: workloads.get(workload) ?? { name: workload, labels: {} },
          };
          return memory.recall(key, scope, (reads) => judge(program, scope, reads)).result;
        };
        let result = verdictOn(object);
        if (result.is === 'error' && result.isNotSet) result = verdictOn(forms.stored());
        if (result.is === 'true') rows.push(rowOf(cluster, workload, object));
        else if (result.is !== 'false') getOrCreate(undecided, result, () => new Set()).add(describeObject(object));
      }
    }
  }
  reportUndecided(undecided, rows.length > 0, diagnostics);
  return asked.answer(rows);
}

/** A guess at a Secret's value could be checked against our hash of it, or against the digest of the object that has that. */
function withoutHashes(object: KubeObject): KubeObject {
  if (object.metadata.annotations?.[UNOBSERVED_ANNOTATION] === undefined) return object;
  return annotate(annotate(object, UNOBSERVED_ANNOTATION, undefined), DIGEST_ANNOTATION, undefined);
}

/** `stored` has the API server's defaults, so that `replicas < 2` also finds a Deployment that states none. */
function formsOf(written: KubeObject): { written: KubeObject; stored: () => KubeObject } {
  const { apiVersion, kind } = written;
  let stored = kind === 'Secret' ? written : undefined;
  return { written, stored: () => (stored ??= asStored(written, Catalogue.builtIn().schemaOf(apiVersion, kind))) };
}

function rowOf(cluster: string, workload: string, { kind, metadata: { namespace = '', name } }: KubeObject): ObjectRow {
  return { cluster, workload, kind, namespace, name };
}

/** The reader has put a mark in place of each Secret's value. A verdict that rests on that mark means nothing. */
function judge(program: Program, scope: JsonObject, reads: Reads): Verdict {
  const verdict = new Evaluation(scope, reads).test(program);
  return hasReadHidden(reads, scope)
    ? { is: 'unknown', why: "it reads a Secret's value, which no answer depends on" }
    : verdict;
}

function hasReadHidden(reads: Reads, value: Json | undefined): boolean {
  if (!isObject(value) && !isList(value)) return reads.isRead && value === HIDDEN;
  return reads.below.some((each) => hasReadHidden(each, (value as JsonObject)[each.step]));
}

/** Most kinds lack the field that a condition reads, so that is worth a word only when nothing matches: it may be misspelt. */
function reportUndecided(
  undecided: ReadonlyMap<Verdict, ReadonlySet<string>>,
  hasRows: boolean,
  diagnostics: Diagnostics,
): void {
  const problems = new Map<string, { severity: 'error' | 'warning'; remedy: string; objects: Set<string> }>();
  for (const [verdict, objects] of undecided) {
    const isNotSet = verdict.is === 'error' && verdict.isNotSet;
    if (isNotSet && hasRows) continue;
    const [cause, remedy] =
      verdict.is === 'error'
        ? [
            verdict.problem,
            isNotSet
              ? 'Check the spelling. An object that lacks a field does not match; has() tests for one.'
              : verdict.remedy,
          ]
        : [
            verdict.is === 'unknown' ? verdict.why : '',
            'These objects are not listed. Narrow the condition, as with object.kind != "Secret".',
          ];
    const severity: Diagnostic['severity'] = verdict.is === 'error' && !isNotSet && !hasRows ? 'error' : 'warning';
    const problem = getOrCreate(problems, cause, () => ({ severity, remedy, objects: new Set<string>() }));
    for (const object of objects) problem.objects.add(object);
  }
  const worstFirst = [...problems].sort(([, a], [, b]) => compareText(a.severity, b.severity));
  for (const [cause, { severity, remedy, objects }] of worstFirst.slice(0, 5))
    diagnostics.add({
      severity,
      remedy,
      message: `--where has no answer for ${listSome([...objects].sort())}: ${cause}`,
    });
}
