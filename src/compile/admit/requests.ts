// An object as a request to the API server, and the mutating admission that the request may meet.
import { type JsonObject, listAt, objectAt, type Path, type StringMap } from '../../core/json.js';
import { Match, type Request, type Resource } from '../../core/kube/admission/matching.js';
import { describeObject, groupOf, isNamespace, type KubeObject } from '../../core/kube/object.js';
import { type Catalogue, resourceOf } from '../../core/kube/schemas/catalogue.js';
import { isNamespaced, namespaceOf } from '../namespaces.js';
import type { Site } from './sites.js';

export const ADMISSION = 'admissionregistration.k8s.io';

export function resourceFor(object: KubeObject, catalogue: Catalogue): Resource {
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
  const sees = (spec: JsonObject | undefined, object: KubeObject): boolean => {
    const match = new Match(spec);
    const request = (operation: Request['operation']): Request => ({
      ...resourceFor(object, site.catalogue),
      name: object.metadata.name,
      operation,
    });
    return (
      [request('CREATE'), request('UPDATE')].some((each) => match.versionFor(each, () => true)) &&
      match.selectsObjects?.(object.metadata.labels) !== false &&
      isInSelectedNamespace(match, object, site) !== false
    );
  };
  const mutators = [
    ...site.all(ADMISSION, 'MutatingWebhookConfiguration'),
    ...site.all(ADMISSION, 'MutatingAdmissionPolicy'),
  ];
  const found = mutators.find(({ object }) =>
    [...listAt(object, 'webhooks'), objectAt(object, 'spec', 'matchConstraints')].some(
      (spec) => sees(objectAt(spec), applied) || (pod !== undefined && sees(objectAt(spec), pod as KubeObject)),
    ),
  );
  const isBarePod = applied.kind === 'Pod' && !template;
  const limits = isBarePod
    ? site.all('', 'LimitRange').find(({ object }) => namespaceOf(object) === namespaceOf(applied))
    : undefined;
  const mutator = found ?? limits;
  return mutator && describeObject(mutator.object);
}
