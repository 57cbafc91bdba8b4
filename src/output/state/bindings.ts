import type {
  Binding,
  Destination,
  KeptBinding,
  KeptBindings,
  PickTerms,
  Placement,
} from '../../compile/place/placement.js';
import { unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { getIn, isList, isObject, type Json, type JsonObject, stringAt } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import { STATE_FOLDER } from '../layout.js';
import { type Output, stateText } from '../output.js';

const TOPIC = 'bindings';

type StoredBinding = {
  readonly spec: {
    readonly workloads: readonly string[];
    readonly destinations: readonly Destination[];
    readonly pick?: PickTerms;
  };
};

/** The previous build's decisions. One that is lost or damaged is an error, because a fresh pick would move work. */
export function readBindings(previous: Output, diagnostics: Diagnostics): KeptBindings {
  const kept = new Map<string, KeptBinding>();
  for (const policy of unique([...previous.policies, ...previous.stateNames(TOPIC)]).sort()) {
    const path = pathOf(policy);
    if (previous.tree.read(path) === undefined) previous.reportDamage(path, 'is missing', diagnostics);
    const stored = previous.state(path, (value) => isBinding(value, policy), diagnostics);
    if (stored === undefined) continue;
    const { workloads, destinations, pick } = stored.spec;
    const brought = ({ without }: Destination): readonly string[] =>
      without ? workloads.filter((name) => !without.includes(name)) : workloads;
    kept.set(policy, { clusters: new Map(destinations.map((each) => [each.name, brought(each)])), pick });
  }
  return kept;
}

/** The text of each Binding, by its path from the rendered folder. */
export function bindingFiles({ bindings }: Placement): Map<string, string> {
  return new Map(bindings.map((binding) => [pathOf(binding.policy), stateText(documentOf(binding))]));
}

function pathOf(policy: string): string {
  return `${STATE_FOLDER}/${TOPIC}/${policy}.yaml`;
}

function documentOf({ policy, workloads, destinations, pick, flags }: Binding): JsonObject {
  const raised = Object.entries(flags).filter(([, value]) => (isList(value) ? value.length > 0 : value));
  return {
    apiVersion: API_VERSION,
    kind: 'Binding',
    metadata: { name: policy },
    spec: { workloads, destinations, ...(pick && { pick }), ...Object.fromEntries(raised) },
  };
}

function isBinding(value: JsonObject, policy: string): value is StoredBinding {
  const field = (name: string): Json | undefined => getIn(value, ['spec', name]);
  const pick = field('pick');
  return (
    value.kind === 'Binding' &&
    stringAt(value, 'metadata', 'name') === policy &&
    isListOf(field('workloads'), isText) &&
    isListOf(field('destinations'), isDestination) &&
    (pick === undefined || (isObject(pick) && isListOf(pick.spread ?? [], isObject)))
  );
}

function isDestination(value: Json): boolean {
  return isObject(value) && isText(value.name) && isListOf(value.without ?? [], isText);
}

function isText(value: Json | undefined): boolean {
  return typeof value === 'string';
}

function isListOf(value: Json | undefined, isItem: (item: Json) => boolean): boolean {
  return isList(value) && value.every(isItem);
}
