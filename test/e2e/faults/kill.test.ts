import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '../../support/folders.js';
import { git, hook } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';
import { copyOf, expectRecovery, pointsIn, rehearse, run, scenarios } from './scenarios.js';

// FANFOLD_KILLS=200 is the full run.
const KILLS = Number(process.env.FANFOLD_KILLS ?? 10);
const names = Object.keys(scenarios);

const KILL_ALL = 'kill -KILL -$FAULT_GROUP';
const insideGit = {
  'holds the lock of a branch': (root) =>
    hook(
      join(root, '.git'),
      'reference-transaction',
      `[ "$1" = prepared ] && [ -n "$FAULT_GROUP" ] && ${KILL_ALL}; exit 0`,
    ),
  'checks files out': (root) => {
    writeFiles(root, { '.git/info/attributes': 'job.yaml filter=fault\nmanifests.yaml filter=fault\n' });
    git(root, 'config', 'filter.fault.smudge', `[ -n "$FAULT_GROUP" ] && ${KILL_ALL}; cat`);
  },
};

describeWith(['git'], 'after SIGKILL', () => {
  let killed = 0;
  for (const [index, name] of names.entries()) {
    let rehearsal;
    const rehearsed = () => (rehearsal ??= rehearse(name));

    it(`${name} recovers`, { timeout: 120_000 + KILLS * 5000 }, async () => {
      const scenario = await rehearsed();
      // A command with few steps leaves the rest of its share to the others.
      const points = pointsIn(scenario.steps, Math.ceil((KILLS - killed) / (names.length - index)));
      killed += points.length;
      for (const at of points) {
        const root = copyOf(scenario);
        const when = `killed at step ${at} of ${scenario.steps.length}, ${scenario.steps[at]}`;
        expect((await run(root, scenario.args, { fault: 'kill', at })).code, when).toBe('SIGKILL');
        await expectRecovery(root, scenario, when);
      }
    });

    if (name !== 'publish' && name !== 'collect --commit') continue;
    it.each(Object.keys(insideGit))(`${name} recovers, when git is killed too as it %s`, async (moment) => {
      const scenario = await rehearsed();
      const root = copyOf(scenario);
      insideGit[moment](root);
      expect((await run(root, scenario.args)).code).toBe('SIGKILL');
      await expectRecovery(root, scenario, moment);
    });
  }

  it(`was tried at ${KILLS} points`, () => {
    expect(killed).toBe(KILLS);
  });
});
