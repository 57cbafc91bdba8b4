import { lstatSync, mkdirSync, readdirSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { failure } from '../../core/diagnostics.js';
import { fileOrigin } from '../../core/origin.js';
import { codeOf, ifPossible } from '../../core/system-errors.js';
import { heldClaims, isAlive, isClaimName, newClaimName, ownPrefix, renew } from './claims.js';
import { removeIfEmpty } from './entries.js';
import { recover } from './transaction.js';

const LOCK_FOLDER = '.fanfold-lock';
const RENEWAL_MS = 5000;
const LONGEST_WAIT_MS = 10 * 60_000;

export function holdsLock(root: string): boolean {
  return heldClaims.getStore()?.some((claim) => dirname(claim) === lockFolder(root)) ?? false;
}

/**
 * Runs `task` while no other command writes to this fleet. Calls may be nested. Each command makes a claim, and gets
 * the lock if it then sees no other live claim. No claim is ever taken over, so a killed command blocks nobody, and two
 * waiting commands cannot both get the lock.
 */
export async function withLock<T>(root: string, task: () => T | Promise<T>): Promise<T> {
  if (holdsLock(root)) return task();
  const claim = join(lockFolder(root), newClaimName());
  const renewal = setInterval(() => renew(claim), RENEWAL_MS).unref();
  try {
    await acquire(claim);
    recover(root);
    return await heldClaims.run([...(heldClaims.getStore() ?? []), claim], task);
  } finally {
    clearInterval(renewal);
    removeIfEmpty(claim);
    removeIfEmpty(dirname(claim));
  }
}

/** Gives up the claims of this process. A thread that was stopped could not do that itself. */
export function dropClaims(root: string): void {
  ifPossible(() => {
    const folder = lockFolder(root);
    for (const name of readdirSync(folder)) if (name.startsWith(ownPrefix())) removeIfEmpty(join(folder, name));
    removeIfEmpty(folder);
  });
}

function lockFolder(root: string): string {
  return join(realpathSync(root), LOCK_FOLDER);
}

async function acquire(claim: string): Promise<void> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  while (!(makeClaim(claim) && isOnlyClaim(claim))) {
    if (Date.now() > deadline) {
      throw failure('another fanfold command is still writing to this fleet', 'Wait for it to end, or stop it.');
    }
    await sleep(20 + Math.random() * 100);
  }
}

/** False when another command removed the lock's folder in the meantime. */
function makeClaim(claim: string): boolean {
  try {
    mkdirSync(dirname(claim));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  if (lstatSync(dirname(claim), { throwIfNoEntry: false })?.isDirectory() === false) {
    throw failure('Fanfold needs this name for its lock', 'Remove this file or link.', fileOrigin(LOCK_FOLDER));
  }
  try {
    mkdirSync(claim);
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}

/** Removes the claims of dead processes. If a live one remains, it withdraws ours and returns false. */
function isOnlyClaim(claim: string): boolean {
  const folder = dirname(claim);
  for (const name of readdirSync(folder).filter(isClaimName)) {
    const other = join(folder, name);
    if (other === claim) continue;
    if (isAlive(other)) {
      rmdirSync(claim);
      return false;
    }
    rmSync(other, { recursive: true, force: true });
  }
  return true;
}
