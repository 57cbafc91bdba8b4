import type { Diagnostics } from '../../../core/diagnostics.js';
import { shortHash } from '../../../core/hash.js';
import { compact, type JsonObject, objectAt, type StringMap, stringAt } from '../../../core/json.js';
import type { Content, SourceObject } from '../../../core/model/fleet.js';
import { at, fileOrigin, type Origin, positionOf } from '../../../core/origin.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { suggest } from '../../../core/words.js';
import { objectsIn } from '../../workloads/objects.js';
import { type Component, instantiate } from './component.js';
import { containerizedShape, expandContainerized } from './containerized.js';
import type { OamDefinitions } from './definitions.js';
import type { Membership } from './scopes.js';
import { anything, checked, embedded, isOam, reference, text } from './shapes.js';
import { checkTraits, translateTrait } from './traits.js';

const flows = { dataInputs: anything, dataOutputs: anything };
const entryShape = shape.object('', {
  componentName: text,
  revisionName: text,
  parameterValues: shape.list('', shape.object('', { name: text, value: shape.intOrString('') }, ['name', 'value'])),
  traits: shape.list('', shape.object('', { trait: embedded, ...flows }, ['trait'])),
  scopes: shape.list('', shape.object('', { scopeRef: reference }, ['scopeRef'])),
  ...flows,
});
const applicationShape = shape.object('', { components: shape.list('', entryShape) }, ['components']);

export interface Translation extends Partial<Content> {
  readonly memberships?: readonly Membership[];
}

export interface ApplicationContext {
  readonly components: ReadonlyMap<string, Component | undefined>;
  readonly definitions: OamDefinitions;
  /** Collects the names of the Components that are used. */
  readonly used: Set<string>;
}

export function translateApplication(
  source: SourceObject,
  context: ApplicationContext,
  diagnostics: Diagnostics,
): Translation[] {
  const entries = checked(source, applicationShape, diagnostics)?.spec.components ?? [];
  return entries.flatMap((entry, index) =>
    translateEntry(entry, at(source.origin, 'spec', 'components', index), source, context, diagnostics),
  );
}

/** The objects that run a workload, the main one first. Any kind but ContainerizedWorkload runs as it is. */
export function expandWorkload(source: SourceObject, diagnostics: Diagnostics): SourceObject[] {
  if (!isOam(source.object, 'ContainerizedWorkload')) return [source];
  const spec = checked(source, containerizedShape, diagnostics)?.spec;
  // The generated objects are in no file, so all their fields get the workload's position.
  const { file, line, column } = positionOf(source.origin);
  const origin = fileOrigin(file, line, column);
  return (spec ? expandContainerized(source.object.metadata, spec) : []).flatMap((value) =>
    objectsIn({ value, origin }, false, diagnostics),
  );
}

function translateEntry(
  entry: TypeOf<typeof entryShape>,
  origin: Origin,
  application: SourceObject,
  { components, definitions, used }: ApplicationContext,
  diagnostics: Diagnostics,
): Translation[] {
  refuseLiveValues(entry, origin, diagnostics);
  const { componentName: name = '', parameterValues = [], scopes = [] } = entry;
  used.add(name);
  if (!components.has(name) && entry.revisionName === undefined) {
    const remedy = suggest(
      name,
      components.keys(),
      'Put the Component in this workload, or in a library folder such as _components.',
    );
    diagnostics.error(at(origin, 'componentName'), `there is no Component "${name}"`, remedy);
  }
  const component = components.get(name);
  if (!component) return [];

  const adopt = (written: JsonObject, fallbackName: string, resourceType: string, origin: Origin): SourceObject[] => {
    const labels = { 'app.oam.dev/component': name, 'app.oam.dev/resourceType': resourceType };
    const value = asChildOf(application, written, fallbackName, labels, definitions);
    return objectsIn({ value, origin }, false, diagnostics);
  };
  const instance = instantiate(component, parameterValues, origin, diagnostics);
  const [workload] = adopt(instance, name, 'WORKLOAD', at(component.origin, 'spec', 'workload'));
  const objects = workload ? expandWorkload(workload, diagnostics) : [];
  const runner = objects[0]?.object;
  if (!workload || !runner) return [];

  // The hash leaves the trait's settings out, so that changing one does not rename the object.
  const suffix = shortHash(`${application.object.metadata.name}/${runner.metadata.name}`).slice(0, 8);
  const traits = (entry.traits ?? []).flatMap(({ trait }, index) =>
    adopt(trait, `${name}-${trait.kind.toLowerCase()}-${suffix}`, 'TRAIT', at(origin, 'traits', index, 'trait')),
  );
  checkTraits(traits, workload.object, definitions, diagnostics);
  const memberships = scopes.map(({ scopeRef }, index) => ({
    scope: scopeRef,
    member: runner,
    origin: at(origin, 'scopes', index),
  }));
  return [{ objects, memberships }, ...traits.map((trait) => translateTrait(trait, runner, definitions, diagnostics))];
}

/** A child gets its application's namespace, and inherits its labels and annotations. */
function asChildOf(
  { object: { metadata: parent } }: SourceObject,
  child: JsonObject,
  name: string,
  labels: StringMap,
  { catalogue }: OamDefinitions,
): JsonObject {
  const own = objectAt(child, 'metadata') ?? {};
  const annotations = { ...parent.annotations, ...objectAt(own, 'annotations') };
  const isNamespaced =
    catalogue.kindInfo(stringAt(child, 'apiVersion') ?? '', stringAt(child, 'kind') ?? '')?.namespaced ?? true;
  const metadata = compact({
    ...own,
    name: own.name ?? name,
    namespace: isNamespaced ? parent.namespace : undefined,
    labels: { ...parent.labels, ...objectAt(own, 'labels'), 'app.oam.dev/name': parent.name, ...labels },
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  });
  return { ...child, metadata };
}

function refuseLiveValues(entry: TypeOf<typeof entryShape>, origin: Origin, diagnostics: Diagnostics): void {
  const places = [
    [entry, origin] as const,
    ...(entry.traits ?? []).map((trait, index) => [trait, at(origin, 'traits', index)] as const),
  ];
  for (const [holder, written] of places) {
    for (const field of (['dataInputs', 'dataOutputs'] as const).filter((each) => holder[each] !== undefined)) {
      const remedy = 'Give the value as a parameter, or through a ConfigMap or Secret that the pods read.';
      diagnostics.error(
        at(written, field),
        `${field} waits for values from a live cluster, and a build reads none`,
        remedy,
      );
    }
  }
  if (entry.revisionName !== undefined) {
    const remedy = "Use componentName; git holds the component's earlier revisions.";
    diagnostics.error(
      at(origin, 'revisionName'),
      'revisionName names a revision that only a live OAM runtime keeps',
      remedy,
    );
  }
}
