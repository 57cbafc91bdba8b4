import { getOrCreate } from '../collections.js';
import { Diagnostics } from '../diagnostics.js';
import { compileGlob, isGlob } from '../glob.js';
import { isList } from '../json.js';
import { compileLabelSelector, describeRequirement, requirementsOf } from '../kube/labels.js';
import { groupOf, type KubeObject } from '../kube/object.js';
import { at, fileOrigin, type Origin } from '../origin.js';
import { type Shape, shape, type TypeOf } from '../shape.js';
import { alternativesOf, checkLabelSelector, labelSelectorFields } from './label-selectors.js';

const oneTarget = shape.object('Picks the objects for which every given part holds.', {
  group: shape.string('The API group, without a version, such as apps. The core group is "".'),
  kind: shape.string('The kind, such as Deployment.'),
  namespace: shape.string('The namespace; * and ? are wildcards.'),
  name: shape.string('The name; * and ? are wildcards.'),
  ...labelSelectorFields,
});

type Target = TypeOf<typeof oneTarget>;
export type TargetSpec = Target | readonly Target[];

export function targetShape(description: string): Shape<TargetSpec> {
  return shape.oneOrList(description, oneTarget);
}

/** A list picks what any of its entries picks. */
export function compileTarget(
  spec: TargetSpec,
  origin: Origin,
  diagnostics: Diagnostics,
): (object: KubeObject) => boolean {
  const tests = alternativesOf<Target>(spec, origin).map(([target, at]) => {
    checkTarget(target, at, diagnostics);
    return compileOne(target);
  });
  return (object) => tests.some((test) => test(object));
}

function compileOne(target: Target): (object: KubeObject) => boolean {
  const { group, kind, name = '*', namespace = '*' } = target;
  const hasName = compileGlob(name);
  const hasNamespace = compileGlob(namespace);
  const hasLabels = compileLabelSelector(target);
  return (object) =>
    (kind === undefined || object.kind === kind) &&
    (group === undefined || groupOf(object.apiVersion) === group) &&
    hasName(object.metadata.name) &&
    hasNamespace(object.metadata.namespace ?? '') &&
    hasLabels(object.metadata.labels);
}

function checkTarget(target: Target, origin: Origin, diagnostics: Diagnostics): void {
  const { group = '', kind = '' } = target;
  if (group.includes('/') || group === 'v1' || group === 'core') {
    const remedy = `Write group: "${groupOf(group)}". A target names no version, and the core group is "".`;
    diagnostics.error(at(origin, 'group'), `"${group}" is not an API group`, remedy);
  }
  for (const [field, value] of Object.entries({ group, kind })) {
    if (!isGlob(value)) continue;
    const remedy = `Leave "${field}" out to take every ${field}, or write a list of targets.`;
    diagnostics.error(at(origin, field), `a target's ${field} takes no wildcard`, remedy);
  }
  checkLabelSelector(target, origin, diagnostics);
}

/** `Deployment named web in namespace shop`, for messages. */
export function describeTarget(spec: TargetSpec): string {
  const targets = isList(spec) ? spec : [spec];
  return targets.map(describeOne).join(' or ') || 'no object';
}

function describeOne(target: Target): string {
  const { group, kind, name, namespace } = target;
  const labels = requirementsOf(target).map(describeRequirement).join(', ');
  return [
    kind ?? 'any object',
    group !== undefined && (group === '' ? 'of the core group' : `of group ${group}`),
    name !== undefined && `named ${name}`,
    namespace !== undefined && (namespace === '' ? 'with no namespace' : `in namespace ${namespace}`),
    labels !== '' && `labelled ${labels}`,
  ]
    .filter(Boolean)
    .join(' ');
}

const compiled = new WeakMap<TargetSpec, (object: KubeObject) => boolean>();

/** For a target that has already been checked, and is stored as written. No target matches every object. */
export function matchesTarget(target: TargetSpec | undefined, object: KubeObject): boolean {
  if (target === undefined) return true;
  return getOrCreate(compiled, target, () => compileTarget(target, fileOrigin(''), new Diagnostics()))(object);
}
