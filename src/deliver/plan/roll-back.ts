import { sortBy } from '../../core/collections.js';
import { catchFailure, Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Change, ChangeSet, Tree } from '../../core/model/tree.js';
import { type PlannedFiles, plannedTree, sameText } from '../../output/files.js';
import { INDEX_FILE, isWorkloadUnit } from '../../output/layout.js';
import { Output } from '../../output/output.js';
import type { RenderStored } from '../releases/render.js';
import { type RollbackChoice, type TakenBack, takeBack } from '../releases/take-back.js';
import { openPermits } from './approvals.js';
import { guard } from './guard.js';
import type { Plan } from './plan.js';
import { inUnits } from './wording.js';

export interface RollbackInput {
  readonly choice: RollbackChoice;
  /** Only its settings are read. */
  readonly fleet: Fleet;
  readonly previous: Output;
  readonly approve: readonly string[];
  readonly renderStored: RenderStored;
  /** Plans a build of the source on top of a tree. Missing when the source is not to be trusted. */
  readonly build?: (previous: Tree) => Promise<Plan>;
}

/**
 * Takes a release back, and changes no other workload. Service imports, and Argo CD's and Flux's objects, depend on the
 * whole fleet. So a build brings them in line, if the source builds and has nothing else to send out.
 */
export async function planRollback(input: RollbackInput, diagnostics: Diagnostics): Promise<Plan> {
  const { choice, fleet, previous, renderStored, build } = input;
  const { rollback, rollouts, edits } = await takeBack(choice, { previous, place: fleet, renderStored }, diagnostics);
  const edited = withEdits(previous.tree, edits);
  const built = build && (await catchFailure(new Diagnostics(), () => build(edited)));
  const isQuiet = built !== undefined && !built.changes.some(({ path }) => path === INDEX_FILE);
  const tidy = isQuiet && !inUnits(built.changes).some(({ unit }) => isWorkloadUnit(unit)) ? built : undefined;
  if (tidy === undefined) {
    diagnostics.warning(
      undefined,
      `the source ${built ? 'has changes that are not built yet' : 'cannot be built here'}, so only the files of ${choice.workload} were put back`,
      "Service imports, and Argo CD's and Flux's own objects, follow with the next build.",
    );
  }

  const files: PlannedFiles =
    tidy?.files ?? new Map([...edits].flatMap(([path, text]) => (text === null ? [] : [[path, text]])));
  const next = tidy ? plannedTree(files) : edited;
  const changes = changesIn([...edits.keys(), ...(tidy?.changes ?? []).map(({ path }) => path)], previous.tree, next);
  const approvals = [...input.approve, ...fleet.settings.approvals];
  // Approvals are part of the source, so they count only if it was built. That build also spends them.
  const permits = tidy ? openPermits(tidy.fleet, previous, new Diagnostics()) : [];
  const verdict = guard(previous, Output.read(next, previous.folder, new Diagnostics()), changes, approvals, permits);
  const plan = tidy ?? { ...NOTHING_BUILT, fleet, rollouts };
  return { ...plan, files, changes, guard: verdict, approvals, permits, rollback, diagnostics: diagnostics.list() };
}

const NOTHING_BUILT: Pick<Plan, 'placement' | 'wanted' | 'bundles' | 'heldNamespaces' | 'services'> = {
  placement: { kept: new Map(), bindings: [], assignments: new Map() },
  ...{ wanted: new Map(), bundles: new Map(), heldNamespaces: new Map() },
  services: { services: [], importers: new Map(), imports: new Map(), heldTypes: [], files: new Map() },
};

function withEdits(tree: Tree, edits: TakenBack['edits']): Tree {
  return {
    paths: [...new Set([...tree.paths, ...edits.keys()])].filter((path) => edits.get(path) !== null).sort(),
    read: (path) => (edits.has(path) ? (edits.get(path) ?? undefined) : tree.read(path)),
    holds: (path, content) => !edits.has(path) && tree.holds?.(path, content) === true,
  };
}

function changesIn(paths: readonly string[], before: Tree, after: Tree): ChangeSet {
  const changes = [...new Set(paths)].flatMap((path): Change | [] => {
    const [old, text] = [before.read(path), after.read(path)];
    if (old === undefined) return text === undefined ? [] : { action: 'create', path };
    return text === undefined ? { action: 'delete', path } : sameText(old, text) ? [] : { action: 'update', path };
  });
  return sortBy(changes, ({ path }) => path);
}
