import { mapValues } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { isList } from '../../core/json.js';
import type { Flags } from '../../core/model/flags.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/bindings/<policy>.yaml` records the clusters that a PlacementPolicy chose, so that later builds keep them.

const pickTerms = shape.stored({
  count: shape.integer('How many clusters were asked for.'),
  onePer: shape.string('The label for each value of which one cluster was asked for.'),
  spread: shape.list('', shape.stored({ label: shape.string(''), maxSkew: shape.integer('') }, ['label', 'maxSkew'])),
  handover: shape.boolean(''),
});
const destination = shape.stored(
  {
    name: shape.string("The cluster's name."),
    labels: shape.stringMap("The cluster's labels that the policy's Locations show."),
    capabilities: shape.strings('Likewise its capabilities.'),
    without: shape.strings("The policy's workloads that it does not place on this cluster."),
  },
  ['name'],
);
const turns = shape.map('By workload: which clusters get its odd replicas. Left out when 0.', shape.integer(''));
const spec = shape.stored(
  { workloads: shape.strings(''), destinations: shape.list('', destination), pick: pickTerms, turns },
  ['workloads', 'destinations'],
);
export const BINDING = stateKind('Binding', 'bindings', shape.stored({ spec }, ['spec']));

export type Destination = TypeOf<typeof destination>;
export type PickTerms = TypeOf<typeof pickTerms>;

/** One PlacementPolicy's result. */
export interface Binding {
  readonly policy: string;
  readonly workloads: readonly string[];
  readonly destinations: readonly Destination[];
  /** The policy's `pick` as it was. A later build compares it, to tell a changed policy from a changed fleet. */
  readonly pick?: PickTerms;
  readonly turns?: ReadonlyMap<string, number>;
  /** Every flag that the policy gives to any object. */
  readonly flags: Flags;
}

/** What the previous build decided, by policy. */
export type KeptBindings = ReadonlyMap<string, KeptBinding>;

export interface KeptBinding {
  /** The workloads that the policy placed on each of its clusters. */
  readonly clusters: ReadonlyMap<string, readonly string[]>;
  readonly pick?: PickTerms;
  readonly turns?: ReadonlyMap<string, number>;
}

/** A Binding that is lost or damaged is an error, because picking again would move workloads. */
export function readBindings(previous: Output, diagnostics: Diagnostics): KeptBindings {
  return mapValues(previous.state(BINDING, diagnostics, previous.policies), ({ spec }) => {
    const { workloads, destinations, pick } = spec;
    const clusters = new Map(destinations.map((each) => [each.name, placedOn(each, workloads)]));
    return { clusters, pick, turns: new Map(Object.entries(spec.turns ?? {})) };
  });
}

/** Which of these workloads of a Binding go to one of its destinations. */
export function placedOn({ without }: Destination, workloads: readonly string[]): readonly string[] {
  return without ? workloads.filter((name) => !without.includes(name)) : workloads;
}

export function bindingFiles(bindings: readonly Binding[]): StateFile[] {
  return bindings.map(({ policy, workloads, destinations, pick, turns, flags }) => {
    const raised = Object.entries(flags).filter(([, value]) => (isList(value) ? value.length > 0 : value));
    const spec = {
      workloads,
      destinations,
      ...(pick && { pick }),
      ...(turns?.size && { turns: Object.fromEntries(turns) }),
      ...Object.fromEntries(raised),
    };
    return stateFile(BINDING, policy, { metadata: { name: policy }, spec });
  });
}
