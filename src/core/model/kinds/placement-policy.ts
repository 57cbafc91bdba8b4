import type { LabelSelector } from '../../kube/labels.js';
import { shape, type TypeOf } from '../../shape.js';
import { selectorShape } from '../selectors.js';
import { targetShape } from '../targets.js';
import type { Kind } from './kind.js';

/** Small enough that dividing replicas stays within exact integers. */
const MOST = 1_000_000;

const toleration = shape.object('Lets the policy use clusters that have a matching taint.', {
  key: shape.string("The taint's key. Without one, operator Exists tolerates every taint."),
  operator: shape.enum('Equal compares the value; Exists takes any. Default: Equal.', ['Equal', 'Exists']),
  value: shape.string("The taint's value."),
  effect: shape.enum("The taint's effect. Default: both.", ['NoSchedule', 'NoExecute']),
});

const spread = shape.object(
  'Evens the choice out over the values of one label.',
  {
    label: shape.string('A cluster label. Clusters without it are left out.', { minLength: 1 }),
    maxSkew: shape.integer('How many more clusters one value may get than another. Default: 1.', { minimum: 1 }),
  },
  ['label'],
);

const preference = shape.object(
  'Clusters to choose sooner.',
  {
    clusters: selectorShape('The clusters that get the weight.'),
    weight: shape.integer("Added to a cluster's other weights; a negative one avoids it. Default: 1."),
  },
  ['clusters'],
);

const pick = shape.object('Chooses some of the eligible clusters, and keeps them. Default: every one.', {
  count: shape.integer('How many clusters to choose.', { minimum: 1 }),
  onePer: shape.string('Instead of count: chooses one cluster for each value of this label.', { minLength: 1 }),
  spread: shape.list('All of these must hold at once.', spread),
  prefer: shape.list('Decides among the choices that the spread allows.', preference),
  initial: selectorShape('Preferred above all until the policy has a Binding: adopts what runs today.'),
  handover: shape.boolean('A departing cluster keeps its files until `fanfold promote` sees the others healthy.'),
});

const weight = shape.object(
  'The weight of some clusters.',
  {
    clusters: selectorShape('The clusters that get the weight.'),
    weight: shape.integer('With 0, a cluster gets only min.', { minimum: 0, maximum: 100_000 }),
  },
  ['clusters', 'weight'],
);

const division = shape.object(
  "Divides an object's replicas, or its autoscaler's bounds, among the policy's clusters.",
  {
    total: shape.integer('The replicas on all clusters together.', { minimum: 0, maximum: MOST }),
    target: targetShape("The objects to scale. Default: each workload's one object that has replicas."),
    min: shape.integer('The fewest that a cluster gets. Default: 1.', { minimum: 0, maximum: MOST }),
    weights: shape.list('The first entry that matches a cluster counts. Default weight: 1.', weight),
  },
  ['total'],
);

const flagFields = {
  createOnly: shape.boolean('Has Flux create the objects and never update them. Refused with output.argocd.'),
  wantSingletonReportedState: shape.boolean(
    "Copies an object's live status to its source, while it is on one cluster.",
  ),
  statusCollectors: shape.strings('The StatusCollectors to run over the objects.'),
};

const spec = shape.object(
  'What goes where. Give clusters, locations or both.',
  {
    workloads: selectorShape('The workloads to place.'),
    clusters: selectorShape('The clusters to place them on. With locations, it sees only exposed labels.'),
    locations: selectorShape('The Locations whose clusters to place them on.'),
    objects: targetShape('The part of each workload to place. Default: all of it.'),
    tolerations: shape.list('The taints that do not keep this policy away.', toleration),
    pick,
    replicas: shape.list('Replicas to divide among the clusters.', division),
    ...flagFields,
    allowEmpty: shape.boolean('Allows the policy to select no workload or no cluster.'),
  },
  ['workloads'],
);

export type Toleration = TypeOf<typeof toleration>;
export type PickSpec = TypeOf<typeof pick>;
export type DivisionSpec = TypeOf<typeof division>;

export type FlagsSpec = Pick<TypeOf<typeof spec>, keyof typeof flagFields> & {
  readonly wantMultiWECReportedState?: boolean;
};

/** Selects objects from any workload, and sets their flags. Every field that is given must match. */
export type ObjectRule = FlagsSpec & {
  readonly group?: string;
  /** Lower-case plurals. */
  readonly resources?: readonly string[];
  readonly namespaces?: readonly string[];
  /** One must match the labels of the object's Namespace. */
  readonly namespaceSelectors?: readonly LabelSelector[];
  /** One must match the object's labels. */
  readonly objectSelectors?: readonly LabelSelector[];
  readonly names?: readonly string[];
  /** Groups and resources that never match. */
  readonly except?: { readonly groups: readonly string[]; readonly resources: readonly string[] };
};

export type PlacementPolicySpec = TypeOf<typeof spec> & {
  /** In place of `objects` and the flags. Only a policy translated from another format has them. */
  readonly rules?: readonly ObjectRule[];
};

export const placementPolicyKind: Kind = {
  kind: 'PlacementPolicy',
  description: 'Says which workloads go to which clusters. Policies add up.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: PlacementPolicy
metadata: {name: shop-prod}
spec:
  workloads: {names: [shop]}
  clusters: {matchLabels: {env: prod}}
  pick:
    count: 2
    spread: [{label: region}]
  replicas:
    - {total: 10}
`,
};
