import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { groupBy, mapValues, sortBy, splitBy } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { mapChildren, setIn } from '../../core/json.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import { fileOrigin, type Origin } from '../../core/origin.js';
import { count } from '../../core/words.js';
import type { Plan } from '../../deliver/plan/plan.js';
import { SourceFolder, VENDOR_FOLDER } from '../../fleet/sources/folder.js';
import { addressSource, chartSource, LOCK_FILE, Vendored } from '../../fleet/sources/lock.js';
import type { Remotes } from '../../fleet/sources/remotes.js';
import { Fetcher } from '../../fleet/sources/vendor/fetcher.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import { writeFiles } from '../../system/store/files.js';
import { findRepository } from '../../system/store/git/repository.js';
import { withLock } from '../../system/store/lock.js';
import { isInside, resolveLinks, resolveRoot } from '../../system/store/paths.js';
import { type Scratch, withScratch } from '../../system/store/scratch.js';
import { Checkout } from './checkout.js';
import { compareCluster, type Difference, successorsIn } from './compare.js';
import type { OldRepository, OldUnit, Skipped, SyncedUnit, SyncTool } from './model.js';
import { type Builder, tryFleet } from './trial.js';

interface Proof {
  readonly result: ImportRepositoryResult;
  /** What the new fleet syncs, by cluster. */
  readonly now: Map<string, SyncedUnit[]>;
}

export interface ImportRepositoryOptions {
  /** Where the fleet is written. It is created if it is missing. */
  readonly root: string;
  readonly tool: 'argocd' | 'flux';
  /** A checkout of the old repository. It is never changed. */
  readonly folder: string;
  /** For Argo CD: a file that describes the clusters, in any format that `importInventory` reads. */
  readonly clusters?: string;
  /** Compares the fleet at `root` with the old repository, and writes nothing. */
  readonly check?: boolean;
  /** Downloads remote charts and bases. Without it, what needs one is skipped. */
  readonly vendor?: boolean;
}

export interface ImportRepositoryResult {
  /** `objects` counts those that the old repository gives the cluster, other than in what was skipped. */
  readonly clusters: readonly {
    readonly name: string;
    readonly objects: number;
    readonly differences: readonly Difference[];
  }[];
  readonly skipped: readonly Skipped[];
  /** What needs no conversion and stays with the old repository. */
  readonly left: readonly Skipped[];
  /** The workloads that were written, and the file with the steps that hand the clusters over. Missing for `check`. */
  readonly written?: { readonly workloads: readonly string[]; readonly handover: string };
  /** Warnings. Errors are thrown, as a FanfoldError. */
  readonly diagnostics: readonly Diagnostic[];
}

const HANDOVER_FILE = 'HANDOVER.md';
const MOST_WARNINGS = 5;
const FLEET_PARTS = [SETTINGS_FILE, 'templates', 'clusters', 'policies', 'rendered', LOCK_FILE, HANDOVER_FILE];

/** Writes a fleet from a working repository, builds it, and compares the two. On any error nothing is written. */
export function importFrom(
  options: ImportRepositoryOptions,
  tool: SyncTool,
  builder: Builder,
): Promise<ImportRepositoryResult> {
  return withScratch(async (scratch) => {
    const root = options.check ? resolveRoot(options.root) : resolveLinks(resolve(options.root));
    const folder = resolve(options.folder);
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw failure(`${options.folder} is not a folder`, 'Name a checkout of the repository to import.');
    if (!options.check) checkRoot(root, resolveLinks(folder));
    const given = await Checkout.open(folder, remotesFor(options, root, scratch), scratch);
    const top = tool.topOf?.(given) ?? given.folder.root;
    const within = relative(top, given.folder.root).replaceAll(sep, '/').replace(/.$/, '$&/');
    const checkout = within === '' ? given : await Checkout.open(top, given.remotes, scratch);
    const repository = await tool.read(checkout, { clusters: options.clusters, within });

    const prove = async (plan: Plan, units: readonly OldUnit[], skipped: readonly Skipped[] = []): Promise<Proof> => {
      const output = Output.read(plannedTree(plan.files), plan.fleet.settings.paths.rendered, new Diagnostics());
      const [old, now] = [byCluster(units), byCluster(await tool.synced(output, checkout))];
      const result: ImportRepositoryResult = {
        clusters: sortBy(repository.clusters, ({ name }) => name).map(({ name }) => ({
          name,
          ...compareCluster(old.get(name) ?? [], now.get(name) ?? [], tool),
        })),
        skipped: listed([...repository.skipped, ...skipped]),
        left: listed(repository.left),
        diagnostics: [...checkout.diagnostics.list(), ...summarised(plan.diagnostics)],
      };
      return { result, now };
    };
    if (options.check) return (await prove(await builder.plan({ root }), repository.units)).result;

    const trial = await tryFleet(await placedIn(root, repository), checkout, builder);
    const converted = trial.workloads.flatMap(({ name, units }) => units.map((unit) => ({ unit, workload: name })));
    const units = converted.map(({ unit }) => unit);
    const { result, now } = await prove(trial.plan, units, trial.skipped);
    const successors = mapValues(now, successorsIn);
    const moves = converted.map((move) => ({ ...move, successor: successors.get(move.unit.cluster)?.(move.unit)[0] }));
    const output = plannedTree(trial.plan.files);
    const files = new Map<string, string | Buffer>([
      ...trial.files,
      ...vendoredIn(trial.folder),
      ...output.paths.map((path) => [`rendered/${path}`, output.read(path) ?? ''] as const),
      [HANDOVER_FILE, tool.handover({ ...repository, skipped: result.skipped }, moves)],
    ]);
    mkdirSync(root, { recursive: true });
    await withLock(root, () => writeFiles(root, files));
    return { ...result, written: { workloads: trial.workloads.map(({ name }) => name), handover: HANDOVER_FILE } };
  });
}

/** A large repository draws a warning for each custom kind, which would bury what the import itself has to say. */
function summarised(warnings: readonly Diagnostic[]): readonly Diagnostic[] {
  if (warnings.length <= MOST_WARNINGS) return warnings;
  const message = `the fleet builds with ${count(warnings.length, 'warning')}`;
  return [{ severity: 'warning', message, remedy: 'Run `fanfold build` to see them.' }];
}

function checkRoot(root: string, checkout: string): void {
  if (isInside(checkout, root)) {
    const remedy = 'Give an empty folder outside it with -C. You can move the fleet into the old repository later.';
    throw failure(`the fleet's root, ${root}, is inside the repository to import, which is never changed`, remedy);
  }
  const isTaken = (path: string): boolean =>
    existsSync(path) && (!statSync(path).isDirectory() || readdirSync(path).length > 0);
  const taken = FLEET_PARTS.find((part) => isTaken(join(root, part)));
  if (taken === undefined) return;
  const remedy = 'Give an empty folder with -C. To compare this fleet with the old repository, add --check.';
  throw failure(`${root} already holds a fleet: it has ${taken}`, remedy);
}

/** `check` uses the fleet's own copies, so that both sides have the same version of each. */
function remotesFor({ check, vendor }: ImportRepositoryOptions, root: string, scratch: Scratch): Remotes {
  if (check) return new Vendored(new SourceFolder(root, ''));
  if (vendor) return new Fetcher(new SourceFolder(scratch.make(), ''), [], scratch).remotes(new Map());
  const refuse = (source: string, origin: Origin): Promise<never> =>
    Promise.reject(failure(`${source} is not vendored`, 'Import again with --vendor, which downloads it.', origin));
  return {
    chart: (chart, origin) => refuse(chartSource(chart), origin),
    address: (address, origin) => refuse(addressSource(address), origin),
  };
}

/** A fleet in a subfolder of its repository must say where its output is. */
async function placedIn(root: string, repository: OldRepository): Promise<OldRepository> {
  let existing = root;
  while (!existsSync(existing)) existing = resolve(existing, '..');
  const top = (await findRepository(existing, { mustBeUsable: true }))?.top ?? root;
  const path = posix.join(relative(top, root).replaceAll(sep, '/'), 'rendered');
  if (path === 'rendered') return repository;
  const output = mapChildren(repository.output, (settings, key) =>
    key === 'flux' || key === 'argocd' ? setIn(settings, ['path'], path) : settings,
  );
  return { ...repository, output: output as OldRepository['output'] };
}

function vendoredIn(folder: string): [string, Buffer][] {
  const fleet = new SourceFolder(folder, '');
  if (!existsSync(join(folder, LOCK_FILE))) return [];
  fleet.readAll(VENDOR_FOLDER);
  fleet.read({ path: LOCK_FILE, origin: fileOrigin(LOCK_FILE) });
  return [...fleet.used];
}

function byCluster<T extends SyncedUnit>(units: readonly T[]): Map<string, T[]> {
  return groupBy(units, ({ cluster }) => cluster);
}

/** In file order, and each only once. */
function listed(entries: readonly Skipped[]): Skipped[] {
  const distinct = splitBy(entries, ({ file, reason }) => `${file} ${reason}`).map(([first]) => first);
  return sortBy(distinct, ({ file }) => file);
}
