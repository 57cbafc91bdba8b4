import { type Shape, shape, type TypeOf } from '../../shape.js';
import type { Kind } from './kind.js';
import { emittedShape } from './trait-definition.js';

const statusOptional: Shape<boolean | string> = {
  type: ['boolean', 'string'],
  description:
    'True when it is well with no status, or with one that gives no verdict. False when it must have one. ' +
    'Default: as its CRD says.',
};

const health = shape.object('How to judge a live object. Each is a CEL expression over object and conditions.', {
  healthy: shape.string('True when it is well.'),
  progressing: shape.string('True when it is on its way.'),
  degraded: shape.string('True when it has failed.'),
  suspended: shape.string('True when it is paused.'),
  message: shape.string('The text that a report gives with the verdict.'),
  statusOptional,
});

const spec = shape.object(
  'The kind, and where it keeps its parts.',
  {
    group: shape.string('The API group, such as argoproj.io. For health alone, *.example.com covers its subgroups.'),
    kind: shape.string('The kind, such as Rollout. For health alone, * covers every kind of the group.', {
      minLength: 1,
    }),
    description: shape.string('What `fanfold describe` says of it.'),
    podTemplatePath: shape.string("The map that holds the pods' metadata and spec, such as spec.template."),
    podSpecPath: shape.string('The map that holds containers and volumes. Default: spec under podTemplatePath.'),
    replicasPath: shape.string('The number of pods, such as spec.replicas.'),
    selectorPath: shape.string('The label selector that picks its pods, such as spec.selector.'),
    imagePaths: shape.strings('Images outside the pod spec, such as spec.image or spec.steps[*].image.'),
    health,
    emit: shape.list(
      'The objects that each object of the kind is replaced by, before any trait applies. Expressions also see object.',
      emittedShape,
      { minItems: 1 },
    ),
  },
  ['group', 'kind'],
);

export type WorkloadDefinitionSpec = TypeOf<typeof spec>;

export const workloadDefinitionKind: Kind = {
  kind: 'WorkloadDefinition',
  description: 'Teaches traits and the collector a custom kind, or says what that kind expands into.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: WorkloadDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  kind: Rollout
  podTemplatePath: spec.template
  replicasPath: spec.replicas
  selectorPath: spec.selector
  health:
    healthy: object.status.phase == "Healthy"
    degraded: object.status.phase == "Degraded"
    suspended: object.status.phase == "Paused"
`,
};
