import { withFields } from '../../core/collections.js';
import { type Json, mapChildren, setIn, stringAt } from '../../core/json.js';
import { asStored, withChosenFields } from '../../core/kube/admission/stored.js';
import { DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { variablesIn } from '../../core/kube/substitute.js';
import { UNKNOWN } from '../../core/model/rules/reads.js';
import { isNamespaced, namespaceOf } from '../namespaces.js';

export interface Written {
  readonly object: KubeObject;
  readonly digest: string;
  readonly workload: string;
  readonly isSealed?: boolean;
  /** It may hold variables that Flux is still to fill. */
  readonly isFilledLater?: boolean;
}

/** The fields of a SOPS file that are usually not encrypted. */
const READABLE = new Set<unknown>(['apiVersion', 'kind', 'metadata', 'type', 'sops']);

/** One object in the forms in which it is judged, each worked out when it is first needed. */
export class Forms {
  private readonly made: { applied?: KubeObject; stored?: KubeObject; live?: KubeObject } = {};

  constructor(
    private readonly subject: Written,
    private readonly catalogue: Catalogue,
  ) {}

  /** As it reaches the cluster. What SOPS or Flux is still to fill in is unknown. */
  get applied(): KubeObject {
    if (this.made.applied) return this.made.applied;
    const { object, digest, workload, isSealed, isFilledLater } = this.subject;
    const { namespace: _namespace, ...named } = object.metadata;
    const marks = !isSealed && {
      labels: withFields(named.labels, { [WORKLOAD_LABEL]: workload }),
      annotations: withFields(named.annotations, { [DIGEST_ANNOTATION]: digest }),
    };
    const place = isNamespaced(object, { catalogue: this.catalogue }) && { namespace: namespaceOf(object) };
    const metadata = withFields(named, withFields(marks || {}, place || {}));
    const isPlain = (value: Json, key: unknown): boolean => READABLE.has(key) && !stringAt(value)?.startsWith('ENC[');
    const body = isSealed
      ? (mapChildren(object, (value, key) => (isPlain(value, key) ? value : UNKNOWN)) as KubeObject)
      : object;
    const unfilled = isFilledLater ? variablesIn(object).filter(({ isKey }) => !isKey) : [];
    this.made.applied = unfilled.reduce<KubeObject>((each, { path }) => setIn(each, path, UNKNOWN), {
      ...body,
      metadata,
    });
    return this.made.applied;
  }

  /** With its defaults. */
  get stored(): KubeObject {
    const { apiVersion, kind } = this.subject.object;
    return (this.made.stored ??= asStored(this.applied, this.catalogue.schemaOf(apiVersion, kind)));
  }

  /** With the fields that only a cluster can fill in, marked as unknown, and without what SOPS removes. */
  get live(): KubeObject {
    const { stored, subject } = this;
    return (this.made.live ??= withChosenFields(subject.isSealed ? setIn(stored, ['sops'], undefined) : stored));
  }
}
