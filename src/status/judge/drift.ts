import { getIn, isList, type Json, listAt, type Path, setIn, updateIn } from '../../core/json.js';
import { scaledBy, scaleKeyOf } from '../../core/kube/autoscalers.js';
import { ignoredFields, isCreateOnly } from '../../core/kube/marks.js';
import { groupKindOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { compare, type DriftedField } from './drift/compare.js';

export interface DriftRules {
  readonly catalogue: Catalogue;
  /** The keys of the objects whose replicas an autoscaler owns. */
  readonly autoscaled: ReadonlySet<string>;
  /** Where a custom kind keeps its replicas. Default: `spec.replicas`. */
  readonly replicasPathOf?: (object: KubeObject) => Path | undefined;
}

/** The rules for one cluster, from all that is rendered for it and all that was read from it. */
export function driftRulesFor(
  rendered: readonly KubeObject[],
  live: Iterable<KubeObject>,
  replicasPathOf: DriftRules['replicasPathOf'],
): DriftRules {
  const catalogue = Catalogue.builtIn().withDefinitions(rendered.filter(isCrd));
  const autoscaled = new Set([...rendered, ...live].flatMap((object) => scaledBy(object) ?? []));
  return { catalogue, autoscaled, replicasPathOf };
}

/** The fields in which the live object differs from the rendered one, by more than a server or a platform explains. */
export function driftOf(rendered: KubeObject, live: KubeObject, rules: DriftRules): DriftedField[] {
  if (isCreateOnly(rendered)) return [];
  const schema = rules.catalogue.schemaOf(rendered.apiVersion, rendered.kind);
  let unowned: Path[] | undefined;
  return compare(withImpliedRules(rendered), live, schema, (path) => {
    unowned ??= [
      ...ignoredFields(rendered),
      ...(rules.autoscaled.has(scaleKeyOf(rendered)) ? [rules.replicasPathOf?.(rendered) ?? ['spec', 'replicas']] : []),
    ];
    return unowned.some((field) => field.every((step, depth) => step === path[depth]));
  });
}

/** A NetworkPolicy denies all by leaving its rules out, so that is the same as an empty list. */
function withImpliedRules(object: KubeObject): KubeObject {
  if (groupKindOf(object) !== 'NetworkPolicy.networking.k8s.io') return object;
  return ['ingress', 'egress'].reduce((each, field) => updateIn(each, ['spec', field], (rules) => rules ?? []), object);
}

/** The rendered object with its drift: what the cluster runs, without all that a server or a platform has added. */
export function withDrift(rendered: KubeObject, drift: readonly DriftedField[]): KubeObject {
  // In reverse, so that removing or moving a list's items does not shift the remaining paths.
  return drift.reduceRight(
    (object, { path, live, isOrder }) =>
      isOrder && isList(live)
        ? updateIn(object, path, (list) => listAt(list).toSorted((a, b) => placeIn(live, a) - placeIn(live, b)))
        : setIn(object, path, live),
    rendered,
  );
}

function placeIn(list: readonly Json[], item: Json): number {
  return list.findIndex((other) => getIn(other, ['name']) === getIn(item, ['name']));
}
