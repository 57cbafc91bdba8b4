import { type Command, Option } from 'commander';
import type { InitOptions, InitResult } from '../../api/init.js';
import { printable } from '../../core/words.js';
import { action } from '../command.js';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('start a fleet that builds, with its pipeline; overwrites nothing')
    .addOption(new Option('--ci <system>', 'add a pipeline').choices(['github', 'gitlab']))
    .option('--from <spec>', 'the git URL or tarball that the pipeline installs (default: a tarball of this copy)')
    .option('--renovate', 'add a Renovate configuration that finds image tags and chart versions')
    .option('--output-branch <name>', 'keep the output on a branch of its own')
    .action(
      action<Omit<InitOptions, 'root'>>(async ({ root }, options, command) => {
        if (options.from !== undefined && options.ci === undefined) command.error('error: --from needs --ci');
        const { init } = await import('../../api/init.js');
        const result = await init({ root, ...options });
        return { json: result, text: printable(describe(result)) };
      }),
    );
}

function describe({ created, kept, nextSteps }: InitResult): string {
  const files = [...created.map((path) => `created  ${path}`), ...kept.map((path) => `kept     ${path}`)];
  if (created.length === 0) return [...files, '', 'Nothing was missing.'].join('\n');
  return [...files, '', 'Next:', ...nextSteps.map((step, index) => `  ${index + 1}. ${step}`)].join('\n');
}
