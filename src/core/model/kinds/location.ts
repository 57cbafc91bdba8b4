import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

const spec = shape.object(
  'The clusters behind the name, and what may be seen of them.',
  {
    clusters: selectorShape('The clusters that belong to it.'),
    expose: shape.strings('The cluster labels that its users may see, select on and spread over.'),
    capabilities: shape.strings('The capabilities that its users may see, on the clusters that have them.'),
  },
  ['clusters'],
);

export type LocationSpec = TypeOf<typeof spec>;

export const locationKind: Kind = {
  kind: 'Location',
  description: 'A stable name for clusters that come and go. Its users see only what it exposes.',
  folder: 'clusters',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Location
metadata:
  name: europe
  labels: {region: eu}
spec:
  clusters: {matchLabels: {region: eu}}
  expose: [region, env]
`,
};
