import { isDeepStrictEqual } from 'node:util';
import type { Prepared } from '../../../compile/compile.js';
import { definitionsIn } from '../../../compile/render/catalogues.js';
import { makesRequests } from '../../../compile/render/jobs/requests.js';
import { groupBy, sortBy } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { equal } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Declared, Fleet } from '../../../core/model/fleet.js';
import { select } from '../../../core/model/selectors.js';

/**
 * The workloads that two sources are sure to render alike, because everything that rendering reads of them is equal.
 * It compares what was loaded and not which files changed, so links, libraries and translated formats need no rule.
 */
export async function unaffected(before: Prepared, after: Prepared): Promise<Set<string>> {
  const [old, now] = [await definitionsOf(before), await definitionsOf(after)];
  const isShared =
    isDeepStrictEqual(sharedInputs(before.fleet), sharedInputs(after.fleet)) &&
    isDeepStrictEqual(old, now) &&
    !hasRivals(now);
  if (!isShared) return new Set();
  const [inputsBefore, inputsAfter] = [ownInputs(before), ownInputs(after)];
  // A chart, an overlay or a listed file may read any file of the fleet.
  const names = after.fleet.workloads.flatMap((each) => (makesRequests(each) ? [] : each.name));
  return new Set(names.filter((name) => isDeepStrictEqual(inputsBefore.get(name), inputsAfter.get(name))));
}

/** It names what is left out, so that a new part of the Fleet counts until someone decides otherwise. */
function sharedInputs(fleet: Fleet): unknown {
  const { root, workloads, traitPolicies, placementPolicies, rolloutPolicies, holds, rules, approvals, ...rest } =
    fleet;
  const { origin, approvals: tokens, ...settings } = fleet.settings;
  return { ...rest, settings, clusters: fleet.clusters.map(({ origin, ...cluster }) => cluster) };
}

function ownInputs({ fleet, placement }: Prepared): Map<string, unknown> {
  const uses = fleet.traitPolicies.flatMap(({ origin, ...policy }) =>
    select(policy.spec.workloads, 'workload', fleet.workloads, origin, new Diagnostics()).map(({ name }) => ({
      name,
      policy,
    })),
  );
  const byWorkload = groupBy(uses, ({ name }) => name);
  return new Map(
    fleet.workloads.map((each) => [each.name, [each, byWorkload.get(each.name), placement.assignments.get(each.name)]]),
  );
}

/** One workload's CRDs decide how every workload's objects of those kinds are merged and given a namespace. */
async function definitionsOf(prepared: Prepared): Promise<(Pick<Declared, 'team'> & { crd: KubeObject })[]> {
  const { fleet } = prepared;
  const generated = sortBy(await prepared.sources(), ([key]) => key).map(([, content]) => ({
    content,
    team: undefined,
  }));
  return [
    ...fleet.pulledSchemas.map((crd) => ({ crd })),
    ...[...fleet.workloads, ...generated].flatMap(({ content, team }) =>
      definitionsIn(content).map((crd) => ({ crd, team })),
    ),
  ];
}

/** Between several versions of one CRD, the placement of other workloads decides. */
function hasRivals(definitions: readonly { readonly crd: KubeObject }[]): boolean {
  return [...groupBy(definitions, ({ crd }) => crd.metadata.name).values()].some((versions) =>
    versions.some(({ crd }) => !equal(crd.spec, versions[0]?.crd.spec)),
  );
}
