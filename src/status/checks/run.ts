import { getOrCreate, mapConcurrently, splitBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { type JsonObject, own } from '../../core/json.js';
import type { CheckSpec } from '../../core/model/kinds/rollout-policy.js';
import { type CheckResult, type ClusterReport, checkId, isWell } from '../../core/model/reports.js';
import { type Check, compileCheck, type Question } from '../../core/model/wave-checks.js';
import { fileOrigin } from '../../core/origin.js';
import { count } from '../../core/words.js';
import type { Rollouts } from '../../output/state/rollouts.js';
import { boundedLine } from '../judge/bounds.js';
import { readCredentials } from './credentials.js';
import { type Answer, ask, type Sample } from './prometheus.js';

export interface CheckContext {
  readonly rollouts: Rollouts;
  /** What expressions see as `cluster`. Nothing if its Cluster did not load. */
  readonly factsOf: (cluster: string) => JsonObject | undefined;
  /** For each query. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  readonly diagnostics: Diagnostics;
}

type Verdict = Pick<CheckResult, 'outcome' | 'message'>;

/** One check of one workload on one cluster. */
interface Due {
  readonly report: ClusterReport;
  readonly workload: string;
  readonly spec: CheckSpec;
  /** Or why it cannot be run. */
  readonly task: { readonly check: Check; readonly question: Question } | string;
}

const SERVERS_AT_ONCE = 64;
/** By default, a Prometheus runs 20 queries at once, and it has other users. */
const QUERIES_AT_ONCE = 8;
/** Limits the time for all queries, as a multiple of that for one, so that a dead server cannot hold up the reports. */
const TIMEOUTS_IN_ALL = 4;

/** The reports, with the results of its wave's checks added to each workload that is well. */
export async function withChecks(reports: readonly ClusterReport[], context: CheckContext): Promise<ClusterReport[]> {
  const due = findDue(reports, context);
  const answers = await askAll(due, context);
  const results = new Map<string, CheckResult[]>();
  for (const { report, workload, spec, task } of due) {
    const cluster = report.metadata.name;
    const { outcome, message } =
      typeof task === 'string' ? unknown(task) : verdictOn(answers.get(keyOf(task.question)), task.check, spec);
    const result = { name: spec.name, definition: checkId(spec), outcome, since: report.observedAt };
    const why = message && boundedLine(message);
    getOrCreate(results, `${cluster}/${workload}`, () => []).push(why ? { ...result, message: why } : result);
    if (outcome === 'passed') continue;
    const [what, remedy] = WARNINGS[outcome];
    context.diagnostics.warning(undefined, `check ${spec.name} of ${workload} ${what}: ${why}`, remedy, { cluster });
  }
  return reports.map((report) => {
    const workloads = Object.entries(report.workloads).map(([name, entry]) => {
      const checks = results.get(`${report.metadata.name}/${name}`);
      return [name, checks ? { ...entry, checks } : entry] as const;
    });
    return { ...report, workloads: Object.fromEntries(workloads) };
  });
}

const WARNINGS = {
  failed: ['failed', 'It counts as failed until it is seen to pass. `fanfold status` shows what that holds up.'],
  unknown: ['has no answer', 'That is not a pass, so later waves wait. docs/reference/checks.md lists the causes.'],
} as const;

function findDue(reports: readonly ClusterReport[], { rollouts, factsOf }: CheckContext): Due[] {
  const byCluster = new Map(reports.map((report) => [report.metadata.name, report]));
  return [...rollouts.values()].flatMap(({ workload, labels = {}, waves }) =>
    waves.flatMap(({ clusters, checks = [] }) =>
      checks.flatMap((spec) => {
        const taskFor = prepare(spec, { name: workload, labels });
        return clusters.flatMap((cluster) => {
          const report = byCluster.get(cluster);
          const entry = own(report?.workloads, workload);
          return report && entry && isWell(entry) ? { report, workload, spec, task: taskFor(factsOf(cluster)) } : [];
        });
      }),
    ),
  );
}

/** The build has tried all this, but the inventory may have changed since. */
function prepare(spec: CheckSpec, workload: JsonObject): (cluster: JsonObject | undefined) => Due['task'] {
  const faults = new Diagnostics();
  const check = compileCheck(spec, fileOrigin(''), faults);
  return (cluster) => {
    if (cluster === undefined) return 'its Cluster is not in the inventory, or did not load';
    const problems = check ? new Diagnostics() : faults;
    const question = check?.questionFor({ cluster, workload }, problems);
    return check && question ? { check, question } : (problems.list()[0]?.message ?? '');
  };
}

function keyOf({ url, query }: Question): string {
  return `${url} ${query}`;
}

/** Clusters that have the same question share one answer, for the time at which the last of them was observed. */
async function askAll(due: readonly Due[], context: CheckContext): Promise<Map<string, Answer>> {
  const { timeoutMs, signal, diagnostics } = context;
  const questions = new Map<string, Question & { readonly time: string }>();
  for (const { task, report } of due) {
    if (typeof task === 'string') continue;
    const [key, time] = [keyOf(task.question), report.observedAt];
    if ((questions.get(key)?.time ?? '') < time) questions.set(key, { ...task.question, time });
  }
  const answers = new Map<string, Answer>();
  if (questions.size === 0) return answers;

  const credentialFor = readCredentials(process.env, diagnostics);
  const deadline = Date.now() + timeoutMs * TIMEOUTS_IN_ALL;
  const byServer = splitBy(questions.values(), ({ url }) => new URL(url).origin);
  await mapConcurrently(byServer, SERVERS_AT_ONCE, (queue) =>
    mapConcurrently(queue, QUERIES_AT_ONCE, async (question) => {
      if (Date.now() > deadline) return;
      const call = { time: question.time, credential: credentialFor(question.url), timeoutMs, signal };
      answers.set(keyOf(question), await ask(question, call));
    }),
  );
  // An aborted query must not be recorded as an unreachable server.
  signal?.throwIfAborted();
  return answers;
}

const unknown = (message: string): Verdict => ({ outcome: 'unknown', message });
const describe = ({ value, series }: Sample): string => (series === '' ? `${value}` : `${value} for ${series}`);

/** Every series must pass. One that fails is a failure, even if another has no number. */
function verdictOn(answer: Answer | undefined, check: Check, { pass }: CheckSpec): Verdict {
  if (answer === undefined) return unknown('other queries used up the time before it could be asked');
  if ('doubt' in answer) return unknown(answer.doubt);
  const judged = answer.samples.map((sample) => ({
    sample,
    passes: Number.isFinite(sample.value) ? check.passes(sample.value) : { problem: 'the value is not finite' },
  }));
  const [failed, ...others] = judged.filter(({ passes }) => passes === false);
  if (failed) {
    const more = others.length > 0 ? `, and in ${count(others.length, 'other series', 'other series')}` : '';
    return { outcome: 'failed', message: `${pass} is false at ${describe(failed.sample)}${more}` };
  }
  for (const { sample, passes } of judged)
    if (typeof passes !== 'boolean') return unknown(`${passes.problem}: ${describe(sample)}`);
  return { outcome: 'passed' };
}
