import type { Command } from 'commander';
import { action } from '../command.js';

export function addReleases(program: Command): void {
  program
    .command('releases')
    .description('list the tracked releases, newest first, with their images and where each runs')
    .argument('[workload]', 'only this workload')
    .action(
      action(async ({ root }, _options, { args: [workload] }) => {
        const { releases } = await import('../../api/releases.js');
        const { releasesAsText } = await import('../../views/releases/text.js');
        const { diagnostics, ...json } = await releases({ root, workload });
        return { json, diagnostics, text: releasesAsText(json.releases) };
      }),
    );
}
