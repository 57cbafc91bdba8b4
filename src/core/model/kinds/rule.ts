import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import { targetShape } from '../targets.js';
import type { Kind } from './kind.js';

const spec = shape.object(
  'What must hold, and for what.',
  {
    workloads: selectorShape('The workloads that it judges. Default: all.'),
    clusters: selectorShape('The clusters on which it judges them. Default: all.'),
    objects: targetShape('The objects that it judges. Default: all.'),
    check: shape.string(
      'A CEL expression that must be true, written without ${{ }}. It sees object, oldObject (or null), cluster and workload.',
      { minLength: 1 },
    ),
    message: shape.string('What to tell someone whose object breaks it. Default: the check.', { minLength: 1 }),
    messageExpression: shape.string('A CEL expression that builds the message. If it fails, message is shown.', {
      minLength: 1,
    }),
    severity: shape.enum('With warning, the build goes on. Default: error.', ['error', 'warning']),
  },
  ['check'],
);

export type RuleSpec = TypeOf<typeof spec>;

export const ruleKind: Kind = {
  kind: 'Rule',
  description: 'Says what rendered objects must meet. A build checks it, and never renders it.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Rule
metadata: {name: pinned-images}
spec:
  clusters: {matchLabels: {env: prod}}
  objects: [{kind: Deployment}]
  check: object.spec.template.spec.containers.all(c, !c.image.endsWith(':latest'))
  message: Production runs no image that is tagged latest
`,
};
