import type { Diagnostics } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import { approvalChecksum } from '../core/model/kinds/approval.js';
import { at } from '../core/origin.js';

/** Leaves out, with an error, each Approval that is not as `approve` wrote it. */
export function intactApprovals(approvals: Fleet['approvals'], diagnostics: Diagnostics): Fleet['approvals'] {
  return approvals.filter(({ name, spec, origin }) => {
    if (spec.checksum === approvalChecksum(name, spec.removals)) return true;
    diagnostics.error(
      at(origin, 'spec', 'checksum'),
      `Approval ${name} was edited: its name or its removals are not those that \`fanfold approve\` wrote`,
      'Restore the file from git. To approve other removals, delete it and run `fanfold approve` again.',
    );
    return false;
  });
}
