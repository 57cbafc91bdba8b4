import { describe } from 'vitest';
import { configMap, deployment, ours, placement, workload, yaml } from '../../../support/fleets.js';
import { itRefuses } from '../../../support/traits.js';

const throughLocation = (spec) => ({
  files: {
    'clusters/europe.yaml': yaml(ours('Location', 'europe', { clusters: {}, expose: ['region'] })),
    'policies/everywhere.yaml': yaml(placement('everywhere', { locations: {} })),
    'templates/shop/workload.yaml': yaml(workload('shop', spec)),
    'templates/shop/_more/prod.yaml': yaml(configMap('prod')),
  },
});
const web = deployment('web');
const expanded = configMap(
  'a',
  { env: '${{ cluster.labels.env }}' },
  { annotations: { 'fanfold.dev/expand': 'true' } },
);
const listed = { files: [{ path: '_more/prod.yaml', clusters: { matchLabels: { env: 'prod' } } }] };

describe('a workload that arrives through a Location', () => {
  itRefuses([
    [
      'a hidden label in its namespace',
      [web],
      [],
      'through a Location',
      throughLocation({ namespace: '${{ cluster.labels.env }}' }),
    ],
    ['a hidden label in a manifest', [expanded], [], 'through a Location', throughLocation({})],
    ['a file that is chosen by a hidden label', [web], [], 'turns on something hidden', throughLocation(listed)],
  ]);
});
