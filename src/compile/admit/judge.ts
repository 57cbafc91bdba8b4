import type { JsonObject, Path } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Origin } from '../../core/origin.js';
import type { Case } from './case.js';

/** One check, as some clusters have it. Clusters for which it gives the same answers share one Judge. */
export interface Judge {
  /** Its answer may depend on what a cluster has now. */
  readonly readsOld: boolean;
  /** Asked once for each apiVersion and kind. */
  concerns(sample: KubeObject, catalogue: Catalogue): boolean;
  judge(on: Case): readonly Finding[];
}

export type Finding = Violation | Unjudged;

/** What is wrong with an object. It is reported at the line that set one of `causes`. */
export interface Violation {
  /** `new` is an error where the build changes the object or one of `judges`, and otherwise a warning. */
  readonly weight: 'error' | 'new' | 'warning';
  readonly message: string;
  /** The same without the part that may differ between clusters. Default: the message. */
  readonly id?: string;
  readonly remedy: string;
  readonly causes: readonly Path[];
  /** The keys of the objects that make it a violation. */
  readonly judges?: readonly string[];
  /** The cluster lets it stay, so only a change to one of `judges` that brings this text makes it an error. */
  readonly toleratedRule?: string;
  /** A mutating webhook may put it right first, if it sees the object or, with this template, its pods. */
  readonly mutable?: true | JsonObject;
}

/** A check that gave no answer. It is reported once, at its own line. */
export interface Unjudged {
  readonly title: string;
  readonly why: string;
  readonly remedy: string;
  readonly isError?: boolean;
  /** It is not about this object in particular. */
  readonly isOfAll?: boolean;
  /** Its place in the source or in a rendered object, or the text of a CRD's rule. */
  readonly at: Origin | ({ readonly key: string } & ({ readonly path: Path } | { readonly source: string }));
}

export const NOTHING: readonly Finding[] = [];

export const CLUSTER_DECIDES = 'The cluster decides when it syncs. See docs/reference/admission.md.';

const IDENTITY = new Set(['apiVersion', 'kind', 'metadata,name', 'metadata,namespace']);

/** Of the fields that led to a verdict, those of one variable. What merely picks the object comes last of all. */
export function causesIn(variable: string, causes: readonly Path[]): Path[] {
  const own = causes.filter(([first]) => first === variable).map((path) => path.slice(1));
  const leaves = own.filter(
    (path) => !own.some((other) => other.length > path.length && path.every((step, depth) => step === other[depth])),
  );
  const telling = leaves.filter((path) => !IDENTITY.has(path.join()));
  return telling.length > 0 ? telling : leaves;
}
