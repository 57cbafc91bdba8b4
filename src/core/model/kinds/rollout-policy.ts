import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

const wave = shape.object(
  'Clusters that get an update together.',
  {
    name: shape.string('What `fanfold promote --wave` calls it.'),
    clusters: selectorShape('The clusters that it takes, of those that no earlier wave took. Default: all of them.'),
    count: shape.intOrString('Takes only this many, or a share such as "10%", rounded up. The choice is kept.'),
    soak: shape.string('How long its clusters must be seen healthy before a later wave opens, such as 30m.', {
      format: 'duration',
    }),
    manual: shape.boolean('Opens only by `fanfold promote --wave`.'),
    maxUnknown: shape.integer('How many of its clusters may be silent without holding up later waves. Default: 0.', {
      minimum: 0,
    }),
  },
  ['name'],
);

const spec = shape.object(
  'Whose updates go out in which order.',
  {
    workloads: selectorShape('The workloads whose updates it holds. A workload has at most one RolloutPolicy.'),
    waves: shape.list('In order. A cluster is in the first wave that takes it; the rest come last.', wave, {
      minItems: 1,
    }),
  },
  ['workloads', 'waves'],
);

export type WaveSpec = TypeOf<typeof wave>;
export type RolloutPolicySpec = TypeOf<typeof spec>;

export const rolloutPolicyKind: Kind = {
  kind: 'RolloutPolicy',
  description: 'Sends updates out in waves, each once the earlier ones report the update healthy.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: RolloutPolicy
metadata: {name: careful}
spec:
  workloads: {names: [shop]}
  waves:
    - {name: dev, clusters: {matchLabels: {env: dev}}, soak: 30m}
    - {name: canary, clusters: {matchLabels: {env: prod}}, count: "10%", soak: 1h}
    - {name: prod, clusters: {matchLabels: {env: prod}}, manual: true}
`,
};
