// An object as a request to the API server, and the mutating admission that the request may meet.
import { type Json, type JsonObject, listAt, objectAt, type Path, type StringMap, stringAt } from '../../core/json.js';
import { Match, type Request, type Resource } from '../../core/kube/admission/matching.js';
import { describeObject, groupOf, isNamespace, type KubeObject, type KubeType } from '../../core/kube/object.js';
import { type Catalogue, resourceOf } from '../../core/kube/schemas/catalogue.js';
import { builtInKinds } from '../../core/kube/workload-kinds.js';
import { isNamespaced, namespaceOf } from '../namespaces.js';
import type { Site, Subject } from './sites.js';

export const ADMISSION = 'admissionregistration.k8s.io';

export function resourceFor(object: KubeType, catalogue: Catalogue): Resource {
  const { apiVersion } = object;
  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  return {
    group: groupOf(apiVersion),
    version,
    resource: resourceOf(object, catalogue),
    isNamespaced: isNamespaced(object, { catalogue }),
  };
}

/** Undefined if the object's Namespace is not rendered, and the answer depends on its labels. */
export function isInSelectedNamespace(match: Match, object: KubeObject, site: Site): boolean | undefined {
  if (!match.selectsNamespaces) return true;
  if (isNamespace(object)) return match.selectsNamespace(object.metadata.name, object.metadata.labels ?? {});
  if (!isNamespaced(object, site)) return true;
  const namespace = site.namespace(namespaceOf(object));
  return match.selectsNamespace(namespaceOf(object), namespace && site.formsOf(namespace).applied.metadata.labels);
}

/** Names something on the cluster that may change the object before it is judged, or else the pods of its `template`. */
export function mutatorOf(applied: KubeObject, template: Path | undefined, site: Site): string | undefined {
  const labels = objectAt(applied, ...(template ?? []), 'metadata', 'labels') as StringMap | undefined;
  const pod = template && { apiVersion: 'v1', kind: 'Pod', metadata: { ...applied.metadata, labels } };
  const objects = pod ? [applied, pod] : [applied];
  const sees = (spec: JsonObject | undefined, object: KubeObject): boolean => {
    const match = new Match(spec);
    const request = (operation: Request['operation']): Request => ({
      ...resourceFor(object, site.catalogue),
      name: object.metadata.name,
      operation,
    });
    return (
      [request('CREATE'), request('UPDATE')].some((each) => match.versionFor(each, () => true)) &&
      match.selectsObject(object.metadata.labels) !== false &&
      isInSelectedNamespace(match, object, site) !== false
    );
  };
  const mutators = [
    ...site.all(ADMISSION, 'MutatingWebhookConfiguration'),
    ...site.all(ADMISSION, 'MutatingAdmissionPolicy'),
    ...site.all('policies.kyverno.io', 'MutatingPolicy'),
  ];
  const found = mutators.find(({ object }) =>
    [...listAt(object, 'webhooks'), objectAt(object, 'spec', 'matchConstraints')].some((spec) =>
      objects.some((each) => sees(objectAt(spec), each)),
    ),
  );
  const isBarePod = applied.kind === 'Pod' && !template;
  const limits = isBarePod
    ? site.all('', 'LimitRange').find(({ object }) => namespaceOf(object) === namespaceOf(applied))
    : undefined;
  const mutator = found ?? kyvernoMutator(objects, site) ?? limits;
  if (mutator) return describeObject(mutator.object);
  // Its security context constraints fill in a pod's securityContext.
  return (pod || isBarePod) && site.catalogue.apis.has('security.openshift.io/v1') ? 'OpenShift' : undefined;
}

/** Kyverno registers its webhooks only once it runs, so its policies stand for them. */
function kyvernoMutator(objects: readonly KubeObject[], site: Site): Subject | undefined {
  const kinds = objects.map(({ kind }) => kind);
  // As in Pod, apps/v1/Deployment or *. Kyverno also applies a rule for pods to their controllers.
  const isMeant = (written: Json): boolean => {
    const kind = stringAt(written)?.split('/').at(-1) ?? '';
    return (
      kinds.includes(kind) || kind.includes('*') || (kind === 'Pod' && objects.some((each) => builtInKinds.of(each)))
    );
  };
  const mutates = (rule: Json): boolean =>
    objectAt(rule, 'mutate') !== undefined &&
    [objectAt(rule, 'match'), ...listAt(rule, 'match', 'any'), ...listAt(rule, 'match', 'all')].some((filter) =>
      listAt(filter, 'resources', 'kinds').some(isMeant),
    );
  const namespace = objects[0]?.metadata.namespace;
  return [
    ...site.all('kyverno.io', 'ClusterPolicy'),
    ...site.all('kyverno.io', 'Policy').filter(({ object }) => namespaceOf(object) === namespace),
  ].find(({ object }) => listAt(object, 'spec', 'rules').some(mutates));
}
