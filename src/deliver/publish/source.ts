import { basename } from 'node:path';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { equal, isObject, type Json } from '../../core/json.js';
import { readDocuments } from '../../core/kube/yaml/read.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { fileOrigin, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { CACHE_FOLDER } from '../../system/cache.js';
import { git } from '../../system/programs/git.js';
import { differences, modes, readBlobs, splitAtNul } from '../../system/store/git/objects.js';
import { findCommit, isShallow, isWithin, pathIn, type Repository } from '../../system/store/git/repository.js';
import { uncommitted } from '../../system/store/git/work-tree.js';

const DOCUMENT = /\.(ya?ml|json)$/i;

/** From the fleet's root. */
export function sourcePaths({ paths }: Settings): string[] {
  return [SETTINGS_FILE, paths.templates, paths.clusters, paths.policies];
}

/** The output is built from a commit, so an edit that is in none would silently be missing from it. */
export async function checkCommitted(repository: Repository, settings: Settings): Promise<Diagnostic[]> {
  const paths = sourcePaths(settings).map((path) => pathIn(repository, path));
  const fromRoot = (path: string): string => path.slice(repository.prefix.length);
  const [edits, ignored] = await Promise.all([
    uncommitted(repository, paths),
    git(repository.top, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', ...paths]),
  ]);
  const edited = edits.map(({ path }) => fromRoot(path)).filter((path) => !isEditorBackup(path));
  if (edited[0] !== undefined) {
    throw failure(
      `the source has changes that are not committed: ${listSome(edited)}`,
      'Commit them, or set them aside with `git stash --include-untracked`. The output must name the commit that it was built from.',
      fileOrigin(edited[0]),
    );
  }
  return splitAtNul(ignored)
    .filter((path) => DOCUMENT.test(path) && !isEditorBackup(path))
    .map((path) => ({
      severity: 'warning',
      ...positionOf(fileOrigin(fromRoot(path))),
      message: 'git ignores this file, so the published output is built without it',
      remedy: 'Commit it with `git add --force`, or move it out of the fleet.',
    }));
}

/** The cache is trusted, so one that came with a commit could put anything into the output, unseen by any review. */
export async function checkCache(repository: Repository): Promise<Diagnostic[]> {
  const path = `:(literal,icase)${pathIn(repository, CACHE_FOLDER)}`;
  if ((await git(repository.top, ['--no-literal-pathspecs', 'ls-files', '--', path])) === '') return [];
  const message = `${CACHE_FOLDER} is in git, so it is not trusted and not used`;
  return [{ severity: 'warning', message, remedy: `Run \`git rm -r ${CACHE_FOLDER}\`, and commit that.` }];
}

function isEditorBackup(path: string): boolean {
  return /^\.DS_Store$|^\.?#|~$|\.sw[a-p]$/.test(basename(path));
}

/** Whether two commits differ in nothing that a build reads: at most in output, reports and singleton status. */
export async function sameSource(
  repository: Repository,
  { paths }: Settings,
  [one, other]: readonly [string, string],
): Promise<boolean> {
  const within = (folder: string, path: string): boolean => isWithin(pathIn(repository, folder), path);
  const changed = (await differences(repository, one, other)).filter(
    ({ path }) => within('.', path) && !within(paths.rendered, path) && !within(paths.status, path),
  );
  const mayHoldStatus = changed.every(
    ({ path, mode, deleted, formerId }) =>
      within(paths.templates, path) &&
      DOCUMENT.test(path) &&
      mode !== modes.submodule &&
      !deleted &&
      /[^0]/.test(formerId),
  );
  if (!mayHoldStatus) return false;
  const blobs = await readBlobs(
    repository,
    changed.flatMap(({ id, formerId }) => [id, formerId]),
  );
  return changed.every(({ id, formerId }) => differInStatusAlone(blobs.get(formerId), blobs.get(id)));
}

/**
 * The last commit, up to this one, that changed what a build reads. Undefined if a shallow clone ends before that.
 */
export async function lastSourceChange(
  repository: Repository,
  settings: Settings,
  commit: string,
): Promise<string | undefined> {
  const { rendered, status } = settings.paths;
  const excluded = [rendered, status].map((folder) => `:(exclude,literal)${pathIn(repository, folder)}`);
  const paths = ['--', `:(literal)${pathIn(repository, '.') || '.'}`, ...excluded];
  for (let from = commit; ; ) {
    const found = await git(repository.top, [
      '--no-literal-pathspecs',
      'rev-list',
      '--first-parent',
      '--max-count=1',
      from,
      ...paths,
    ]);
    const parent = found && (await findCommit(repository, `${found}^`));
    if (!parent) return (await isShallow(repository)) ? undefined : found || commit;
    if (!(await sameSource(repository, settings, [parent, found]))) return found;
    from = parent;
  }
}

function differInStatusAlone(...contents: (Buffer | undefined)[]): boolean {
  const diagnostics = new Diagnostics();
  const [before = [], after = []] = contents.map((content) =>
    readDocuments(content ?? '', '', diagnostics).map(({ value }) => value),
  );
  return !diagnostics.hasErrors && !equal(before, after) && equal(before.map(withoutStatus), after.map(withoutStatus));
}

function withoutStatus(document: Json): Json {
  if (!isObject(document) || document.kind === undefined) return document;
  const { status: _status, ...rest } = document;
  return rest;
}
