import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from '../../../src/index.js';
import { makeDumps } from '../../support/dumps.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, git, makeRemote } from '../../support/git.js';
import { checkOut } from './commands.js';
import { RISKY_CHANGE } from './troubled.js';

// The recorder stores what these give, and the tests ask them again.

/** A bare repository with the history in a release's `branches.txt`. */
export function importBranches(folder) {
  const remote = makeRemote();
  execFileSync('git', ['fast-import', '--quiet'], { cwd: remote, input: readFileSync(join(folder, 'branches.txt')) });
  return remote;
}

/** Dumps of clusters that run what the branch `output` holds. */
export function dumpsOfBranch(remote) {
  const root = makeFolder();
  git(root, 'clone', '--branch=output', remote, 'rendered');
  writeFiles(root, { 'rendered/.git': null });
  return makeDumps(root);
}

/** The troubled fleet has a claim that no API server would accept, which a build now refuses to add to a cluster. */
export const LENIENT = { 'fanfold.yaml': 'validation: warn\n' };

/** The hash of every file that a release's sources give when there is no previous output. */
export async function freshHashes(folder) {
  const roots = {
    fleet: checkOut(join(folder, 'fleet')),
    troubled: checkOut(join(folder, 'troubled')),
    branches: clone(importBranches(folder)),
  };
  git(roots.branches, 'remote', 'remove', 'origin');
  writeFiles(roots.troubled, LENIENT);
  const hashes = {};
  for (const [name, root] of Object.entries(roots)) {
    writeFiles(root, { rendered: null });
    await build({ root, afresh: true });
    for (const [path, text] of Object.entries(readFiles(join(root, 'rendered')))) {
      hashes[`${name}/${path}`] = createHash('sha256').update(text).digest('hex').slice(0, 16);
    }
  }
  return hashes;
}

/** The token that approves a risky change to the troubled fleet. */
export async function tokenOf(troubled) {
  const root = checkOut(troubled);
  writeFiles(root, RISKY_CHANGE);
  return (await build({ root })).approval;
}
