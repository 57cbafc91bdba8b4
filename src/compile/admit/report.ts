import { getOrCreate, splitBy, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { equal, getIn, type Path } from '../../core/json.js';
import { describeObject, nameOfKey } from '../../core/kube/object.js';
import { type Fleet, PULLED_FOLDER } from '../../core/model/fleet.js';
import { teamOfWorkload } from '../../core/model/teams.js';
import { at, fileAndLine, fileOrigin, type Origin, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import type { FieldQuestion } from '../render/locate.js';
import type { Finding, Unjudged, Violation } from './judge.js';
import { hasRule, rulesIn } from './judges/crd-rules.js';
import type { Published } from './published.js';
import { mutatorOf } from './requests.js';
import { crdKeyOf, type Site, type Subject } from './sites.js';

export interface Found<F = Finding> {
  readonly finding: F;
  readonly subject: Subject;
  readonly sites: readonly Site[];
}

export interface ReportInput {
  readonly fleet: Fleet;
  readonly sites: readonly Site[];
  readonly published: Published;
  /** Finds the lines that set some fields. */
  readonly locate: (questions: readonly FieldQuestion[]) => readonly (Origin | undefined)[];
  /** Whether an earlier build already accepted what the cluster is to get of the workload, and a rollout holds it. */
  readonly isQueued: (workload: string, cluster: string) => boolean;
}

/** Reports each violation once, at the line that caused it, and each check that gave no answer once, at its own. */
export function report(found: readonly Found[], input: ReportInput, diagnostics: Diagnostics): void {
  const violations = found.filter((each): each is Found<Violation> => 'weight' in each.finding).flatMap(whereInForce);
  const unjudged = found.filter((each): each is Found<Unjudged> => 'why' in each.finding);
  if (violations.length > 0) reportViolations(violations, input, diagnostics);

  for (const alike of splitBy(unjudged, ({ finding }) => finding.title)) {
    const errors = alike.filter((each) => each.finding.isError);
    const { finding, sites } = errors[0] ?? alike[0];
    const objects = finding.isOfAll ? '' : ` for ${objectsIn(alike)}`;
    const message = `${finding.title} is not checked${objects}: ${finding.why}`;
    const origin = placeOf(finding, [...sites, ...input.sites]);
    const culprits = errors.map(({ subject }) => subject.workload);
    add({ origin, message, remedy: finding.remedy, culprits }, alike, diagnostics);
  }
}

/** Objects are judged by CRDs as the source has them, so this leaves out the clusters where a trait removed the rule. */
function whereInForce(found: Found<Violation>): Found<Violation> | [] {
  const { rule } = found.finding;
  if (rule === undefined) return found;
  const sites = found.sites.filter((site) => {
    const crd = site.find(crdKeyOf(rule.crd));
    return crd === undefined || hasRule(crd.object, rule.source);
  });
  return sites.length > 0 ? { ...found, sites } : [];
}

function reportViolations(violations: readonly Found<Violation>[], input: ReportInput, diagnostics: Diagnostics): void {
  // An object that many clusters share is found once for each group of them.
  const questions = new Map<Subject, Map<Violation, number>>();
  const asked: FieldQuestion[] = [];
  const numbers = violations.map(({ finding, subject, sites: [site] }) =>
    getOrCreate(
      getOrCreate(questions, subject, () => new Map<Violation, number>()),
      finding,
      () =>
        asked.push({
          workload: subject.workload,
          cluster: site?.cluster.name ?? '',
          key: subject.key,
          paths: finding.causes,
        }) - 1,
    ),
  );
  const origins = input.locate(asked);
  const lines = new Map<unknown, Map<string, string>>();
  const lineOf = (origin: Origin): string =>
    getOrCreate(
      getOrCreate(lines, origin.source, () => new Map<string, string>()),
      `${origin.offset} ${origin.path.join()}`,
      () => fileAndLine(origin),
    );
  const placed = violations.map((each, index) => ({
    ...each,
    origin: origins[numbers[index] ?? 0] ?? each.subject.origin,
  }));

  for (const alike of splitBy(placed, ({ finding, origin }) => `${lineOf(origin)} ${finding.id ?? finding.message}`)) {
    const [{ finding, origin }] = alike;
    let excuse: string | undefined;
    const culprits = alike.flatMap((each) =>
      each.sites.flatMap((site) => {
        const reason = excuseFor(each, site, input);
        excuse ??= reason;
        return reason === undefined ? culpritsOf(each, site, input) : [];
      }),
    );
    const remedy = culprits.length > 0 || !excuse ? finding.remedy : `${finding.remedy} ${excuse}`;
    add({ origin, message: `${objectsIn(alike)}: ${finding.message}`, remedy, culprits }, alike, diagnostics);
  }
}

const MAY_STAY = 'This is only a warning, since a cluster lets a value stay that it already has.';

/** Undefined if a violation is an error on this cluster. Otherwise why it is not, or '' if that goes without saying. */
function excuseFor({ finding, subject }: Found<Violation>, site: Site, input: ReportInput): string | undefined {
  const { fleet, published } = input;
  const { weight, rule, mutable } = finding;
  if (weight === 'error') return undefined;
  if (weight === 'warning' || fleet.settings.validation !== 'strict') return '';
  const mutator = mutable && mutatorOf(site.formsOf(subject).applied, mutable === true ? undefined : mutable, site);
  if (mutator) return `This is only a warning, since what ${mutator} does to it first is not checked.`;
  if (rule && !site.find(crdKeyOf(rule.crd)) && !fleet.pulledSchemas.some(({ metadata }) => metadata.name === rule.crd))
    return 'This is only a warning, since the CRD goes to other clusters, and these may have another version of it.';

  const old = finding.mayStay ? published.find(site, subject)?.object() : undefined;
  if (old && finding.causes.every((path) => equal(getIn(old, path), getIn(subject.object, path)))) return MAY_STAY;
  const changedJudges = changedJudgesOf(finding, site, input);
  if (rule?.isKept) {
    const bringsRule = changedJudges.some((crd) => {
      const before = published.find(site, crd)?.object();
      return before !== undefined && !hasRule(before, rule.source);
    });
    return bringsRule ? undefined : MAY_STAY;
  }
  return isChanged(subject, site, input) || changedJudges.length > 0
    ? undefined
    : 'This is only a warning, since it is already published as it is.';
}

function isChanged(subject: Subject, site: Site, { published, isQueued }: ReportInput): boolean {
  return published.find(site, subject)?.digest !== subject.digest && !isQueued(subject.workload, site.cluster.name);
}

function changedJudgesOf({ judges = [] }: Violation, site: Site, input: ReportInput): Subject[] {
  return judges.flatMap((key) => site.find(key) ?? []).filter((each) => isChanged(each, site, input));
}

/**
 * The workloads whose change brought an error about, and that `--keep-going` holds up. If the object and what judges it
 * have both changed, that is the object's workload, unless the judge comes from some other team.
 */
function culpritsOf({ finding, subject }: Found<Violation>, site: Site, input: ReportInput): string[] {
  const authors = changedJudgesOf(finding, site, input).flatMap((judge) => {
    const { claims = [] } = judge;
    const before = input.published.find(site, judge)?.object()?.metadata.labels ?? {};
    const labelling = claims.filter(({ object }) =>
      Object.entries(object.metadata.labels ?? {}).some(([key, value]) => before[key] !== value),
    );
    return (labelling.length > 0 ? labelling : claims.length > 0 ? claims : [judge]).map(({ workload }) => workload);
  });
  const teamOf = (workload: string): string | undefined => teamOfWorkload(input.fleet, workload)?.name;
  const isOfOtherTeam = (author: string): boolean => ![undefined, teamOf(subject.workload)].includes(teamOf(author));
  const culprits = authors.length > 0 && isChanged(subject, site, input) ? authors.filter(isOfOtherTeam) : authors;
  return culprits.length > 0 ? culprits : [subject.workload];
}

function objectsIn(alike: readonly Found[]): string {
  return listSome(
    unique(unique(alike.map(({ subject }) => subject)).map(({ object }) => describeObject(object))).sort(),
    2,
  );
}

function placeOf({ at: place }: Unjudged, sites: readonly Site[]): Origin {
  if (!('key' in place)) return place;
  for (const site of sites) {
    const holder = site.find(place.key);
    if (holder === undefined) continue;
    const path: Path =
      'path' in place ? place.path : (rulesIn(holder.object).find(({ source }) => source === place.source)?.path ?? []);
    return at(holder.origin, ...path);
  }
  return fileOrigin(`${PULLED_FOLDER}/${nameOfKey(place.key).name}.json`);
}

/** It is an error of each of the `culprits`, and a warning if there are none. */
function add(
  {
    origin,
    message,
    remedy,
    culprits,
  }: { origin: Origin; message: string; remedy: string; culprits: readonly string[] },
  alike: readonly Found[],
  diagnostics: Diagnostics,
): void {
  const isError = culprits.length > 0;
  const diagnostic = { severity: isError ? 'error' : 'warning', ...positionOf(origin), message, remedy } as const;
  const sites = new Set(alike.flatMap((each) => each.sites));
  for (const workload of isError ? unique(culprits) : [undefined])
    for (const { cluster } of sites) diagnostics.add(diagnostic, { cluster: cluster.name, workload });
}
