import { compareText, getOrCreate, unique } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import type { StringMap } from '../../../core/json.js';
import { annotate, FLUX_SSA } from '../../../core/kube/marks.js';
import { describeObject, identityKey, identityOf, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import { applyRank } from '../../../core/kube/order.js';
import type { Workload } from '../../../core/model/fleet.js';
import { Moulds } from '../../../core/moulds.js';
import { fileAndLine } from '../../../core/origin.js';
import { toManifest } from '../../../output/manifest.js';
import { createdNamespace, isBuiltInNamespace, isNamespaced } from '../../namespaces.js';
import { adaptForSync, ignoreExtraneous, type SyncContext } from '../../sync/adapt.js';
import { checkFilling, checkSealed, checkSyncable } from '../../sync/check.js';
import { prunes } from '../../sync/settings.js';
import { markUnobserved } from '../../sync/unobserved.js';
import { passOfFlux, shieldFromFlux } from '../../sync/variables.js';
import { type Bundle, type NamespaceClaim, type RenderedObject, withRevision } from '../bundle.js';
import { type Inspection, inspect } from './inspect.js';
import type { ObjectState } from './object-state.js';
import { layOutSealed } from './sealed-layout.js';

interface Finished {
  readonly rendered: RenderedObject;
  readonly rank: number;
  readonly claim: NamespaceClaim | undefined;
  /** The Namespace to create because a trait moved the object into it. */
  readonly movedTo: NamespaceClaim | undefined;
}

/** Turns one workload's objects into Bundles. A shared object is validated, digested and written only once. */
export class Bundler {
  private readonly finished = new Map<ObjectState, Finished>();
  private readonly shielded = new WeakMap<RenderedObject, RenderedObject>();
  private readonly moulds = new Map<string, Moulds>();
  private readonly created = new Map<string, NamespaceClaim>();

  constructor(
    private readonly workload: Workload,
    private readonly inspection: Inspection,
    private readonly sync: SyncContext,
  ) {}

  bundle(states: readonly ObjectState[], variables: StringMap | undefined, problems: Diagnostics): Bundle | undefined {
    const sorted = states
      .filter(
        ({ lineage, object }) => !lineage.sealed && !(lineage.created && isBuiltInNamespace(object.metadata.name)),
      )
      .map((state) => this.finished.get(state) ?? this.finish(state, problems))
      .sort((a, b) => a.rank - b.rank || compareText(a.rendered.key, b.rendered.key));
    const all = withoutRepeats(sorted, problems);

    const declared = all.flatMap(({ claim }) => claim ?? []);
    const implied = unique(all.flatMap(({ movedTo }) => movedTo ?? [])).filter(
      ({ object }) => !declared.some((claim) => claim.object.metadata.name === object.metadata.name),
    );
    const files = unique(states.flatMap(({ lineage }) => lineage.sealed ?? []));
    for (const file of files) checkSealed(file, variables !== undefined, this.sync, problems);
    const plain = all.filter(({ claim }) => !claim).map(({ rendered }) => rendered);
    if (plain.length === 0 && files.length === 0 && declared.every(({ created }) => created)) return undefined;

    const pass = variables && passOfFlux(variables, plain, files.length > 0, this.sync);
    if (variables) checkFilling(this.workload, plain, this.sync, problems);
    const objects = pass?.isOnlyForSealed ? plain.map((each) => this.shield(each)) : plain;
    const sealed = layOutSealed(files, objects, pass?.postBuild);
    const bundle = withRevision({
      workload: this.workload.name,
      objects,
      namespaces: [...declared, ...implied],
      sealed,
    });
    return markUnobserved(bundle, this.workload.origin, this.inspection.serialiser);
  }

  private shield(rendered: RenderedObject): RenderedObject {
    return getOrCreate(this.shielded, rendered, () => {
      const object = shieldFromFlux(rendered.object, this.sync);
      return object === rendered.object
        ? rendered
        : { ...rendered, ...toManifest(object, this.workload.name, this.inspection.serialiser) };
    });
  }

  private finish(state: ObjectState, problems: Diagnostics): Finished {
    const reported = problems.reports;
    const name = `${state.object.kind}/${state.object.metadata.name}`;
    const like = getOrCreate(this.moulds, name, () => new Moulds()).castOf(state.object);
    const unreported = inspect(state, like, this.inspection, problems);
    const recent = unreported.length > 0 && { recent: unreported };
    const { origin, source, flags, created = false } = state.lineage;
    const workload = this.workload.name;
    const flagged = flags.createOnly ? annotate(state.object, FLUX_SSA, 'IfNotPresent') : state.object;
    const isUnpruned = isNamespace(flagged) && !prunes(this.sync.settings.sync) && prunes(this.sync.output.sync ?? {});
    const object = adaptForSync(created || isUnpruned ? this.asKept(flagged) : flagged, this.sync);
    checkSyncable(object, origin, this.sync, problems);
    const cast = object === state.object ? like : undefined;
    const { key, digest } = toManifest(object, workload, this.inspection.serialiser, cast);
    const hasNeedlessNamespace = object.metadata.namespace && !isNamespaced(object, this.inspection);
    const clusterKey = hasNeedlessNamespace ? identityKey({ ...identityOf(object), namespace: '' }) : undefined;
    const finished = {
      rendered: {
        object,
        key,
        digest,
        workload,
        cast,
        text: undefined,
        span: undefined,
        origin,
        source,
        flags,
        clusterKey,
        ...recent,
      },
      rank: applyRank(object),
      claim: isNamespace(object)
        ? { workload, object, origin, created, ...recent, ...(isUnpruned && { isUnpruned }) }
        : undefined,
      movedTo: this.newNamespaceOf(state),
    };
    if (state.isShared && problems.reports === reported) this.finished.set(state, finished);
    return finished;
  }

  /** For a Namespace that is protected when the workloads' copies are merged, as one that Fanfold creates always is. */
  private asKept(namespace: KubeObject): KubeObject {
    return this.sync.output.argocd ? ignoreExtraneous(namespace) : namespace;
  }

  private newNamespaceOf(state: ObjectState): NamespaceClaim | undefined {
    const { namespace } = state.object.metadata;
    let past = state;
    while (past.previous && past.previous.object.metadata.namespace === namespace) past = past.previous;
    if (!past.previous || !past.step || !namespace || isBuiltInNamespace(namespace)) return undefined;
    if (this.workload.spec.createNamespace === false) return undefined;
    const [workload, origin] = [this.workload.name, past.step.use.origin];
    return getOrCreate(this.created, namespace, () => ({
      workload,
      object: this.asKept(createdNamespace(namespace)),
      origin,
      created: true,
    }));
  }
}

/** Reports duplicates. An identical object that one trait emits for several owners is simply kept once. */
function withoutRepeats(sorted: readonly Finished[], problems: Diagnostics): Finished[] {
  return sorted.filter(({ rendered }, index) => {
    const twin = sorted[index - 1]?.rendered;
    if (twin?.key !== rendered.key) return true;
    if (!twin.source && twin.origin === rendered.origin && twin.digest === rendered.digest) return false;
    const message = `${describeObject(rendered.object)} is also defined at ${fileAndLine(twin.origin)}`;
    problems.error(rendered.origin, message, 'A cluster can hold it only once. Rename or remove one of them.');
    return false;
  });
}
