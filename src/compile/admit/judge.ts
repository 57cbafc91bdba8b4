import type { Path } from '../../core/json.js';
import type { KubeType } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Reads } from '../../core/model/rules/reads.js';
import type { Origin } from '../../core/origin.js';
import type { Case } from './case.js';

/** One check, as some clusters have it. Clusters for which it gives the same answers share one Judge. */
export interface Judge {
  /** Its answer may depend on what a cluster has now. */
  readonly readsOld: boolean;
  /** Whether it judges objects of this apiVersion and kind at all. */
  concerns(type: KubeType, catalogue: Catalogue): boolean;
  judge(on: Case): Answer;
}

export interface Answer {
  readonly findings: readonly Finding[];
  /** Whether another value in this field of the object could change it. Default: in any field. */
  readonly dependsOn?: (path: Path) => boolean;
}

/** Whether an evaluation looked at the value of this field, in the object or in its old copy. */
export function hasRead(reads: Reads, path: Path): boolean {
  return reads.includes('object', path) || reads.includes('oldObject', path);
}

export const isLabel = ([top, map]: Path): boolean => top === 'metadata' && map === 'labels';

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
  /** The rule of a CRD that it breaks. `isKept` says that the cluster already has the value, and so lets it stay. */
  readonly rule?: { readonly crd: string; readonly source: string; readonly isKept: boolean };
  /** The cluster lets an object keep the value of `causes`, if it already has it. */
  readonly mayStay?: boolean;
  /** A mutating webhook may put it right first, if it sees the object, or the pods of the template at this path. */
  readonly mutable?: true | Path;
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

export const CLUSTER_DECIDES = 'The cluster decides when it syncs. See docs/reference/admission.md.';

/** A rule's message, or its expression without the comments, as part of one line. */
export const oneLine = (text: string): string =>
  text
    .replace(/^\s*\/\/.*/gm, '')
    .trim()
    .replace(/\s+/g, ' ');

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
