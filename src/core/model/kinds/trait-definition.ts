import type { JsonObject } from '../../json.js';
import { type Shape, shape, type TypeOf } from '../../shape.js';
import { targetShape } from '../targets.js';
import type { Kind } from './kind.js';

export const emittedShape: Shape<JsonObject | string> = {
  type: ['object', 'string'],
  description:
    "An object, or one expression that gives an object, a list of them or null. Its name defaults to object's.",
};

const appliedTrait = shape.object(
  'One trait to apply to the object.',
  {
    type: shape.string('A built-in trait, or another definition.'),
    target: targetShape('Picks among the object and what was emitted for it. Default: the object alone.'),
    properties: shape.open("The trait's settings. Expressions also see properties and object."),
  },
  ['type'],
);

const spec = shape.object("What the trait does. The document's name is the trait's type.", {
  description: shape.string('What `fanfold describe` says of it.'),
  schema: shape.open('The JSON Schema of its properties. Default: those that its expressions read.'),
  example: shape.open('Properties that `fanfold describe` shows in its example.'),
  appliesTo: targetShape('The objects that it suits. Default: all.'),
  conflictsWith: shape.strings('Traits that may not touch the same object.'),
  traits: shape.list('Other traits that it applies to each object, in order.', appliedTrait),
  emit: shape.list('New objects, made for each object. Expressions also see properties and object.', emittedShape),
  workloadRefPath: shape.string(
    "A field of each emitted object that gets the object's apiVersion, kind and name, such as spec.targetRef.",
  ),
});

export type TraitDefinitionSpec = TypeOf<typeof spec>;

export const traitDefinitionKind: Kind = {
  kind: 'TraitDefinition',
  description: 'Adds a trait without code: it applies other traits, emits objects, or both.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: TraitDefinition
metadata: {name: resilient}
spec:
  description: Runs several pods, and loses at most one to maintenance.
  appliesTo: {kind: Deployment}
  schema:
    properties:
      pods: {type: integer, minimum: 2, default: 3}
  traits:
    - {type: replicas, properties: {count: "\${{ properties.pods }}"}}
    - {type: disruptionBudget, properties: {maxUnavailable: 1}}
`,
};
