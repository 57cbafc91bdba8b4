import { getOrCreate, sortBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { stringAt } from '../../core/json.js';
import { ADDRESSES_ANNOTATION, type Address, MOST_ADDRESSES, parseAddress } from '../../core/kube/addresses.js';
import { describeObject, identityKey, identityOf } from '../../core/kube/object.js';
import type { Cluster } from '../../core/model/fleet.js';
import { at, fileAndLine } from '../../core/origin.js';
import type { InvalidReason, ServiceId } from '../../output/state/services.js';
import { type BundleIndex, type BundleObject, findObject, validNamespaceOf } from './bundle-index.js';
import type { Export } from './decide.js';
import { type Offer, offerOf } from './offer.js';

export interface Exported {
  readonly id: ServiceId;
  /** By cluster. */
  readonly exports: Map<string, Export>;
}

type ExportValidity = { readonly offer: Offer } | { readonly reason: InvalidReason };

/** Finds every export, and validates it against the Service on its own cluster. */
export function findExports(
  clusters: readonly Cluster[],
  byCluster: ReadonlyMap<string, readonly BundleIndex[]>,
  diagnostics: Diagnostics,
): Exported[] {
  const services = new Map<string, Exported>();
  const validated = new Map<
    BundleObject,
    Map<string | undefined, { validity: ExportValidity; problems: Diagnostics }>
  >();
  for (const { name: cluster, clusterSet } of clusters) {
    const indexes = byCluster.get(cluster) ?? [];
    for (const { workload, exports } of indexes) {
      for (const serviceExport of exports) {
        const { object, key, origin } = serviceExport;
        if (serviceExport.digest === undefined) {
          const message = `${describeObject(object)} is in a SOPS file, so it is not merged with other exports`;
          diagnostics.warning(origin, message, 'Move it to a plain file.', { cluster });
          continue;
        }
        const service = findObject(indexes, identityKey({ ...identityOf(object), group: '', kind: 'Service' }));
        const byService = getOrCreate(validated, serviceExport, () => new Map());
        const { validity, problems } = getOrCreate(byService, service && (service.digest ?? 'sealed'), () => {
          const problems = new Diagnostics();
          return { validity: validate(serviceExport, service, problems), problems };
        });
        diagnostics.include(problems, cluster, workload);
        const exported = getOrCreate(services, `${key} ${clusterSet}`, () => ({
          id: { clusterSet, namespace: validNamespaceOf(object), name: object.metadata.name },
          exports: new Map(),
        }));
        exported.exports.set(cluster, { cluster, workload, origin, ...validity });
      }
    }
  }
  return sortBy(services.values(), ({ id }) => `${id.namespace} ${id.name} ${id.clusterSet}`);
}

function validate(source: BundleObject, service: BundleObject | undefined, problems: Diagnostics): ExportValidity {
  const addresses = addressesOf(source, problems);
  const invalid = (reason: InvalidReason, cause: string, remedy: string): ExportValidity => {
    const message = `${describeObject(source.object)} is not valid (${reason}): ${cause}`;
    problems.warning(source.origin, message, remedy, { absentFrom: 'workloads' });
    return { reason };
  };
  if (service === undefined) {
    const remedy = 'Place a Service of the same name and namespace wherever the export goes, or remove the export.';
    return invalid('NoService', 'its cluster gets no Service of that name', remedy);
  }
  if (service.digest === undefined) {
    return invalid('NoService', 'its Service is in a SOPS file, where it cannot be read', 'Move that to a plain file.');
  }
  if (stringAt(service.object, 'spec', 'type') === 'ExternalName') {
    const cause = `its Service (${fileAndLine(service.origin)}) is of type ExternalName`;
    return invalid('InvalidServiceType', cause, 'Such a Service has no endpoints to share. Remove the export.');
  }
  return { offer: offerOf(service.object, source.object, addresses) };
}

function addressesOf({ object, origin }: BundleObject, problems: Diagnostics): Address[] | undefined {
  const path = ['metadata', 'annotations', ADDRESSES_ANNOTATION];
  const text = stringAt(object, ...path)?.trim();
  if (text === undefined) return undefined;
  const report = (problem: string, remedy: string): void =>
    problems.error(at(origin, ...path), `${describeObject(object)}: in ${ADDRESSES_ANNOTATION}, ${problem}`, remedy);
  const addresses = new Map<string, Address>();
  for (const each of text === '' ? [] : text.split(',')) {
    const address = parseAddress(each.trim());
    if ('problem' in address) report(address.problem, address.remedy);
    else addresses.set(address.ip, address);
  }
  if (addresses.size > MOST_ADDRESSES) report('there are too many addresses', `Give at most ${MOST_ADDRESSES}.`);
  return sortBy(addresses.values(), ({ family, ip }) => family + ip);
}
