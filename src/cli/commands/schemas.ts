import type { Command } from 'commander';
import type { PullResult } from '../../api/schemas.js';
import { count, listSome, printable } from '../../core/words.js';
import { action } from '../command.js';

export function addSchemas(program: Command): void {
  program
    .command('schemas')
    .description('keep the schemas that custom resources are validated against')
    .command('pull [cluster]')
    .description("store a cluster's CRD schemas in the repository (default: from the same clusters as before)")
    .option('--dry-run', 'say what would change, and write nothing')
    .action(
      action<{ readonly dryRun?: boolean }>(async ({ root }, { dryRun = false }, { args: [cluster] }) => {
        const { pullSchemas } = await import('../../api/schemas.js');
        const result = await pullSchemas({ root, cluster, dryRun });
        const { diagnostics, ...json } = result;
        return { json: { dryRun, ...json }, text: printable(report(result, dryRun)), diagnostics };
      }),
    );
}

function report({ clusters, schemas }: PullResult, dryRun: boolean): string {
  const changed = schemas.filter((schema) => schema.action !== 'unchanged');
  const present = schemas.filter((schema) => schema.action !== 'removed');
  const found = `Found ${count(present.length, 'CRD')} on ${listSome(clusters)}.`;
  if (changed.length === 0) return `${found} Nothing to change.`;
  const next = dryRun ? 'This was a dry run: nothing was written.' : 'Commit pulled-schemas/.';
  return [...changed.map(({ action, name }) => `${action.padEnd(8)} ${name}`), `${found} ${next}`].join('\n');
}
