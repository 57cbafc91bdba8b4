import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import { lstatSync, lutimesSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { codeOf, ifPossible } from '../../core/system-errors.js';

// A command claims a fleet's lock by making an empty folder, which git never shows or commits. The folder's name
// identifies the process.

const CLAIM = /^[0-9a-f]{12}-[1-9]\d*-\d*-[0-9a-f]{8}$/;
/** We cannot check whether a process on another machine is running, so its claim expires unless it is renewed. */
const FOREIGN_CLAIM_MS = 60_000;

/** The paths of the claims that the running task has won. */
export const heldClaims = new AsyncLocalStorage<readonly string[]>();

export function newClaimName(): string {
  return `${ownPrefix()}${randomBytes(4).toString('hex')}`;
}

/** How the names of this process's claims start. */
export function ownPrefix(): string {
  return `${machine()}-${process.pid}-${startOf(process.pid)}-`;
}

export function isClaimName(name: string): boolean {
  return CLAIM.test(name);
}

export function isAlive(claim: string): boolean {
  const [where, pid, start] = basename(claim).split('-');
  if (where !== machine()) {
    const renewed = lstatSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Math.abs(Date.now() - renewed) < FOREIGN_CLAIM_MS;
  }
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    // Another user's process may be hidden from /proc.
    return codeOf(error) === 'EPERM' && [start, ''].includes(startOf(Number(pid)));
  }
  return startOf(Number(pid)) === start;
}

/** False when the claim has expired and was removed. */
export function renew(claim: string): boolean {
  try {
    lutimesSync(claim, new Date(), new Date());
    return true;
  } catch (error) {
    return codeOf(error) !== 'ENOENT';
  }
}

/** Stops a command whose claim expired while it was busy, because what it read may be out of date. */
export function confirmClaims(): void {
  if ((heldClaims.getStore() ?? []).every(renew)) return;
  throw failure('another fanfold command has taken over this fleet', 'Run the command again when that one has ended.');
}

/** Process ids mean something only on one host, and in one container. */
function machine(): string {
  return shortHash(hostname() + (ifPossible(() => readlinkSync('/proc/self/ns/pid')) ?? ''));
}

/** On Linux, the process's start time, which shows whether its id has been reused. A zombie process has none. */
function startOf(pid: number): string {
  const stat = ifPossible(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '';
  const [state, ...fields] = stat.replace(/^.*\) /s, '').split(' ');
  return state === 'Z' ? '' : (fields[18] ?? '');
}
