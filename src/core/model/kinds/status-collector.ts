import { shape, type TypeOf } from '../../shape.js';
import type { Kind } from './kind.js';

export const DEFAULT_ROW_LIMIT = 20;

const name = shape.string("The column's name.", { minLength: 1 });

const column = shape.object('One column.', { name, def: shape.string('A CEL expression that gives its value.') }, [
  'name',
  'def',
]);

const combinedField = shape.object(
  'One column that combines the rows of a group.',
  {
    name,
    type: shape.enum('How the rows are combined.', ['COUNT', 'SUM', 'AVG', 'MIN', 'MAX']),
    subject: shape.string('A CEL expression that gives a number. COUNT takes none, and the others need one.'),
  },
  ['name', 'type'],
);

const spec = shape.object(
  'A query over one row per cluster. Its expressions see obj, returned, inventory, propagation and cluster.',
  {
    filter: shape.string('A CEL expression; only the rows for which it is true are kept.'),
    select: shape.list('Gives one row per cluster. Not with combinedFields.', column),
    groupBy: shape.list('Gives one row per distinct set of these values. Needs combinedFields.', column),
    combinedFields: shape.list('Combines all rows, or those of each group, into one.', combinedField),
    limit: shape.integer(`The most rows to keep. Default: ${DEFAULT_ROW_LIMIT}.`, { minimum: 0 }),
  },
);

export type StatusCollectorSpec = TypeOf<typeof spec>;
export type CombinedField = TypeOf<typeof combinedField>;

export const statusCollectorKind: Kind = {
  kind: 'StatusCollector',
  description:
    "A query over an object's status on all of its clusters. A PlacementPolicy names it in statusCollectors.",
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: StatusCollector
metadata: {name: ready-by-region}
spec:
  filter: obj.kind == "Deployment"
  groupBy:
    - {name: region, def: cluster.labels.region}
  combinedFields:
    - {name: clusters, type: COUNT}
    - {name: ready, type: SUM, subject: "has(returned.status.readyReplicas) ? returned.status.readyReplicas : 0"}
`,
};
