import type { Command } from 'commander';
import type { PullResult } from '../../api/schemas.js';
import { count, listSome, printable } from '../../core/words.js';
import { action } from '../command.js';

export function addSchemas(program: Command): void {
  program
    .command('schemas')
    .description('keep the schemas that objects are validated against')
    .command('pull [cluster]')
    .description("store a cluster's CRD schemas in the repository (default: from the same clusters as before)")
    .option('--built-in', "also store the schemas of Kubernetes' own kinds, for clusters of the same minor version")
    .option('--dry-run', 'say what would change, and write nothing')
    .action(
      action<{ readonly builtIn?: boolean; readonly dryRun?: boolean }>(
        async ({ root }, { builtIn, dryRun = false }, { args: [cluster] }) => {
          const { pullSchemas } = await import('../../api/schemas.js');
          const result = await pullSchemas({ root, cluster, builtIn, dryRun });
          const { diagnostics, ...json } = result;
          return { json: { dryRun, ...json }, text: printable(report(result, dryRun)), diagnostics };
        },
      ),
    );
}

function report({ clusters, schemas, builtIn }: PullResult, dryRun: boolean): string {
  const releases = builtIn.map((release) => ({ ...release, name: `Kubernetes ${release.name}` }));
  const changed = [...schemas, ...releases].filter((schema) => schema.action !== 'unchanged');
  const present = schemas.filter((schema) => schema.action !== 'removed');
  const own = releases.length > 0 ? ` and the schemas of ${listSome(releases.map(({ name }) => name))}` : '';
  const found = `Found ${count(present.length, 'CRD')}${own} on ${listSome(clusters)}.`;
  if (changed.length === 0) return `${found} Nothing to change.`;
  const next = dryRun ? 'This was a dry run: nothing was written.' : 'Commit pulled-schemas/.';
  return [...changed.map(({ action, name }) => `${action.padEnd(8)} ${name}`), `${found} ${next}`].join('\n');
}
