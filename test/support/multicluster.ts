import { parse, parseAllDocuments } from 'yaml';
import { build } from '../../src/api/build.js';
import { cluster, configMap, placement, service, serviceExport, yaml } from './fleets.js';
import { makeFolder, readFiles, writeFiles } from './folders.js';

export const multiclusterCrd = (kind, versions = ['v1alpha1', 'v1beta1']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.multicluster.x-k8s.io` },
  spec: {
    group: 'multicluster.x-k8s.io',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: versions.map((name, index) => ({
      name,
      served: true,
      storage: index === 0,
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    })),
  },
});

/** Enough for an API server to hold exports and imports. They check no field. */
export const multiclusterCrds = [multiclusterCrd('ServiceExport'), multiclusterCrd('ServiceImport')];

/** The files by which one cluster exports shop/web: the Service's spec, with the export's options under `export`. */
export function exportFrom(name, { export: options, name: serviceName = 'web', ...spec } = {}) {
  const namespace = 'shop';
  return only(
    name,
    service(serviceName, { namespace, ...spec }),
    serviceExport(serviceName, { namespace, ...options }),
  );
}

/** A workload for one cluster alone. Without objects, the files that remove it. */
export function only(name, ...objects) {
  const policy = placement(`on-${name}`, { workloads: { names: [`on-${name}`] }, clusters: { names: [name] } });
  return {
    [`templates/on-${name}.yaml`]: objects.length > 0 ? yaml(...objects) : null,
    [`policies/on-${name}.yaml`]: objects.length > 0 ? yaml(policy) : null,
  };
}

/** The clusters a, b and c, each with something in the namespace shop. */
export class ServiceFleet {
  constructor(...files) {
    this.root = makeFolder({
      'clusters/all.yaml': yaml(cluster('a'), cluster('b'), cluster('c')),
      'templates/base.yaml': yaml(configMap('base', undefined, { namespace: 'shop' })),
      'policies/base.yaml': yaml(placement('base', { workloads: { names: ['base'] } })),
    });
    this.edit(...files);
  }

  edit(...files) {
    for (const each of files) writeFiles(this.root, each);
    return this;
  }

  /** Edits, then builds past the guard. */
  build(...files) {
    return build({ root: this.edit(...files).root, approve: ['all'] });
  }

  /** The errors of a build that must fail. */
  async errors(...files) {
    const failure = await this.build(...files).then(
      () => new Error('the build succeeded'),
      (error) => error,
    );
    if (!failure.diagnostics) throw failure;
    return failure.diagnostics.filter(({ severity }) => severity === 'error');
  }

  get output() {
    return readFiles(`${this.root}/rendered`);
  }

  objects(name, unit, kind) {
    const documents = parseAllDocuments(this.output[`${name}/${unit}/manifests.yaml`] ?? '');
    return documents.map((document) => document.toJS()).filter((object) => !kind || object.kind === kind);
  }

  imported(name, kind) {
    return this.objects(name, '_imports', kind);
  }

  /** The spec of a cluster's one import. */
  spec(name = 'c') {
    return this.imported(name, 'ServiceImport')[0]?.spec;
  }

  state(file = 'default_shop_web') {
    return parse(this.output[`.fanfold/services/${file}.yaml`] ?? '');
  }
}
