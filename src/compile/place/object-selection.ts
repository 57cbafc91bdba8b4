import { unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { getIn, type StringMap } from '../../core/json.js';
import { type LabelSelector, matchesLabels } from '../../core/kube/labels.js';
import { groupOf, isCrd, isNamespace, type KubeObject } from '../../core/kube/object.js';
import { Catalogue, resourceOf } from '../../core/kube/schemas/catalogue.js';
import { hasExpression } from '../../core/model/expressions/template.js';
import { combineFlags, type Flags } from '../../core/model/flags.js';
import type { Declared, Fleet, Workload } from '../../core/model/fleet.js';
import type { FlagsSpec, ObjectRule, PlacementPolicySpec } from '../../core/model/kinds/placement-policy.js';
import { compileTarget, matchesTarget } from '../../core/model/targets.js';
import { hasNamespace, mayDefineKinds, teamOf } from '../../core/model/teams.js';
import { at } from '../../core/origin.js';
import { isNamespaced, namespaceOf, withNamespace } from '../namespaces.js';
import type { ObjectSelection } from './placement.js';

export function flagsOf(spec: FlagsSpec): Flags {
  return {
    createOnly: spec.createOnly ?? false,
    wantSingletonReportedState: spec.wantSingletonReportedState ?? false,
    wantMultiWECReportedState: spec.wantMultiWECReportedState ?? false,
    statusCollectors: unique(spec.statusCollectors ?? []).sort(),
  };
}

interface SelectionContext {
  /** All of the workload's source objects. */
  readonly objects: readonly KubeObject[];
  readonly catalogue: Catalogue;
}

/** The flags that these policies together give a source object; undefined if none of them selects it. */
export function flagsFor(
  selections: readonly ObjectSelection[],
  object: KubeObject,
  context: SelectionContext,
): Flags | undefined {
  const given = selections.flatMap(({ objects, rules, flags, namespaces = [] }) => {
    if (rules === undefined) return matchesTarget(objects, object) ? flags : [];
    return rules.filter((rule) => matchesRule(rule, object, context, namespaces)).map(flagsOf);
  });
  return given.length === 0 ? undefined : given.reduce(combineFlags);
}

/** Builds each policy's ObjectSelection, and tells which workloads have objects that it selects. */
export class ObjectSelections {
  private known?: { readonly byWorkload: Map<Workload, readonly KubeObject[]>; readonly all: SelectionContext };

  constructor(private readonly fleet: Fleet) {}

  compile({ name, spec, origin }: Declared<PlacementPolicySpec>, diagnostics: Diagnostics): ObjectSelection {
    const { objects, rules } = spec;
    const selection = { policy: name, flags: flagsOf(spec) };
    if (rules) return { ...selection, rules, namespaces: this.sources().all.objects.filter(isNamespace) };
    if (objects) compileTarget(objects, at(origin, 'spec', 'objects'), diagnostics);
    return { ...selection, objects };
  }

  /** False only if it is certain, before rendering, that the policy selects none of the workload's objects. */
  maySelectFrom(selection: ObjectSelection, workload: Workload): boolean {
    if (hasGeneratedObjects(workload) || hasComputedMetadata(workload)) return true;
    const { byWorkload, all } = this.sources();
    const objects = byWorkload.get(workload) ?? [];
    return objects.some((object) => flagsFor([selection], object, { objects, catalogue: all.catalogue }) !== undefined);
  }

  private sources(): NonNullable<ObjectSelections['known']> {
    if (this.known) return this.known;
    // What a team may not render must not steer which of others' objects are selected.
    const objects = this.fleet.workloads.flatMap((workload) => {
      const team = teamOf(this.fleet, workload);
      return plainObjects(workload).filter((object) =>
        team && isNamespace(object) ? hasNamespace(team, object.metadata.name) : mayDefineKinds(this.fleet, workload),
      );
    });
    const definitions = objects.filter(isCrd);
    const catalogue = Catalogue.builtIn().withDefinitions([...this.fleet.pulledSchemas, ...definitions]);
    const settled = (workload: Workload): KubeObject[] =>
      plainObjects(workload).map((object) => withNamespace(object, workload.spec.namespace, catalogue));
    const byWorkload = new Map(this.fleet.workloads.map((workload) => [workload, settled(workload)]));
    return (this.known = { byWorkload, all: { objects, catalogue } });
  }
}

/** Whether a workload has objects that are known only once it is rendered for a cluster. */
export function hasGeneratedObjects({ spec: { helm, kustomize, files = [] } }: Workload): boolean {
  return helm !== undefined || kustomize !== undefined || files.length > 0;
}

function hasComputedMetadata({ spec, content }: Workload): boolean {
  const metadata = content.objects.map(({ template }) => getIn(template?.value, ['metadata']) ?? null);
  return hasExpression([spec.namespace ?? null, ...metadata]);
}

function plainObjects({ content }: Workload): KubeObject[] {
  return [...content.objects, ...content.sealed.flatMap(({ objects }) => objects)].map(({ object }) => object);
}

function matchesRule(
  rule: ObjectRule,
  object: KubeObject,
  { objects, catalogue }: SelectionContext,
  fleetNamespaces: readonly KubeObject[],
): boolean {
  const { apiVersion, metadata } = object;
  const namespace = isNamespaced(object, { catalogue }) ? namespaceOf(object) : '';
  const isInChosenNamespace = (selectors: readonly LabelSelector[]): boolean =>
    [...objects.filter(isNamespace), ...fleetNamespaces].some(
      (each) =>
        each.metadata.name === namespace &&
        matchesAny(selectors, { ...each.metadata.labels, 'kubernetes.io/metadata.name': namespace }),
    );
  const [group, resource] = [groupOf(apiVersion), resourceOf(object, catalogue)];
  // A custom kind may have the same plural as a built-in one.
  const isBuiltIn = group === '' || group.endsWith('.k8s.io');
  if (rule.except?.groups.includes(group) || (isBuiltIn && rule.except?.resources.includes(resource))) return false;
  return (
    (rule.group === undefined || rule.group === group) &&
    (rule.resources?.includes(resource) ?? true) &&
    (rule.names?.includes(metadata.name) ?? true) &&
    (rule.namespaces?.includes(namespace) ?? true) &&
    (rule.objectSelectors === undefined || matchesAny(rule.objectSelectors, metadata.labels)) &&
    (rule.namespaceSelectors === undefined || isInChosenNamespace(rule.namespaceSelectors))
  );
}

function matchesAny(selectors: readonly LabelSelector[], labels: StringMap | undefined): boolean {
  return selectors.some((selector) => matchesLabels(selector, labels));
}
