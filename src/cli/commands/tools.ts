import type { Command } from 'commander';
import { printable } from '../../core/words.js';
import { action } from '../command.js';

export function addTools(program: Command): void {
  program
    .command('tools')
    .description('get the programs that the fleet builds with')
    .command('install <dir>')
    .description('download the versions of Helm and Kustomize that fanfold.yaml pins into a folder')
    .option('--mirror <url>', "download from <url>/<program>/<version>/ instead of the makers' sites")
    .action(
      action<{ readonly mirror?: string }>(async ({ root }, { mirror }, { args: [folder = ''] }) => {
        const { installTools } = await import('../../api/tools.js');
        const result = await installTools({ root, folder, mirror });
        const lines = result.installed.map(({ name, version, path }) => `Installed ${name} ${version} as ${path}.`);
        return { json: result, text: printable(lines.join('\n') || 'fanfold.yaml pins no program under tools.') };
      }),
    );
}
