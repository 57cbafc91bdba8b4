import { type Command, Option } from 'commander';
import type { PublishOptions } from '../../api/publish.js';
import { action, approveOption, jobsOption, keepGoingOption } from '../command.js';
import { guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';
import { addPromoteOptions } from './promote.js';
import { addRollbackOptions, type RollbackFlags } from './rollback.js';

interface Options
  extends Omit<PublishOptions, 'root' | 'promote' | 'rollback'>,
    RollbackFlags,
    Omit<NonNullable<PublishOptions['promote']>, 'workload'> {
  readonly promote?: true | string;
  readonly rollback?: string;
}

export function addPublish(program: Command): void {
  const publishing = program
    .command('publish')
    .description('build the committed source, and commit the output')
    .option('--push', 'push it, and plan again from the new tip if someone else was faster')
    .option('--promote [workload]', 'also open the waves that are due, for one workload or for all');
  addPromoteOptions(publishing, 'the release to promote, or to roll back, in place of the newest').addOption(
    new Option('--rollback <workload>', 'publish only a rollback of this workload').conflicts([
      'promote',
      'rebalance',
      'init',
    ]),
  );
  addRollbackOptions(publishing)
    .option('--rebalance [policy]', 'pick clusters afresh, for one policy or for all')
    .option('--init', 'start the output branch if it does not exist')
    .option('--afresh', 'go on although output was lost, which skips the waves that held it')
    .addOption(approveOption())
    .addOption(keepGoingOption().conflicts('rollback'))
    .option('--branch <name>', "the remote's branch that holds the source (default: the current one, or the CI job's)")
    .option('--supersede <commit>', 'replace output that was published from this commit, after history was rewritten')
    .addOption(jobsOption())
    .action(
      action<Options>(async ({ root }, flags, command) => {
        const {
          promote: scope,
          wave,
          force,
          now,
          rollback: workload,
          release,
          to,
          cluster: clusters,
          ...options
        } = flags;
        if (scope === undefined && (wave ?? force ?? now) !== undefined)
          command.error('error: --wave, --force and --now need --promote');
        if (workload === undefined && (to ?? clusters) !== undefined)
          command.error('error: --to and --cluster need --rollback');
        if ((scope ?? workload) === undefined && release !== undefined)
          command.error('error: --release needs --promote or --rollback');
        const promote =
          scope === undefined ? undefined : { workload: scope === true ? undefined : scope, wave, release, force, now };
        const rollback = workload === undefined ? undefined : { workload, release, to, clusters };
        const [result, { publishText }] = await Promise.all([
          runPlanning('publish', { ...options, root, promote, rollback }),
          import('../../views/results.js'),
        ]);
        return guarded(result, publishText(result));
      }),
    );
}
