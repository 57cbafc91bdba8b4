import type { Command } from 'commander';
import type { ExplainOptions } from '../../api/explain.js';
import { action, timeArgument } from '../command.js';
import { exitCodes } from '../outcome.js';

export function addExplain(program: Command): void {
  program
    .command('explain')
    .description('say why a workload is on a cluster or not, and which line set a field')
    .argument('<workload>')
    .argument('[cluster]', "without one, show each policy's way from the fleet to its clusters")
    .option('--object <kind/name>', 'show what changed this object, such as Deployment/web')
    .option('--field <path>', 'show every value that this field of the object had, such as spec.replicas')
    .option('--now <time>', "judge a rollout's reports at this time", timeArgument)
    .action(
      action<Pick<ExplainOptions, 'object' | 'field' | 'now'>>(
        async ({ root, colour }, { object, field, now }, command) => {
          const [workload = '', cluster] = command.args;
          if (field !== undefined && object === undefined) command.error('error: --field needs --object');
          if (object !== undefined && cluster === undefined) command.error('error: --object needs a cluster');
          const { explain } = await import('../../api/explain.js');
          const { explanationText } = await import('../../views/explain/text.js');
          const { diagnostics, ...json } = await explain({ root, workload, cluster, object, field, now });
          const failed = diagnostics.some(({ severity }) => severity === 'error');
          return {
            json,
            diagnostics,
            text:
              explanationText(json, colour) + (failed ? '\n\nThe fleet has errors, so this may be incomplete.' : ''),
            exitCode: failed ? exitCodes.failed : exitCodes.done,
          };
        },
      ),
    );
}
