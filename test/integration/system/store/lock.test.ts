import { mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { newClaimName } from '../../../../src/system/store/claims.js';
import { writeFiles } from '../../../../src/system/store/files.js';
import { holdsLock, withLock } from '../../../../src/system/store/lock.js';
import { makeFolder } from '../../../support/folders.js';

const FOREIGN = '0123456789ab-7-99-01234567';

function claimed(name, ageMs = 0) {
  const root = makeFolder();
  const claim = join(root, '.fanfold-lock', name);
  mkdirSync(claim, { recursive: true });
  utimesSync(claim, new Date(), new Date(Date.now() - ageMs));
  return { root, claim };
}

describe('the lock', () => {
  it('admits one task at a time, lets it nest, and leaves nothing behind', async () => {
    const root = makeFolder();
    const events = [];
    const task = async () => {
      events.push('in');
      await withLock(root, () => sleep(10));
      events.push('out');
    };
    await Promise.all([1, 2, 3].map(() => withLock(root, task)));
    expect(events).toEqual(['in', 'out', 'in', 'out', 'in', 'out']);
    expect([holdsLock(root), readdirSync(root)]).toEqual([false, []]);
  });

  it('is released when the task fails', async () => {
    const root = makeFolder();
    await expect(withLock(root, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(readdirSync(root)).toEqual([]);
  });

  it.each([
    ['a process whose id has been reused', newClaimName().replace(/-\d*(-\w+)$/, '-1$1'), 0],
    ['another machine that has fallen silent', FOREIGN, 61_000],
    ['another machine, dated far in the future', FOREIGN, -3_600_000],
  ])('clears away the claim of %s', async (_title, name, ageMs) => {
    const { root } = claimed(name, ageMs);
    await withLock(root, () => undefined);
    expect(readdirSync(root)).toEqual([]);
  });

  it('waits for a fresh claim from another machine', async () => {
    const { root, claim } = claimed(FOREIGN);
    let hasEnded = false;
    const waiting = withLock(root, () => hasEnded);
    await sleep(150);
    rmSync(claim, { recursive: true });
    hasEnded = true;
    expect(await waiting).toBe(true);
  });

  it('writes nothing once its claim has lapsed', async () => {
    const root = makeFolder();
    const task = () => {
      rmSync(join(root, '.fanfold-lock'), { recursive: true });
      writeFiles(root, new Map([['a', '1']]));
    };
    await expect(withLock(root, task)).rejects.toThrow(/taken over/);
    expect(readdirSync(root)).toEqual([]);
  });

  it.each(['.', 'nowhere'])('refuses a link in its place, to %s', async (target) => {
    const [root, outside] = [makeFolder(), makeFolder()];
    symlinkSync(join(outside, target), join(root, '.fanfold-lock'));
    await expect(withLock(root, () => undefined)).rejects.toThrow(/needs this name/);
    expect(readdirSync(outside)).toEqual([]);
  });
});
