import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { describeWith } from '../../support/tools.js';
import { copyOf, expectRecovery, pointsIn, rehearse, run, stateOf, workFiles } from './scenarios.js';

// FANFOLD_FULL_DISKS=10 tries that many moments, and as many amounts of free space, for every command.
const TRIALS = Number(process.env.FANFOLD_FULL_DISKS ?? 1);
const isRoot = process.getuid?.() === 0;
const NOBODY = 65534;

/** Lends a small volume at `folder`, where the test may mount one. */
async function withVolume(folder, context, task) {
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', folder]).status !== 0) {
    console.warn(`skipped: ${context.task.name}: needs the right to mount a tmpfs`);
    context.skip();
  }
  try {
    await task();
  } finally {
    execFileSync('umount', ['--lazy', folder]);
  }
}

function expectPlainFailure({ code, stderr }, cause) {
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/internal error|\n\s+at /);
  expect(code).toBe(1);
}

const commands = ['build', 'collect', ...(TRIALS > 1 ? ['promote', 'publish', 'collect --commit'] : [])];

for (const name of commands) {
  describeWith(['git'], name, () => {
    let rehearsal;
    const rehearsed = () => (rehearsal ??= rehearse(name));
    const timeout = 120_000 + TRIALS * 30_000;

    it('changes nothing when the disk fills up', { timeout }, async (context) => {
      const scenario = await rehearsed();
      const volume = makeFolder();
      await withVolume(volume, context, async () => {
        for (let trial = 0; trial < TRIALS; trial++) {
          const root = copyOf(scenario, join(volume, 'trial'));
          const { bavail, bsize } = statfsSync(volume);
          const blocks = 2 + 3 * trial;
          writeFileSync(join(volume, 'ballast'), Buffer.alloc((bavail - blocks) * bsize));
          const outcome = await run(root, scenario.args);
          rmSync(join(volume, 'ballast'));
          if (trial === 0 || outcome.code !== 0) {
            expectPlainFailure(outcome, /disk is full|No space left|Out of diskspace|unable to|failed to/i);
            expect(stateOf(root), `${blocks} blocks free`).toEqual(scenario.before);
          }
          await expectRecovery(root, scenario, `${blocks} blocks free`);
          rmSync(join(volume, 'trial'), { recursive: true });
        }
      });
    });

    it('recovers when every write fails from some step on', { timeout }, async () => {
      const scenario = await rehearsed();
      const writes = scenario.steps.slice(0, scenario.steps.lastIndexOf('writeFileSync') + 1);
      for (const at of pointsIn(writes, TRIALS)) {
        const root = copyOf(scenario);
        expectPlainFailure(await run(root, scenario.args, { fault: 'full', at }), /disk is full/);
        if (!existsSync(join(root, '.git'))) expect(stateOf(root), `step ${at}`).toEqual(scenario.before);
        await expectRecovery(root, scenario, `full from step ${at}`);
      }
    });

    it('changes nothing when a folder is read-only', async () => {
      const scenario = await rehearsed();
      const root = copyOf(scenario);
      const folder = join(root, name.startsWith('collect') ? 'status/workloads' : 'rendered/.fanfold/rollouts');
      const owned = [join(root, '..'), ...scenario.args.filter((arg) => arg.startsWith('/'))];
      // Root may write anywhere, so the command runs as an ordinary user.
      if (isRoot) execFileSync('chown', ['-R', String(NOBODY), ...owned]);
      execFileSync('chmod', ['a-w', folder]);
      const outcome = await run(root, scenario.args, { uid: isRoot ? NOBODY : undefined });
      execFileSync('chmod', ['u+w', folder]);
      if (isRoot) execFileSync('chown', ['-R', '0', ...owned]);
      expectPlainFailure(outcome, /permission was denied/i);
      expect(stateOf(root)).toEqual(scenario.before);
      await expectRecovery(root, scenario, 'read-only');
    });

    it('gives the result of one run when several start at once', async () => {
      const scenario = await rehearsed();
      const root = copyOf(scenario);
      const outcomes = await Promise.all(
        Array.from({ length: name === 'build' ? 3 : 2 }, () => run(root, scenario.args)),
      );
      for (const { code, stderr } of outcomes) expect(code, stderr).toBe(0);
      expect(stateOf(root)).toEqual(scenario.after);
    });
  });
}

describe('a status folder on a volume of its own', () => {
  it('is written like any other', async (context) => {
    const scenario = await rehearse('collect');
    const root = copyOf(scenario);
    await withVolume(join(root, 'status'), context, async () => {
      writeFiles(root, scenario.before.files);
      await scenario.again(root);
      expect(workFiles(root)).toEqual(scenario.after.files);
    });
  });
});
