import { shortHash } from '../../hash.js';
import { canonicalJson } from '../../json.js';
import { shape, type TypeOf } from '../../shape.js';
import type { Kind } from './kind.js';

const removal = shape.object(
  'One thing that may be removed, once from each of these clusters.',
  {
    remove: shape.enum("A cluster's whole folder, a workload, or one object.", ['cluster', 'workload', 'object']),
    object: shape.string('Such as StatefulSet shop/db.'),
    workload: shape.string('The workload that goes, or that the object is part of.'),
    warning: shape.string('Why the guard stops it.'),
    clusters: shape.strings('Where.', { minItems: 1 }),
  },
  ['remove', 'warning', 'clusters'],
);

const spec = shape.object(
  'What may be removed.',
  {
    removals: shape.list('Each is spent, cluster by cluster, by the build that makes it.', removal, { minItems: 1 }),
    checksum: shape.string('Shows that the name and the removals are as `fanfold approve` wrote them.'),
  },
  ['removals', 'checksum'],
);

export type ApprovedRemoval = TypeOf<typeof removal>;
export type ApprovalSpec = TypeOf<typeof spec>;

/** It is taken from the values, so the file's layout and comments do not matter. The prefix keeps it a string in YAML. */
export function approvalChecksum(name: string, removals: readonly ApprovedRemoval[]): string {
  return `sum-${shortHash(canonicalJson([name, removals]))}`;
}

export const approvalKind: Kind = {
  kind: 'Approval',
  description: 'Lets removals through the guard, once. `fanfold approve` writes it.',
  folder: 'policies',
  spec,
  example: `apiVersion: fanfold.dev/v1
kind: Approval
metadata: {name: remove-shop-5d0c1e6f27ab}
spec:
  removals:
    - remove: object
      object: PersistentVolumeClaim shop/data
      workload: shop
      warning: deleting it deletes data
      clusters: [eu-1, us-1]
  checksum: sum-8070ce80ce15
`,
};
