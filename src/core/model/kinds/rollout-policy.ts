import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

export const waveCheck = shape.object(
  'A measurement that collect takes for each cluster of the wave.',
  {
    name: shape.string('What reports and messages call it.'),
    prometheus: shape.object(
      'An instant query. Both fields may hold expressions over cluster and workload.',
      {
        url: shape.string("The server's address, as the collector reaches it."),
        query: shape.string('PromQL.'),
      },
      ['url', 'query'],
    ),
    pass: shape.string('A CEL expression over value that must be true, such as value < 0.01.'),
  },
  ['name', 'prometheus', 'pass'],
);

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
    deadline: shape.string('A release that is not Current and Healthy here after this long has failed.', {
      format: 'duration',
    }),
    checks: shape.list('Each must pass, on each cluster and for the whole soak. No data is not a pass.', waveCheck),
  },
  ['name'],
);

const spec = shape.object(
  'Whose updates go out in which order.',
  {
    workloads: selectorShape('The workloads whose updates it holds. A workload has at most one RolloutPolicy.'),
    overlap: shape.boolean('Lets a release go on through the waves while newer ones follow. Default: false.'),
    covers: shape.list(
      'What goes in waves. Default: [updates].',
      shape.enum('A kind of change.', ['updates', 'installs', 'removals']),
      { minItems: 1 },
    ),
    onFailure: shape.enum('What promote does with a release that fails. Default: halt.', ['halt', 'rollback']),
    waves: shape.list('In order. A cluster is in the first wave that takes it; the rest come last.', wave, {
      minItems: 1,
    }),
  },
  ['workloads', 'waves'],
);

export type CheckSpec = TypeOf<typeof waveCheck>;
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
  overlap: true
  onFailure: rollback
  waves:
    - {name: dev, clusters: {matchLabels: {env: dev}}, soak: 30m}
    - {name: canary, clusters: {matchLabels: {env: prod}}, count: "10%", soak: 1h, deadline: 30m}
    - {name: prod, clusters: {matchLabels: {env: prod}}, manual: true}
`,
};
