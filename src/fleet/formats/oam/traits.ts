import type { Diagnostics } from '../../../core/diagnostics.js';
import { type Json, type JsonObject, mapChildren, own } from '../../../core/json.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import type { Content, SourceObject } from '../../../core/model/fleet.js';
import { fileAndLine } from '../../../core/origin.js';
import { shape } from '../../../core/shape.js';
import type { OamDefinitions } from './definitions.js';
import { anything, checked, isOam, reference, targetOf } from './shapes.js';

export const scalerShape = shape.object('', { replicaCount: anything, workloadRef: reference }, ['replicaCount']);

/** What an OAM trait becomes, given the object that runs its workload. */
export function translateTrait(
  trait: SourceObject,
  runner: KubeObject,
  definitions: OamDefinitions,
  diagnostics: Diagnostics,
): Partial<Content> {
  const { object, origin, template } = trait;
  const use = (type: string, written: JsonObject): Partial<Content> => {
    const properties = template ? written : (escapeExpressions(written) as JsonObject);
    return { traits: [{ origin, spec: { type, target: targetOf(runner), properties } }] };
  };
  if (isOam(object, 'ManualScalerTrait')) {
    const count = checked(trait, scalerShape, diagnostics)?.spec.replicaCount;
    if (count === undefined) return {};
    return definitions.canScale(runner)
      ? use('replicas', { count })
      : use('mergePatch', { patch: { spec: { replicas: count } } });
  }
  const definition = definitions.trait(object);
  return definition?.spec.workloadRefPath ? use(definitions.emitterFor(definition), { object }) : { objects: [trait] };
}

/** Checks one component's traits against their definitions. */
export function checkTraits(
  traits: readonly SourceObject[],
  workload: KubeObject,
  definitions: OamDefinitions,
  diagnostics: Diagnostics,
): void {
  for (const [index, { object, origin }] of traits.entries()) {
    const refuse = (cause: string, remedy: string): void =>
      diagnostics.error(origin, `the trait ${object.kind} ${cause}`, remedy);
    const duplicate = traits
      .slice(0, index)
      .find((other) => other.object.kind === object.kind && other.object.apiVersion === object.apiVersion);
    if (duplicate)
      refuse(
        `is already given to this component at ${fileAndLine(duplicate.origin)}`,
        'Merge the two: OAM allows one trait of each type.',
      );

    const definition = definitions.trait(object);
    if (!definition) continue;
    const { appliesToWorkloads = [], conflictsWith = [], revisionEnabled } = definition.spec;
    const where = `its definition at ${fileAndLine(definition.origin)}`;
    if (revisionEnabled)
      refuse(
        'needs revisions of its component, which only a live OAM runtime keeps',
        `Remove revisionEnabled from ${where}.`,
      );
    if (appliesToWorkloads.length > 0 && !appliesToWorkloads.some((entry) => definitions.isNamedBy(entry, workload))) {
      refuse(
        `does not apply to ${describeObject(workload)}`,
        `By ${where}, it applies to ${appliesToWorkloads.join(', ')}.`,
      );
    }
    for (const other of traits.filter((each) => each.object !== object)) {
      const labels = definitions.trait(other.object)?.object.metadata.labels ?? {};
      const isNamed = (entry: string): boolean =>
        entry.startsWith(BY_LABEL)
          ? satisfies(labels, entry.slice(BY_LABEL.length))
          : definitions.isNamedBy(entry, other.object);
      if (conflictsWith.some(isNamed))
        refuse(
          `conflicts with ${other.object.kind} (${fileAndLine(other.origin)})`,
          `Remove one of them, or change ${where}.`,
        );
    }
  }
}

const BY_LABEL = 'labelSelector:';

/** A label selector as kubectl's -l takes it: `a=b,c!=d,e,!f,g in (h,i)`. */
function satisfies(labels: Readonly<Record<string, string>>, selector: string): boolean {
  return (selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, not, key = '', operator, values = ''] =
      /^(!?)\s*([\w./-]+)\s*(==?|!=|in\b|notin\b)?(.*)$/.exec(term.trim()) ?? [];
    const value = own(labels, key);
    if (operator === undefined) return (value === undefined) === (not === '!');
    const isListed = values.split(/[\s(),]+/).some((each) => each !== '' && each === value);
    return isListed !== ['!=', 'notin'].includes(operator);
  });
}

/** Our traits evaluate `${{` in their properties, but in an OAM trait it is plain text. */
function escapeExpressions(value: Json): Json {
  return typeof value === 'string' ? value.replaceAll('${{', () => '$${{') : mapChildren(value, escapeExpressions);
}
