import { posix } from 'node:path';
import { unique } from '../../core/collections.js';
import { type Details, type Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import type { Declared, Fleet } from '../../core/model/fleet.js';
import { type Candidate, compileSelector, type SelectorSpec } from '../../core/model/selectors.js';
import { teamOfFile, teamOfWorkload } from '../../core/model/teams.js';
import type { Origin } from '../../core/origin.js';
import { readRollouts } from '../../output/state/rollouts.js';
import { readTeams } from '../../output/state/teams.js';
import { hashOfPolicy } from '../plan/teams.js';
import { deletedWorkloads } from '../rollouts/subjects.js';
import { boundBy, publishedWorkloads, type Situation } from './kept.js';

/** Whose an error is: some workloads', or all of some teams'. One that only follows from another is nobody's. */
export type Blame = { readonly workloads: readonly string[] } | { readonly teams: readonly string[] } | 'follows';

type Policy = Declared<{ readonly workloads?: SelectorSpec }>;

/** Finds out whom each error holds up. Where that is in doubt it names more, or gives up, and never fewer. */
export class Blamer {
  private readonly published: ReadonlySet<string>;
  private readonly candidates: readonly Candidate[];
  private readonly policies: readonly Policy[];

  constructor(
    private readonly situation: Situation,
    private readonly kept: ReadonlyMap<string, unknown>,
  ) {
    const { fleet, previous } = situation;
    this.published = publishedWorkloads(situation);
    const deleted = deletedWorkloads(fleet, previous, readRollouts(previous, new Diagnostics()));
    this.candidates = [...fleet.workloads, ...deleted];
    this.policies = [
      ...fleet.placementPolicies,
      ...fleet.traitPolicies,
      ...fleet.rolloutPolicies,
      ...fleet.holds,
      ...fleet.rules,
    ];
  }

  /** Undefined for an error that belongs to no workload and no team. */
  blame({ file = '' }: Diagnostic, details: Details): Blame | undefined {
    const { origin, workload, absentName } = details;
    const namesake = origin && this.namesakeAt(origin);
    if (namesake) return { teams: this.latecomers(namesake).flatMap(({ team }) => team ?? []) };
    const policy = origin && this.policies.find((each) => isIn(each, origin));
    if (policy && workload === undefined && this.follows(policy, details)) return 'follows';
    // What was published stays in any case, so a fault in it adds nothing.
    if (this.kept.has(workload ?? '') && file.startsWith(`${this.situation.previous.folder}/`)) return 'follows';
    const gone = absentName !== undefined && this.published.has(absentName) ? [absentName] : [];
    const own = workload ?? this.workloadAt(file);
    if (own !== undefined) return { workloads: [own, ...gone] };
    if (policy && gone.length > 0) return { workloads: gone };
    const team = teamOfFile(this.situation.fleet, file)?.name;
    return (policy && origin && this.ofPolicy(policy, origin, details)) ?? (team ? { teams: [team] } : undefined);
  }

  workloadsOf(team: string): string[] {
    const all = unique([...this.candidates.map(({ name }) => name), ...this.published]);
    return all.filter((name) => this.teamOf(name) === team);
  }

  /** Of the PlacementPolicies that share a name, those that did not write the Binding. Other kinds store no name. */
  latecomers(policy: Declared<unknown>): Policy[] {
    const { fleet, placement } = this.situation;
    const twins = fleet.placementPolicies.filter(({ kind, name }) => kind === policy.kind && name === policy.name);
    const teams = boundBy(policy.name, placement).map((name) => this.teamOf(name));
    const first = twins.find(({ team }) => teams.includes(team)) ?? twins[0];
    return twins.filter((each) => each !== first);
  }

  /** The document whose name is at `origin`, if another team has one of that kind and name. */
  private namesakeAt(origin: Origin): Declared<unknown> | undefined {
    const all = [...this.policies, ...this.situation.fleet.statusCollectors];
    const own = origin.path.join('.') === 'metadata.name' ? all.find((each) => isIn(each, origin)) : undefined;
    return all.some((each) => each !== own && each.kind === own?.kind && each.name === own.name) ? own : undefined;
  }

  private wasSound(policy: Policy): boolean {
    const { fleet, previous } = this.situation;
    const { soundPolicies } = readTeams(previous, new Diagnostics());
    return policy.team === undefined && soundPolicies.includes(hashOfPolicy(policy, fleet));
  }

  /** A policy misses something, and a workload that already has an error may be why. */
  private follows(policy: Policy, { absentFrom, absentName }: Details): boolean {
    if (absentFrom !== 'workloads') return false;
    if (absentName !== undefined) return this.kept.has(absentName);
    const { fleet } = this.situation;
    // Without its Workload document, a workload has lost its labels.
    const isDescribed = (name: string): boolean =>
      fleet.workloads.some((each) => each.name === name && each.origin.source.text !== '');
    const readsLabels = [policy.spec.workloads ?? []]
      .flat()
      .some(({ names, matchLabels, where }) => !names || matchLabels || where);
    const mayHaveLeft = (name: string): boolean =>
      readsLabels && !isDescribed(name) && (policy.team === undefined || policy.team === this.teamOf(name));
    return this.reachOf(policy).some((name) => this.kept.has(name)) || [...this.kept.keys()].some(mayHaveLeft);
  }

  private ofPolicy(policy: Policy, { path }: Origin, { absentFrom, absentName }: Details): Blame | undefined {
    const workloads = this.reachOf(policy);
    // If a policy that has not changed now finds nothing, the cause lies elsewhere. Only those that would lose by it wait.
    if (absentFrom !== undefined && absentName === undefined && this.wasSound(policy)) {
      const { placement } = this.situation;
      const isShared = unique(workloads.map((each) => this.teamOf(each))).length > 1 && path[1] !== 'workloads';
      if (absentFrom === 'workloads') return { workloads: isShared ? [] : workloads };
      const binding = placement.bindings.find((each) => each.policy === policy.name);
      if (policy.kind === 'PlacementPolicy' && !binding?.destinations.length)
        return { workloads: boundBy(policy.name, placement) };
    }
    // Only a Binding tells whom a policy reached before its selector went wrong.
    const isUnsure = path[1] === 'workloads' && (absentFrom === undefined || absentName !== undefined);
    if (isUnsure && (policy.kind !== 'PlacementPolicy' || policy.team !== undefined)) return undefined;
    if (workloads.length === 0) return undefined;
    const isEnough =
      policy.team === undefined || workloads.length === 1 || workloads.every((each) => this.kept.has(each));
    return isEnough ? { workloads } : undefined;
  }

  /** The workloads that a policy selects, with those that have left the source and those that it placed before. */
  private reachOf({ kind, name, spec, origin, team }: Policy): string[] {
    const selector = compileSelector(spec.workloads, 'workload', this.candidates, origin, new Diagnostics());
    const selected = this.candidates.filter((each) => selector.matches(each)).map((each) => each.name);
    const bound = kind === 'PlacementPolicy' ? boundBy(name, this.situation.placement) : [];
    return unique([...selected, ...bound]).filter((each) => team === undefined || this.teamOf(each) === team);
  }

  /** The workload that a file belongs to, or would if it could be loaded. In a team's paths, only one that is known. */
  private workloadAt(file: string): string | undefined {
    const { fleet } = this.situation;
    const name = workloadNameOf(file, fleet);
    const isKnown =
      name !== undefined && (this.published.has(name) || fleet.workloads.some((each) => each.name === name));
    return isKnown || !teamOfFile(fleet, file) ? name : undefined;
  }

  private teamOf(workload: string): string | undefined {
    return teamOfWorkload(this.situation.fleet, workload)?.name;
  }
}

/** An origin that came from the cache or a thread is a copy. */
function isIn({ origin }: Declared<unknown>, { source, offset }: Origin): boolean {
  return origin.source.file === source.file && origin.source.firstLine === source.firstLine && origin.offset === offset;
}

function workloadNameOf(file: string, { settings }: Fleet): string | undefined {
  const [entry = '', ...below] = posix.relative(settings.paths.templates, file).split('/');
  if (/^(\.\.$|_|$)/.test(entry)) return undefined;
  return below.length > 0 ? entry : entry.replace(/\.(ya?ml|json)$/i, '');
}
