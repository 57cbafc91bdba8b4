// The fleet's own Rules.
import { getOrCreate, unique } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, formatPath, isList, type JsonObject } from '../../../core/json.js';
import { requirementsOf } from '../../../core/kube/labels.js';
import { groupOf } from '../../../core/kube/object.js';
import { distinctReads, project, readsOf } from '../../../core/model/expressions/reads.js';
import type { Declared, Fleet } from '../../../core/model/fleet.js';
import type { RuleSpec } from '../../../core/model/kinds/rule.js';
import { alternativesOf } from '../../../core/model/label-selectors.js';
import { Memory } from '../../../core/model/rules/reads.js';
import { compileRule, Evaluation, type Program } from '../../../core/model/rules/rule.js';
import { emptySelectionHint, select } from '../../../core/model/selectors.js';
import { compileTarget } from '../../../core/model/targets.js';
import { at, fileAndLine, type Origin } from '../../../core/origin.js';
import { nearest } from '../../../core/words.js';
import { causesIn, type Finding, hasRead, isLabel, type Judge, oneLine } from '../judge.js';
import type { Site } from '../sites.js';

const VARIABLES = ['object', 'oldObject', 'cluster', 'workload'];

export function fleetRules(fleet: Fleet, sites: readonly Site[], diagnostics: Diagnostics): (site: Site) => Judge[] {
  if (fleet.rules.length > 0) warnOfMisspeltKinds(fleet, sites, diagnostics);
  const rules = fleet.rules.map((rule) => compile(rule, fleet, diagnostics));
  return (site) => rules.flatMap((judgeOn) => judgeOn(site) ?? []);
}

/** A Rule may forbid a kind that the fleet does not have, so only one that is close to a known kind is doubted. */
function warnOfMisspeltKinds({ rules }: Fleet, sites: readonly Site[], diagnostics: Diagnostics): void {
  const apis = unique(sites.map(({ catalogue }) => catalogue)).flatMap((catalogue) => [...catalogue.apis]);
  const known = unique(apis.flatMap((api) => /\/([A-Z]\w*)$/.exec(api)?.[1] ?? []));
  const isUsed = (kind: string): boolean =>
    sites.some(({ units }) => [...units.values()].flat().some(({ object }) => object.kind === kind));
  for (const { name, spec, origin } of rules) {
    for (const [{ kind }, place] of alternativesOf(spec.objects ?? {}, at(origin, 'spec', 'objects'))) {
      const meant = kind && !known.includes(kind) && nearest(kind, known);
      if (meant && !isUsed(kind))
        diagnostics.warning(at(place, 'kind'), `Rule ${name} names the unknown kind ${kind}`, `Did you mean ${meant}?`);
    }
  }
}

/** The workloads and clusters that a Rule selects. A misspelt label would silently switch it off, so none is a warning. */
export function reachOf(
  { name, spec, origin }: Declared<RuleSpec>,
  fleet: Fleet,
  diagnostics: Diagnostics,
): { workloads: ReadonlyMap<string, JsonObject>; clusters: ReadonlySet<string> } {
  const workloads = select(spec.workloads, 'workload', fleet.workloads, at(origin, 'spec', 'workloads'), diagnostics);
  const clusters = select(spec.clusters, 'cluster', fleet.clusters, at(origin, 'spec', 'clusters'), diagnostics);
  for (const [part, chosen] of [
    ['workloads', workloads],
    ['clusters', clusters],
  ] as const) {
    if (chosen.length > 0 || spec[part] === undefined) continue;
    const hint = emptySelectionHint(spec[part], fleet[part]);
    diagnostics.warning(at(origin, 'spec', part), `Rule ${name} selects no ${part.slice(0, -1)}`, hint, {
      absentFrom: part,
    });
  }
  return {
    workloads: new Map(workloads.map((each) => [each.name, each.facts])),
    clusters: new Set(clusters.map((each) => each.name)),
  };
}

function programOf(
  source: string,
  isCondition: boolean,
  origin: Origin,
  diagnostics: Diagnostics,
): Program | undefined {
  const program = compileRule(source, VARIABLES, isCondition);
  const fault = program.mistake ?? program.lack;
  if (fault === undefined) return program;
  diagnostics.error(origin, fault.problem, fault.remedy);
  return undefined;
}

function compile(rule: Declared<RuleSpec>, fleet: Fleet, diagnostics: Diagnostics): (site: Site) => Judge | undefined {
  const { spec } = rule;
  const origin = at(rule.origin, 'spec');
  const { workloads, clusters } = reachOf(rule, fleet, diagnostics);
  const { objects = {}, messageExpression: built } = spec;
  const isTarget = compileTarget(objects, at(origin, 'objects'), diagnostics);
  const check = programOf(spec.check, true, at(origin, 'check'), diagnostics);
  const message =
    built === undefined ? undefined : programOf(built, false, at(origin, 'messageExpression'), diagnostics);
  if (check === undefined) return () => undefined;

  const programs = message ? [check, message] : [check];
  const clusterReads = distinctReads(programs.flatMap(({ ast }) => (ast ? readsOf(ast, ['cluster']) : [])));
  const readsOld = programs.some(({ uses }) => uses.has('oldObject'));
  const targets = isList(objects) ? objects : [objects];
  const picksByLabel = targets.some((target) => requirementsOf(target).length > 0);
  const memory = new Memory<readonly Finding[]>(({ length }) => length === 0);
  const judge: Judge['judge'] = (on) => {
    const { subject, now, site } = on;
    const workload = workloads.get(subject.workload);
    if (workload === undefined || subject.isOurs || !isTarget(subject.object))
      return { findings: [], dependsOn: isLabel };
    const scope: JsonObject = {
      object: now.stored,
      oldObject: (readsOld && on.old?.stored) || null,
      cluster: site.cluster.facts,
      workload,
    };
    const { result, reads } = memory.recall(subject.key, scope, (into) =>
      findingsOf(rule, new Evaluation(scope, into), check, message),
    );
    return { findings: result, dependsOn: (path) => hasRead(reads, path) || (picksByLabel && isLabel(path)) };
  };
  const concerns: Judge['concerns'] = ({ apiVersion, kind }) =>
    targets.some(
      (target) => (target.kind ?? kind) === kind && (target.group ?? groupOf(apiVersion)) === groupOf(apiVersion),
    );
  const judges = new Map<string, Judge>();
  return ({ cluster: { name, facts } }) => {
    const read = clusterReads.length > 0 ? canonicalJson(project({ cluster: facts }, clusterReads)) : '';
    return clusters.has(name) ? getOrCreate(judges, read, () => ({ readsOld, concerns, judge })) : undefined;
  };
}

function findingsOf(
  { name, spec, origin }: Declared<RuleSpec>,
  evaluation: Evaluation,
  check: Program,
  built: Program | undefined,
): readonly Finding[] {
  const verdict = evaluation.test(check);
  if (verdict.is === 'true') return [];
  const [title, place, weight] = [`Rule ${name}`, at(origin, 'spec', 'check'), spec.severity ?? 'error'];
  if (verdict.is === 'unknown') {
    const isOwnFault = !verdict.why.endsWith('only the cluster knows');
    const remedy = isOwnFault
      ? 'Make the check simpler.'
      : 'SOPS or Flux fills that value in. Leave such objects out of the Rule.';
    return [{ title, why: verdict.why, remedy, at: place, isError: isOwnFault && weight === 'error' }];
  }
  const causes = causesIn('object', verdict.causes);
  if (verdict.is === 'error' && !(verdict.isNotSet && verdict.causes.at(-1)?.[0] === 'object'))
    return [{ title, why: verdict.problem, remedy: verdict.remedy, at: place, isError: weight === 'error' }];
  const id = `${formatPath(causes.at(-1) ?? []) || 'it'} ${verdict.is === 'error' ? 'is not set, which ' : ''}breaks ${title}`;
  const message =
    evaluation.message(built) ?? spec.message ?? `${spec.check}${verdict.is === 'false' ? ' is false' : ''}`;
  return [
    {
      weight,
      id,
      message: `${id}: ${oneLine(message)}`,
      remedy: `Change the object, or the Rule at ${fileAndLine(place)}.`,
      causes,
    },
  ];
}
