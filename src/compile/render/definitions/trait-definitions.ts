import type { Diagnostics } from '../../../core/diagnostics.js';
import { isObject, type JsonObject, objectAt, type Path } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { checkSchema, checkShape, withDefaults } from '../../../core/model/check.js';
import type { Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate } from '../../../core/model/expressions/template.js';
import type { Declared } from '../../../core/model/fleet.js';
import type { TraitDefinitionSpec } from '../../../core/model/kinds/trait-definition.js';
import { compileTarget, describeTarget } from '../../../core/model/targets.js';
import { at, type Origin } from '../../../core/origin.js';
import { suggest } from '../../../core/words.js';
import { isNamespaced } from '../../namespaces.js';
import { resolveProperties, withBooleansAsText } from '../properties.js';
import { VARIABLES } from '../scopes.js';
import type { NestedUse, Trait } from '../trait.js';
import { emissionsFor, withReference } from './emissions.js';
import { compileEmitter, orRefusal, readPath, sharedReads } from './templates.js';

const DEFINITION_VARIABLES = [...VARIABLES, 'properties', 'object'];

/** One entry of a definition's `traits`. */
interface NestedTrait {
  readonly trait: Trait;
  readonly reads: readonly Path[];
  fill(scope: Scope, diagnostics: Diagnostics): NestedUse[];
}

/** Makes a definition into a trait like any other. `known` holds every trait that it applies. */
export function compileTraitDefinition(
  { name, spec, origin: document }: Declared<TraitDefinitionSpec>,
  known: ReadonlyMap<string, Trait>,
  diagnostics: Diagnostics,
): Trait {
  const origin = at(document, 'spec');
  const appliesTo = spec.appliesTo && compileTarget(spec.appliesTo, at(origin, 'appliesTo'), diagnostics);
  const parts = (spec.traits ?? []).flatMap(
    (use, index) => compileNested(use, known, at(origin, 'traits', index), diagnostics) ?? [],
  );
  const emitter = compileEmitter(spec.emit ?? [], DEFINITION_VARIABLES, at(origin, 'emit'), diagnostics);
  const referencePath = readPath(spec.workloadRefPath, at(origin, 'workloadRefPath'), diagnostics);
  const reads = [...emitter.reads, ...parts.flatMap((part) => part.reads)];
  const schema = schemaOf(spec.schema ?? impliedSchema(reads), spec.example, origin, diagnostics);
  checkPropertyReads(reads, schema, origin, diagnostics);
  if (referencePath !== undefined && spec.emit === undefined) {
    diagnostics.error(
      at(origin, 'workloadRefPath'),
      'workloadRefPath is set, but nothing is emitted',
      'Add "emit", or remove it.',
    );
  }
  // Output that does not depend on the object would be the same for each, so it is emitted once per workload.
  const once =
    spec.emit !== undefined &&
    !appliesTo &&
    !referencePath &&
    parts.length === 0 &&
    !reads.some(([variable]) => variable === 'object') &&
    spec.emit.every(hasOwnName);

  return {
    type: name,
    description: spec.description ?? `Defined in ${document.source.file}.`,
    schema,
    appliesTo: spec.appliesTo ? `${describeTarget(spec.appliesTo)}.` : once ? 'The workload, once.' : undefined,
    example: spec.example && { properties: spec.example },
    conflictsWith: spec.conflictsWith,
    once,
    reads: sharedReads([...reads, ...parts.flatMap(({ trait }) => trait.reads ?? [])]),
    seesAsWorkload: parts.some(({ trait }) => trait.seesAsWorkload),
    suits: (object, _properties, context) => (once ? isNamespaced(object, context) : (appliesTo?.(object) ?? true)),
    apply(object, properties, { scope, isIncidental }) {
      const scopeOf = (owner: KubeObject): Scope & { object: KubeObject } => ({
        ...(scope as Scope),
        properties,
        object: owner,
      });
      const make = (owner: KubeObject, problems: Diagnostics): KubeObject[] =>
        emitter.emit(scopeOf(owner), problems).map((emitted) => withReference(emitted, referencePath, owner));
      return orRefusal((problems) => ({
        object,
        emit: isIncidental && !appliesTo ? [] : emissionsFor(object, make, problems),
        traits: parts.flatMap((part) => part.fill(scopeOf(object), problems)),
      }));
    },
  };
}

const hasOwnName = (entry: JsonObject | string): boolean =>
  typeof entry === 'string' || objectAt(entry, 'metadata')?.name !== undefined;

/** A definition without a schema takes the properties that its expressions read. */
function impliedSchema(reads: readonly Path[]): JsonObject {
  const names = reads.filter(([variable]) => variable === 'properties').map(([, name]) => name);
  if (!names.every((name) => typeof name === 'string')) return { additionalProperties: true };
  return names.length === 0 ? {} : { properties: Object.fromEntries(names.map((name) => [name, {}])) };
}

/** Keywords that may allow properties which `properties` does not list. */
const OPEN_KEYWORDS = ['additionalProperties', 'patternProperties', '$ref', 'allOf', 'anyOf', 'oneOf', 'if'];

/** As with the built-in traits, a property that the schema does not list is an error, unless it says otherwise. */
function schemaOf(
  schema: JsonObject,
  example: JsonObject | undefined,
  origin: Origin,
  diagnostics: Diagnostics,
): JsonObject {
  const isOpen = OPEN_KEYWORDS.some((keyword) => keyword in schema);
  const whole = { type: 'object', ...schema, ...(!isOpen && { additionalProperties: false }) };
  if (!checkSchema(whole, at(origin, 'schema'), diagnostics)) return {};
  if (whole.type !== 'object') {
    const remedy = 'Write type: object, and list the properties under "properties".';
    diagnostics.error(at(origin, 'schema', 'type'), "a trait's properties are always a map", remedy);
    return {};
  }
  if (example !== undefined)
    checkShape(whole, withDefaults(whole, example), at(origin, 'example'), 'the example', diagnostics);
  return whole;
}

function checkPropertyReads(
  reads: readonly Path[],
  schema: JsonObject,
  origin: Origin,
  diagnostics: Diagnostics,
): void {
  if (schema.additionalProperties !== false || schema.patternProperties !== undefined) return;
  const listed = Object.keys(objectAt(schema, 'properties') ?? {});
  for (const [variable, name] of reads) {
    if (variable !== 'properties' || typeof name !== 'string' || listed.includes(name)) continue;
    const remedy = suggest(name, listed, 'List it under schema.properties.');
    diagnostics.error(
      at(origin, 'schema'),
      `an expression reads properties.${name}, which the schema does not allow`,
      remedy,
    );
  }
}

function compileNested(
  { type, target, properties = {} }: NonNullable<TraitDefinitionSpec['traits']>[number],
  known: ReadonlyMap<string, Trait>,
  origin: Origin,
  diagnostics: Diagnostics,
): NestedTrait | undefined {
  const trait = known.get(type);
  if (trait === undefined) return undefined;
  // Compiled here only so that a mistake in it is reported at its own line.
  if (target !== undefined) compileTarget(target, at(origin, 'target'), diagnostics);
  const template = compileTemplate(properties, DEFINITION_VARIABLES, at(origin, 'properties'), diagnostics);
  const settle = (scope: Scope, problems: Diagnostics): NestedUse[] => {
    const value = template.evaluate(scope, problems);
    if (!isObject(value)) return [];
    const given = withBooleansAsText(trait, properties, value);
    const fits = resolveProperties(trait, given, at(origin, 'properties'), problems);
    return fits ? [{ type, target: target as NestedUse['target'], properties: given }] : [];
  };
  const constant = template.isConstant ? settle({}, diagnostics) : undefined;
  return { trait, reads: template.reads, fill: (scope, problems) => constant ?? settle(scope, problems) };
}
