import type { Command } from 'commander';
import type { CodeownersResult } from '../../api/codeowners.js';
import { printable } from '../../core/words.js';
import { action } from '../command.js';
import { exitCodes } from '../outcome.js';

export function addCodeowners(program: Command): void {
  program
    .command('codeowners')
    .description('print the CODEOWNERS lines that the Teams imply, for GitHub or GitLab')
    .option('--check', "compare them with the repository's file, and exit with 4 if it disagrees")
    .action(
      action<{ readonly check?: boolean }>(async ({ root }, { check }) => {
        const { codeowners } = await import('../../api/codeowners.js');
        const { diagnostics, ...json } = await codeowners({ root, check });
        const exitCode = json.agrees === false ? exitCodes.checkFailed : exitCodes.done;
        return { json, diagnostics, exitCode, text: printable(check ? verdict(json) : json.text) };
      }),
    );
}

function verdict({ lines, file = 'CODEOWNERS', agrees }: Omit<CodeownersResult, 'diagnostics'>): string {
  if (!agrees) return `${file} disagrees with the Teams.`;
  return lines.length > 0 ? `${file} agrees with the Teams.` : 'No Team has owners, so there is nothing to check.';
}
