import ignore, { type Ignore } from 'ignore';
import { getOrCreate } from '../collections.js';
import { compileGlob } from '../glob.js';
import { groupKindOf, type KubeObject } from '../kube/object.js';
import type { Declared, Fleet, Workload } from './fleet.js';
import type { TeamSpec } from './kinds/team.js';

export type Team = Declared<TeamSpec>;

/** Whatever a team can own. Without `team`, it is the platform's. */
export interface Owned {
  readonly team?: string;
}

/** Every workload of a team has this label, and cannot change it. It is for selectors, and is not rendered. */
export const TEAM_LABEL = 'fanfold.dev/team';

const matchers = new WeakMap<readonly string[], Ignore>();

/** Whether one of these paths takes in a file. As in CODEOWNERS, a path that names a folder takes all that it holds. */
export function covers(paths: readonly string[], file: string): boolean {
  const matcher = getOrCreate(matchers, paths, () =>
    ignore({ ignorecase: false }).add(paths.map((path) => `/${path}`)),
  );
  return ignore.isPathValid(file) && matcher.ignores(file);
}

/** The team that owns a file, given from the fleet's root. Undefined for a file of the platform's. */
export function teamOfFile({ teams }: Pick<Fleet, 'teams'>, file: string): Team | undefined {
  return teams.find(({ spec }) => covers(spec.paths, file));
}

/** The team that owns a workload. For one that has left the source, it is the team whose paths would hold it. */
export function teamOfWorkload(fleet: Pick<Fleet, 'teams' | 'workloads' | 'settings'>, name: string): Team | undefined {
  if (fleet.teams.length === 0) return undefined;
  const workload = fleet.workloads.find((each) => each.name === name);
  if (workload) return teamOf(fleet, workload);
  const files = ['/workload.yaml', '.yaml', '.yml', '.json'].map(
    (end) => `${fleet.settings.paths.templates}/${name}${end}`,
  );
  return fleet.teams.find(({ spec }) => files.some((file) => covers(spec.paths, file)));
}

export function teamOf({ teams }: Pick<Fleet, 'teams'>, { team }: Owned): Team | undefined {
  return team === undefined ? undefined : teams.find(({ name }) => name === team);
}

/** `team retail` or `the platform`, for messages. */
export function describeOwner(team: string | undefined): string {
  return team === undefined ? 'the platform' : `team ${team}`;
}

export function hasNamespace({ spec }: Team, namespace: string): boolean {
  return (spec.namespaces ?? []).some((pattern) => compileGlob(pattern)(namespace));
}

/** Whether `clusterKinds` lists an object's kind, with its group or without. */
export function hasKind({ spec }: Team, type: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return (spec.clusterKinds ?? []).some((pattern) => [type.kind, groupKindOf(type)].some(compileGlob(pattern)));
}

/**
 * Whether a workload's CRDs count for the fleet. A CRD decides how everyone's objects of its kind are checked, merged
 * and given a namespace, even if it is never rendered.
 */
export function mayDefineKinds(
  fleet: Pick<Fleet, 'teams'>,
  workload: Pick<Workload, 'team' | 'hasWithdrawnCrds'> | undefined,
): boolean {
  if (workload?.hasWithdrawnCrds) return false;
  const team = workload && teamOf(fleet, workload);
  return !team || hasKind(team, { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' });
}

/** Whether these belong to two different teams. The platform is no team. */
export function areStrangers(a: Owned | undefined, b: Owned | undefined): boolean {
  return a?.team !== undefined && b?.team !== undefined && a.team !== b.team;
}

export interface Ranked extends Owned {
  readonly priority?: number;
}

/** The order in which TraitPolicies apply: a team's before the platform's, and then by priority. Zero for a tie. */
export function compareRanks(a: Ranked, b: Ranked): number {
  return Number(a.team === undefined) - Number(b.team === undefined) || (a.priority ?? 0) - (b.priority ?? 0);
}
