import { groupBy } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { parseFieldPath } from '../../../core/field-path.js';
import { equal, listAt, setIn } from '../../../core/json.js';
import { describeObject, type KubeObject, referenceTo } from '../../../core/kube/object.js';
import type { SourceObject } from '../../../core/model/fleet.js';
import type { Origin } from '../../../core/origin.js';
import type { OamDefinitions } from './definitions.js';
import { isOam } from './shapes.js';

/** An entry of a component's `scopes`. */
export interface Membership {
  readonly scope: { readonly apiVersion: string; readonly kind: string; readonly name: string };
  readonly member: KubeObject;
  readonly origin: Origin;
}

/** The workload's objects, with each scope among them listing its members. */
export function joinScopes(
  sources: readonly SourceObject[],
  memberships: readonly Membership[],
  definitions: OamDefinitions,
  diagnostics: Diagnostics,
): SourceObject[] {
  const byScope = groupBy(memberships, ({ scope, member }) =>
    sources.find(
      ({ object: { kind, metadata } }) =>
        kind === scope.kind && metadata.name === scope.name && sharesNamespace(metadata, member.metadata),
    ),
  );
  for (const { scope, origin } of byScope.get(undefined) ?? []) {
    diagnostics.error(
      origin,
      `there is no ${scope.kind} "${scope.name}" in this workload`,
      "Put the scope in the same workload's folder.",
    );
  }
  return sources.map((source) => {
    const joining = byScope.get(source);
    if (!joining) return source;
    const { object, origin } = source;
    const { workloadRefsPath, allowComponentOverlap } =
      definitions.scope(object) ?? (isOam(object, 'HealthScope') ? HEALTH_SCOPE : {});
    const path = parseFieldPath(workloadRefsPath ?? '');
    if (!path) {
      diagnostics.error(
        origin,
        `nothing says where ${describeObject(object)} lists its members`,
        'Add a ScopeDefinition with a workloadRefsPath.',
      );
      return source;
    }
    if (!allowComponentOverlap) for (const membership of joining) checkOverlap(membership, memberships, diagnostics);
    const members = [...listAt(object, ...path)];
    for (const reference of joining.map(({ member }) => referenceTo(member))) {
      if (!members.some((each) => equal(each, reference))) members.push(reference);
    }
    const joined = setIn(object, path, members);
    return { ...source, object: joined, template: source.template && { value: joined } };
  });
}

const HEALTH_SCOPE = { workloadRefsPath: 'spec.workloadRefs', allowComponentOverlap: true };

function sharesNamespace(a: KubeObject['metadata'], b: KubeObject['metadata']): boolean {
  return a.namespace === undefined || b.namespace === undefined || a.namespace === b.namespace;
}

function checkOverlap(membership: Membership, all: readonly Membership[], diagnostics: Diagnostics): void {
  const { scope, member, origin } = membership;
  const rival = all
    .slice(0, all.indexOf(membership))
    .find((other) => other.member === member && other.scope.kind === scope.kind && other.scope.name !== scope.name);
  if (!rival) return;
  const message = `${describeObject(member)} is already in the ${scope.kind} "${rival.scope.name}"`;
  diagnostics.error(origin, message, 'Choose one, or set allowComponentOverlap in its ScopeDefinition.');
}
