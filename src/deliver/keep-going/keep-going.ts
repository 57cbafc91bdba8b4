import type { Prepared } from '../../compile/compile.js';
import type { Bundles } from '../../compile/render/bundle.js';
import { getOrCreate, sortBy, splitBy } from '../../core/collections.js';
import { type Details, type Diagnostic, Diagnostics, FanfoldError } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Output } from '../../output/output.js';
import type { Guard, Planner, Removal } from '../plan/plan.js';
import { Blamer } from './blame.js';
import { redefiners } from './definers.js';
import { KeptWorkloads, type Situation } from './kept.js';
import { ownersIn, publishedDefinitions, withPublished } from './published.js';

/** The two halves of a plan. `adjust` may change the fleet once it is loaded. */
export interface Stages {
  prepare(diagnostics: Diagnostics, adjust: (fleet: Fleet, previous: Output) => Fleet): Promise<Prepared>;
  plan(prepared: Prepared, kept: ReadonlySet<string>): ReturnType<Planner>;
}

/** One error of one workload, or of none, with each time that it was reported. */
interface Finding {
  readonly key: string;
  readonly diagnostic: Diagnostic;
  readonly reports: [Details, ...Details[]];
}

/**
 * Plans again and again. After each attempt that fails, the workloads to blame keep their published files and their
 * errors are set aside, until an attempt succeeds or an error is nobody's. A fleet without errors is planned once.
 */
export async function planKeepingGoing(stages: Stages): ReturnType<Planner> {
  const state = new Setbacks();
  let refused: Guard | undefined;
  for (;;) {
    const findings = new Map<string, Finding>();
    const diagnostics = new Diagnostics((diagnostic, details) => {
      // A warning that something is missing may only follow from an error that is set aside.
      if (diagnostic.severity !== 'error') return details.absentFrom === undefined || state.setAside.size === 0;
      const { file, line, column, message } = diagnostic;
      const key = [details.workload, file, line, column, message].join(':');
      if (state.setAside.has(key) || state.withdrawn.has(details.workload ?? '')) return false;
      getOrCreate(findings, key, (): Finding => ({ key, diagnostic, reports: [details] })).reports.push(details);
      return true;
    });
    const prepared = await stages.prepare(diagnostics, (fleet, previous) => state.adjust(fleet, previous));
    state.kept.widen(prepared);
    const keeping = { ...prepared, kept: new Set(state.kept.keys()) };
    let rendered: Bundles = new Map();
    const render: Prepared['render'] = async (onProgress) => {
      rendered = await prepared.render(onProgress);
      const wanted = withPublished(rendered, keeping, diagnostics);
      // The later checks judge workloads beside each other, and would blame a sound one for what a broken one lacks.
      diagnostics.stopOnErrors();
      return wanted;
    };
    try {
      const plan = await stages.plan({ ...prepared, render }, keeping.kept);
      if (plan.guard.approved || !state.awaitApproval(plan.guard.removals, prepared)) {
        const kept = sortBy(state.kept.values(), ({ workload }) => workload);
        const all = inOrder([...plan.diagnostics, ...state.errors.list()]);
        return { ...plan, kept, diagnostics: all, ...(refused && plan.guard.approved && { refused }) };
      }
      refused ??= plan.guard;
    } catch (error) {
      if (!(error instanceof FanfoldError)) throw error;
      const earlier = state.errors.list();
      if (state.withdrawCrds([...findings.values()], rendered, prepared)) continue;
      const notes = state.blame([...findings.values()], prepared);
      if (notes) throw new FanfoldError(inOrder([...error.diagnostics, ...earlier, ...notes]));
    }
  }
}

/** What the attempts so far have found. */
class Setbacks {
  readonly kept = new KeptWorkloads();
  /** The errors to report. */
  readonly errors = new Diagnostics();
  /** The keys of those, and of the errors that follow from them. */
  readonly setAside = new Set<string>();
  /** The workloads whose CRDs no longer count. Their own objects may need those, so their further errors say nothing. */
  readonly withdrawn = new Set<string>();
  /** As `<team>/<name>`: the PlacementPolicies that took the name of another team's. */
  private readonly dropped = new Set<string>();

  adjust(fleet: Fleet, previous: Output): Fleet {
    return {
      ...fleet,
      workloads: fleet.workloads.map((each) =>
        this.withdrawn.has(each.name) ? { ...each, hasWithdrawnCrds: true } : each,
      ),
      placementPolicies: fleet.placementPolicies.filter(({ team, name }) => !this.dropped.has(`${team}/${name}`)),
      pulledSchemas: [...fleet.pulledSchemas, ...publishedDefinitions(previous, this.kept.keys())],
    };
  }

  /** Blames a team's changed CRD before others' objects that break it. Their errors recur if the CRD was not the cause. */
  withdrawCrds(findings: readonly Finding[], rendered: Bundles, situation: Situation): boolean {
    const explained = splitBy(findings, ({ reports: [first] }) => `${first.workload} ${first.groupKind}`).flatMap(
      (alike) => {
        const [{ diagnostic, reports }] = alike;
        const names = redefiners(reports[0], rendered, situation);
        for (const name of names) this.withdrawn.add(name);
        this.kept.keep(names, 'error', `its CRD may cause the error${placeOf(diagnostic)}`, situation.fleet);
        return names.length > 0 ? alike : [];
      },
    );
    const own = findings.filter(({ reports: [{ workload = '' }] }) => this.withdrawn.has(workload));
    for (const { diagnostic, reports } of [...explained, ...own])
      for (const { cluster } of reports) this.errors.add(diagnostic, { cluster });
    return explained.length > 0;
  }

  /**
   * Undefined if the plan can go on, and otherwise what to add to its errors. An error that something is missing waits
   * for the next attempt, since the others may explain it.
   */
  blame(findings: readonly Finding[], situation: Situation): Diagnostic[] | undefined {
    const { fleet } = situation;
    const blamer = new Blamer(situation, this.kept);
    const causes = findings.filter(({ reports: [{ absentFrom }] }) => absentFrom === undefined);
    const verdicts = (causes.length > 0 ? causes : findings).map(
      (finding) => [finding, blamer.blame(finding.diagnostic, finding.reports[0])] as const,
    );
    for (const [{ key, diagnostic, reports }, blame] of verdicts) {
      if (blame === undefined) return stopsAll(diagnostic);
      this.setAside.add(key);
      if (blame === 'follows') continue;
      for (const { cluster } of reports) this.errors.add(diagnostic, { cluster });
      if ('workloads' in blame) this.kept.keep(blame.workloads, 'error', `of the error${placeOf(diagnostic)}`, fleet);
    }
    for (const [{ diagnostic }, blame] of verdicts) {
      for (const team of typeof blame === 'object' && 'teams' in blame ? blame.teams : [])
        this.kept.keep(blamer.workloadsOf(team), 'team', `team ${team} has an error${placeOf(diagnostic)}`, fleet);
    }
    for (const { team, name } of fleet.placementPolicies.flatMap((each) => blamer.latecomers(each)))
      this.dropped.add(`${team}/${name}`);
    return verdicts.length > 0 ? undefined : [];
  }

  /** Keeps the workloads whose removals the guard stopped. False if that cannot help, as when a cluster goes. */
  awaitApproval(removals: readonly Removal[], { fleet, previous }: Situation): boolean {
    const ownerOf = ownersIn(previous);
    const owners = removals
      .filter(({ approvedBy }) => approvedBy === undefined)
      .map(({ workload, cluster, object }) => workload ?? ownerOf(cluster, object));
    if (!owners.every((owner) => owner !== undefined) || owners.every((owner) => this.kept.has(owner))) return false;
    this.kept.keep(owners, 'approval', 'what it removes needs approval', fleet);
    return true;
  }
}

function stopsAll(diagnostic: Diagnostic): Diagnostic[] {
  const message = `nothing goes out, because the error${placeOf(diagnostic)} belongs to no workload and no team`;
  return [{ severity: 'warning', message, remedy: 'Correct that one first.' }];
}

function inOrder(all: readonly Diagnostic[]): Diagnostic[] {
  const sorted = new Diagnostics();
  for (const diagnostic of all) sorted.add(diagnostic);
  return sorted.list();
}

function placeOf({ file, line }: Diagnostic): string {
  return file === undefined ? '' : ` at ${file}:${line}`;
}
