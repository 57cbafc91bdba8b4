import type { Diagnostics } from '../../core/diagnostics.js';
import type { Path } from '../../core/json.js';
import { combineFlags, type Flags } from '../../core/model/flags.js';
import type { Declared, Fleet, Workload } from '../../core/model/fleet.js';
import type { DivisionSpec, PickSpec, PlacementPolicySpec } from '../../core/model/kinds/placement-policy.js';
import {
  type Candidate,
  compileSelector,
  type Selector,
  type SelectorSpec,
  select,
} from '../../core/model/selectors.js';
import { compileTarget } from '../../core/model/targets.js';
import { at, type Origin } from '../../core/origin.js';
import { suggest } from '../../core/words.js';
import type { PickTerms } from '../../output/state/bindings.js';
import { type ClusterView, type Inventory, nameLocations, type VisibleClusters } from './cluster-views.js';
import { flagsOf, type ObjectSelections } from './object-selection.js';
import type { Division, ObjectSelection } from './placement.js';

/** A PlacementPolicy, checked and compiled. */
export interface PlacementPolicy extends Declared<PlacementPolicySpec> {
  /** The workloads that it selects, except those in which it selects no object. */
  readonly workloads: readonly Workload[];
  /** Its workloads have several owners. A team's then has no say in its pick, or it could move the others'. */
  readonly isShared: boolean;
  readonly visible: VisibleClusters;
  readonly selector: Selector;
  readonly selection: ObjectSelection;
  readonly flags: Flags;
  readonly pick?: PickRule;
  readonly divisions: readonly { readonly division: Division; readonly weightOf: (view: ClusterView) => number }[];
  /** It has an error already, so its result is not checked for more. */
  readonly faulty: boolean;
}

export interface PickRule {
  readonly terms: PickTerms;
  /** The labels that a cluster needs: `onePer`, then those of `spread`. */
  readonly labels: readonly string[];
  readonly initial?: Selector;
  preferenceOf(view: ClusterView): number;
}

interface Lookups {
  readonly fleet: Fleet;
  readonly inventory: Inventory;
  readonly selections: ObjectSelections;
}

/** What a `where` may read of a cluster behind a location. */
const VISIBLE_FACTS: readonly unknown[] = [undefined, 'name', 'labels', 'capabilities'];

export function compilePlacementPolicy(
  declared: Declared<PlacementPolicySpec>,
  { fleet, inventory, selections }: Lookups,
  diagnostics: Diagnostics,
): PlacementPolicy {
  const { spec } = declared;
  const origin = at(declared.origin, 'spec');
  const visible = spec.locations
    ? inventory.through(select(spec.locations, 'location', inventory.locations, at(origin, 'locations'), diagnostics))
    : inventory.direct;
  const reader = new PolicyReader(declared, visible, fleet, diagnostics);
  reader.checkFields();
  const selection = selections.compile(declared, diagnostics);
  const selected = select(spec.workloads, 'workload', fleet.workloads, at(origin, 'workloads'), diagnostics);
  const workloads =
    (spec.objects ?? spec.rules) ? selected.filter((each) => selections.maySelectFrom(selection, each)) : selected;
  return {
    ...declared,
    workloads,
    isShared: workloads.some(({ team }) => team !== workloads[0]?.team),
    visible,
    selector: reader.clusters(spec.clusters, 'clusters'),
    selection,
    flags: [spec, ...(spec.rules ?? [])].map(flagsOf).reduce(combineFlags),
    pick: spec.pick && reader.pick(spec.pick),
    divisions: (spec.replicas ?? []).map((each, index) => reader.division(each, index)),
    faulty: reader.faulty,
  };
}

/** Gives a cluster's weight in a division: that of the first entry that selects it, or else 1. */
export function weigher(
  weights: DivisionSpec['weights'] = [],
  compile: (spec: SelectorSpec | undefined, index: number) => Selector,
): (cluster: Candidate) => number {
  const entries = weights.map(({ clusters, weight }, index) => ({ weight, selector: compile(clusters, index) }));
  return (cluster) => entries.find(({ selector }) => selector.matches(cluster))?.weight ?? 1;
}

/** Compiles the parts of one policy, and checks that none reads what the policy's Locations hide. */
class PolicyReader {
  faulty = false;

  constructor(
    private readonly policy: Declared<PlacementPolicySpec>,
    private readonly visible: VisibleClusters,
    private readonly fleet: Fleet,
    private readonly diagnostics: Diagnostics,
  ) {}

  checkFields(): void {
    const { name, spec } = this.policy;
    if (spec.clusters === undefined && spec.locations === undefined) {
      const remedy = 'Add "clusters", "locations" or both. "clusters: {}" selects every cluster.';
      this.refuse([], `policy ${name} does not say where its workloads go`, remedy);
    }
    for (const [index, { key, operator, value }] of (spec.tolerations ?? []).entries()) {
      if (operator === 'Exists' && value) {
        const remedy = 'Remove the value, or write operator: Equal.';
        this.refuse(['tolerations', index, 'value'], 'a toleration with operator Exists takes no value', remedy);
      } else if (operator !== 'Exists' && !key) {
        const remedy = "Name the taint's key, or write operator: Exists to tolerate every taint.";
        this.refuse(['tolerations', index], 'this toleration has no key', remedy);
      }
    }
    this.checkCollectors(spec.statusCollectors);
    for (const [index, rule] of (spec.rules ?? []).entries())
      this.checkCollectors(rule.statusCollectors, 'rules', index);
  }

  clusters(spec: SelectorSpec | undefined, ...path: Path): Selector {
    const selector = compileSelector(spec, 'cluster', this.fleet.clusters, this.at(path), this.diagnostics);
    const labelsVisible = selector.labelKeys.map((key) => this.checkVisible(key, path));
    const hidden = this.visible.locations && selector.reads.find(([, fact]) => !VISIBLE_FACTS.includes(fact));
    if (hidden) {
      const remedy = 'Through a location, "where" sees a cluster\'s name, labels and capabilities. Select on those.';
      this.refuse(path, `cluster.${hidden[1]} is hidden by ${nameLocations(this.visible.locations ?? [])}`, remedy);
    }
    return hidden || labelsVisible.includes(false) ? { ...selector, matches: () => false } : selector;
  }

  pick({ count, onePer, spread = [], prefer = [], initial, handover }: PickSpec): PickRule {
    if ((count === undefined) === (onePer === undefined)) {
      const message = count === undefined ? 'pick does not say how many to choose' : 'pick has both count and onePer';
      this.refuse(['pick'], message, 'Give either "count: <number>" or "onePer: <label>".');
    }
    if (onePer !== undefined) this.checkVisible(onePer, ['pick', 'onePer']);
    for (const [index, { label }] of spread.entries()) this.checkVisible(label, ['pick', 'spread', index, 'label']);
    const weights = prefer.map(({ clusters, weight = 1 }, index) => ({
      weight,
      selector: this.clusters(clusters, 'pick', 'prefer', index, 'clusters'),
    }));
    return {
      terms: {
        ...(onePer === undefined ? { count: count ?? 1 } : { onePer }),
        ...(spread.length > 0 && { spread: spread.map(({ label, maxSkew = 1 }) => ({ label, maxSkew })) }),
        ...(handover && { handover }),
      },
      labels: [...(onePer === undefined ? [] : [onePer]), ...spread.map(({ label }) => label)],
      initial: initial && this.clusters(initial, 'pick', 'initial'),
      preferenceOf: (view) => weights.reduce((sum, each) => sum + (each.selector.matches(view) ? each.weight : 0), 0),
    };
  }

  division({ total, min = 1, target, weights }: DivisionSpec, index: number): PlacementPolicy['divisions'][number] {
    const origin = this.at(['replicas', index]);
    const weightOf = weigher(weights, (spec, each) =>
      this.clusters(spec, 'replicas', index, 'weights', each, 'clusters'),
    );
    if (target) compileTarget(target, at(origin, 'target'), this.diagnostics);
    return { division: { policy: this.policy.name, total, min, target, origin }, weightOf };
  }

  private checkVisible(label: string, path: Path): boolean {
    const hiding = (this.visible.locations ?? []).filter(({ spec }) => !spec.expose?.includes(label));
    if (hiding.length === 0) return true;
    const exposed = hiding.flatMap(({ spec }) => spec.expose ?? []);
    this.refuse(
      path,
      `the label "${label}" is hidden by ${nameLocations(hiding)}`,
      suggest(label, exposed, 'Use a label that the Location exposes, or add this one to its "expose".'),
    );
    return false;
  }

  private checkCollectors(names: readonly string[] = [], ...path: Path): void {
    for (const [index, name] of names.entries()) {
      const known = this.fleet.statusCollectors
        .filter(({ team }) => team === undefined || team === this.policy.team)
        .map((each) => each.name);
      if (known.includes(name)) continue;
      this.diagnostics.error(
        this.at([...path, 'statusCollectors', index]),
        `there is no StatusCollector named "${name}"`,
        suggest(name, known, 'Define it beside the policies, or remove it here.'),
        { absentFrom: 'policies' },
      );
    }
  }

  private refuse(path: Path, message: string, remedy: string): void {
    this.faulty = true;
    this.diagnostics.error(this.at(path), message, remedy);
  }

  private at(path: Path): Origin {
    return at(this.policy.origin, 'spec', ...path);
  }
}
