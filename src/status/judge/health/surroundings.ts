import { getOrCreate } from '../../../core/collections.js';
import { getIn, listAt, objectAt, stringAt } from '../../../core/json.js';
import { groupKindOf, groupOf, isCrd, type KubeObject } from '../../../core/kube/object.js';
import type { Snapshot } from '../../../core/model/observation.js';
import type { Surroundings } from './result.js';

/** What one cluster's live and rendered objects, and the fleet's pulled CRDs, tell the rules. Nothing is searched until a rule asks. */
export function surroundingsOf(
  snapshot: Snapshot,
  rendered: readonly KubeObject[],
  pulledSchemas: () => readonly KubeObject[],
): Surroundings {
  const declared = new Map<string, readonly [boolean | undefined]>();
  const known = (isWanted: (object: KubeObject) => boolean): KubeObject[] =>
    [...snapshot.objects.values(), ...rendered].filter(isWanted);
  return {
    storageClasses: () => known((object) => groupKindOf(object) === 'StorageClass.storage.k8s.io'),
    declaresStatus: (object) =>
      getOrCreate(declared, `${object.apiVersion}/${object.kind}`, () => {
        const served = snapshot.statusServed?.get(groupKindOf(object));
        return [served || (declaredIn(known(isCrd), object) ?? declaredIn(pulledSchemas(), object) ?? served)] as const;
      })[0],
  };
}

function declaredIn(crds: readonly KubeObject[], { apiVersion, kind }: KubeObject): boolean | undefined {
  const group = groupOf(apiVersion);
  const version = crds
    .filter((crd) => stringAt(crd, 'spec', 'group') === group && stringAt(crd, 'spec', 'names', 'kind') === kind)
    .flatMap((crd) => listAt(crd, 'spec', 'versions'))
    .find((each) => `${group}/${stringAt(each, 'name')}` === apiVersion);
  if (version === undefined) return undefined;
  const schema = objectAt(version, 'schema', 'openAPIV3Schema', 'properties', 'status');
  // The API server drops all that is written to a map whose schema allows no field.
  const holdsAnything = ['properties', 'additionalProperties', 'x-kubernetes-preserve-unknown-fields'].some((keyword) =>
    getIn(schema, [keyword]),
  );
  return holdsAnything || objectAt(version, 'subresources', 'status') !== undefined;
}
