import { randomBytes } from 'node:crypto';
import { sortBy, splitBy, unique } from '../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics, failure } from '../core/diagnostics.js';
import { inline } from '../core/kube/yaml/quoting.js';
import type { Fleet } from '../core/model/fleet.js';
import { type ApprovedRemoval, approvalChecksum } from '../core/model/kinds/approval.js';
import { API_VERSION } from '../core/model/kinds/kind.js';
import { teamOfFile } from '../core/model/teams.js';
import type { Tree } from '../core/model/tree.js';
import { at } from '../core/origin.js';
import { listSome } from '../core/words.js';
import { openPermits, spentApprovals } from '../deliver/plan/approvals.js';
import { eventualRemovals } from '../deliver/plan/eventual.js';
import { isPresent } from '../deliver/plan/guard.js';
import type { BuildOptions, Planner, Removal } from '../deliver/plan/plan.js';
import { readSourceDocuments } from '../fleet/files.js';
import { loadFleet } from '../fleet/load.js';
import { baseTree } from '../output/find/in-git.js';
import { previousTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { writeFiles } from '../system/store/files.js';
import { withLock } from '../system/store/lock.js';
import { resolveRoot } from '../system/store/paths.js';

export interface ApproveOptions extends Pick<BuildOptions, 'root' | 'dryRun' | 'keepGoing' | 'traits' | 'onProgress'> {
  /** Deletes the files of the spent Approvals, and approves nothing. */
  readonly clear?: boolean;
}

export interface ApproveResult {
  /** The new Approval, from the fleet's root. Missing when nothing needs one. */
  readonly file?: string;
  /** What it lets through. */
  readonly removals: readonly Removal[];
  /** The files of the Approvals that are spent. With `clear`, those that were deleted. */
  readonly spent: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Writes an Approval of every removal that the guard stops or will stop, and that no other Approval covers. */
export function approveRemovals(options: ApproveOptions, planner: Planner): Promise<ApproveResult> {
  const root = resolveRoot(options.root);
  const run = async (): Promise<ApproveResult> => {
    const { result, files } = await (options.clear ? clearing(root) : approving(options, planner));
    if (!options.dryRun && files.size > 0) writeFiles(root, files);
    return result;
  };
  return options.dryRun ? run() : withLock(root, run);
}

interface Edit {
  readonly result: ApproveResult;
  readonly files: ReadonlyMap<string, string | null>;
}

async function approving({ root, keepGoing, traits, onProgress }: ApproveOptions, planner: Planner): Promise<Edit> {
  // Without `all`, a plan that keeps going would leave out the very workloads that need approval.
  const plan = await planner({ root, keepGoing, traits, onProgress, approve: ['all'] });
  const { fleet, previous, permits, diagnostics } = plan;
  const removals = eventualRemovals(plan, previous).filter(({ approvedBy }) => approvedBy === undefined);
  const spent = unique(spentApprovals(fleet, permits).map(({ origin }) => origin.source.file));
  if (removals.length === 0) return { result: { removals, spent, diagnostics }, files: new Map() };

  await checkNotBehind(fleet, removals);
  const entries = entriesOf(removals);
  const name = newName(entries);
  const file = `${fleet.settings.paths.policies}/approvals/${name}.yaml`;
  const team = teamOfFile(fleet, file);
  if (team) {
    const cause = `${file} would be team ${team.name}'s, and only the platform's files may hold an Approval`;
    throw failure(
      cause,
      "Narrow the team's paths, so that they leave out that folder.",
      at(team.origin, 'spec', 'paths'),
    );
  }
  return { result: { file, removals, spent, diagnostics }, files: new Map([[file, approvalText(name, entries)]]) };
}

/** To a checkout that is older than the output branch, whatever others have added since looks like a removal. */
async function checkNotBehind({ root, settings }: Fleet, removals: readonly Removal[]): Promise<void> {
  if (settings.output.branch === undefined) return;
  const outputOf = (tree: Tree): Output => Output.read(tree, settings.paths.rendered, new Diagnostics());
  // A shallow clone may be unable to tell.
  const tree = await catchFailure(new Diagnostics(), () => baseTree(root, settings, 'HEAD'));
  if (tree === undefined) return;
  const [ours, published] = [outputOf(tree), outputOf(await previousTree({ root, settings }))];
  const newer = removals.filter((each) => isPresent(each, published) && !isPresent(each, ours));
  if (newer.length === 0) return;
  const names = unique(newer.map(({ object, workload, cluster }) => object ?? workload ?? `cluster ${cluster}`));
  throw failure(
    `this checkout lacks commits that were published, so it would approve removing what they added: ${listSome(names)}`,
    'Merge or pull the branch that is published from, such as origin/main, and run `fanfold approve` again.',
  );
}

/** `toYaml` would sort the keys, and so put a long list of clusters before what is removed from them. */
function approvalText(name: string, entries: readonly ApprovedRemoval[]): string {
  const removals = entries.flatMap(({ clusters, ...words }) => [
    ...Object.entries(words).map(([key, value], index) => `${index === 0 ? '-' : ' '} ${key}: ${inline(value)}`),
    '  clusters:',
    ...clusters.map((cluster) => `    - ${inline(cluster)}`),
  ]);
  return `# Written by fanfold approve. It lets each of these removals happen once. Do not edit.
apiVersion: ${API_VERSION}
kind: Approval
metadata:
  name: ${name}
spec:
  removals:
    ${removals.join('\n    ')}
  checksum: ${approvalChecksum(name, entries)}
`;
}

/** One for each thing and reason, with its clusters. */
function entriesOf(removals: readonly Removal[]): ApprovedRemoval[] {
  const keyOf = ({ type, workload, object, reason }: Removal): string => [type, workload, object, reason].join('\n');
  return splitBy(sortBy(removals, keyOf), keyOf).map((alike) => {
    const { type, workload, object, reason } = alike[0];
    const clusters = alike.map(({ cluster }) => cluster).sort();
    return { remove: type, ...(object && { object }), ...(workload && { workload }), warning: reason, clusters };
  });
}

/** The random part keeps two branches from writing one file, and a new Approval from counting as a spent one. */
function newName(entries: readonly ApprovedRemoval[]): string {
  const [subject = 'objects'] = entries.flatMap(({ remove, workload = [], clusters }) =>
    remove === 'cluster' ? clusters : workload,
  );
  return `remove-${subject.slice(0, 40)}-${randomBytes(6).toString('hex')}`;
}

/** It reads only the policies and the output's state, so it needs no build. */
async function clearing(root: string): Promise<Edit> {
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(root, diagnostics, { only: ['policies'] });
  const previous = Output.read(await previousTree(fleet), fleet.settings.paths.rendered, diagnostics);
  const approvals = spentApprovals(fleet, openPermits(fleet, previous, diagnostics));
  diagnostics.stopOnErrors();
  const spent = splitBy(approvals, ({ origin }) => origin.source.file).flatMap((together) => {
    const { file } = together[0].origin.source;
    if (readSourceDocuments(root, file, diagnostics).length === together.length) return file;
    for (const { name, origin } of together)
      diagnostics.warning(origin, `Approval ${name} is spent, but its file holds more`, 'Delete the document by hand.');
    return [];
  });
  const result = { removals: [], spent, diagnostics: diagnostics.list() };
  return { result, files: new Map(spent.map((file) => [file, null])) };
}
