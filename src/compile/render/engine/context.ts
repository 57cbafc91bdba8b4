import type { JsonObject } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { KnownKinds, WorkloadKinds } from '../../../core/kube/workload-kinds.js';
import type { CompiledStep } from '../step.js';
import type { TraitContext } from '../trait.js';
import { type ObjectState, statesOf } from './object-state.js';

/** What a trait sees. If the trait reads other objects, that is recorded, because its result cannot then be reused. */
export class StepContext implements TraitContext {
  readonly catalogue: Catalogue;
  readonly kinds: WorkloadKinds;
  readonly scope: JsonObject;
  state: ObjectState | undefined;
  readOtherObjects = false;
  private all?: readonly KubeObject[];

  constructor(
    { catalogue, kinds }: KnownKinds,
    private readonly step: CompiledStep,
    readonly states: readonly ObjectState[],
    /** The objects that the step's target picks from. */
    private readonly candidates = states,
  ) {
    this.catalogue = catalogue;
    this.kinds = kinds;
    this.scope = step.scopes?.[step.use.trait.seesAsWorkload ? 'own' : 'full'] ?? {};
  }

  get objects(): readonly KubeObject[] {
    this.readOtherObjects = true;
    return (this.all ??= this.states.map(({ object }) => object));
  }

  get targets(): readonly KubeObject[] {
    const { target } = this.step.use;
    this.readOtherObjects = true;
    const objects = this.candidates === this.states ? this.objects : this.candidates.map(({ object }) => object);
    return target ? objects.filter(target) : objects;
  }

  get applied(): readonly string[] {
    return this.history.map(({ use }) => use.trait.type);
  }

  get earlier(): readonly JsonObject[] {
    return this.history.filter(({ use }) => use.trait === this.step.use.trait).map(({ properties }) => properties);
  }

  get isIncidental(): boolean {
    return this.state?.lineage.created === true && this.step.use.target === undefined;
  }

  private get history(): CompiledStep[] {
    return this.state ? statesOf(this.state).flatMap(({ step, previous }) => (previous && step ? step : [])) : [];
  }
}
