import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import type { Kind } from './kind.js';

const spec = shape.object(
  'What the team owns, and what its workloads may render.',
  {
    owners: shape.strings('Who reviews its files, as CODEOWNERS names them: "@user", "@group/team" or an email.'),
    paths: shape.strings("Its files and folders, from the fleet's root. * is part of a name, and ** any folders.", {
      minItems: 1,
    }),
    namespaces: shape.strings('The namespaces that it may use and create; * and ? are wildcards. Default: none.'),
    clusters: selectorShape('The clusters that its workloads may go to. Default: all.'),
    clusterKinds: shape.strings(
      'The kinds that it may render although they reach beyond a namespace, such as ClusterRole or ClusterIssuer.cert-manager.io. Default: none.',
    ),
  },
  ['paths'],
);

export type TeamSpec = TypeOf<typeof spec>;

export const teamKind: Kind = {
  kind: 'Team',
  description: "Gives some of the fleet's files to a team, and keeps what they render within bounds.",
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Team
metadata: {name: retail}
spec:
  owners: ["@example/retail"]
  paths: [templates/shop/**, policies/retail/**]
  namespaces: [shop, shop-*]
`,
};
