import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import { syncShape } from '../sync.js';
import { targetShape } from '../targets.js';
import type { Kind } from './kind.js';

export const traitUseShape = shape.object(
  'One use of a trait.',
  {
    type: shape.string('The trait; `fanfold describe` lists them.'),
    target: targetShape('The objects to change. Default: every object that the trait suits.'),
    properties: shape.open("The trait's settings. Strings may hold ${{ expressions }}."),
    optional: shape.boolean('Allows the trait to match no object.'),
  },
  ['type'],
);

const spec = shape.object('What differs, and where.', {
  workloads: selectorShape('The workloads to change. Default: all.'),
  clusters: selectorShape('The clusters to change them on. Default: all.'),
  priority: shape.integer('Policies apply by rising priority, then by name. Default: 0.'),
  parameters: shape.open('Values for the parameters that the workloads declare.'),
  values: shape.open("Helm values, laid over the workloads' own. Needs workloads."),
  traits: shape.list('Applied in this order.', traitUseShape),
  sync: syncShape("Overrides the workloads' own sync settings."),
});

export type TraitUseSpec = TypeOf<typeof traitUseShape>;
export type TraitPolicySpec = TypeOf<typeof spec>;

export const traitPolicyKind: Kind = {
  kind: 'TraitPolicy',
  description: 'Says how workloads differ on some clusters.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: TraitPolicy
metadata: {name: prod}
spec:
  workloads: {names: [shop]}
  clusters: {matchLabels: {env: prod}}
  traits:
    - {type: replicas, properties: {count: 3}}
    - {type: env, properties: {set: {REGION: "\${{ cluster.labels.region }}"}}}
`,
};
