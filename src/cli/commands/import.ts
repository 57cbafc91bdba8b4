import { type Command, Option } from 'commander';
import type { ImportRepositoryOptions, ImportRepositoryResult } from '../../api/import.js';
import { capLines, count, printable } from '../../core/words.js';
import { columns } from '../../views/formats/columns.js';
import { action } from '../command.js';
import { exitCodes } from '../outcome.js';

type Flags = Pick<ImportRepositoryOptions, 'clusters' | 'check' | 'vendor'>;

const MOST_DIFFERENCES = 30;

export function addImport(program: Command): void {
  const parent = program.command('import').description('write a fleet from a working repository, and compare the two');
  const subcommand = (tool: ImportRepositoryOptions['tool'], description: string): Command =>
    parent
      .command(`${tool} <dir>`)
      .description(description)
      .option('--check', 'write nothing, and only compare the fleet with the old repository')
      .addOption(new Option('--vendor', 'download remote charts and bases').conflicts('check'))
      .action(
        action<Flags>(async ({ root }, flags, { args: [folder = ''] }) => {
          const { importRepository } = await import('../../api/import.js');
          const { diagnostics, ...json } = await importRepository({ root, tool, folder, ...flags });
          const isWhole = json.skipped.length === 0 && json.clusters.every((each) => each.differences.length === 0);
          const exitCode = isWhole ? exitCodes.done : exitCodes.checkFailed;
          return { json, diagnostics, text: printable(describe(json, isWhole)), exitCode };
        }),
      );
  subcommand('flux', "from a checkout of Flux's Kustomizations");
  subcommand('argocd', "from a checkout of Argo CD's Applications and ApplicationSets").option(
    '--clusters <file>',
    'the clusters that Argo CD knows, in any format that `inventory import` reads',
  );
}

function describe(result: Omit<ImportRepositoryResult, 'diagnostics'>, isWhole: boolean): string {
  const { clusters, skipped, left, written } = result;
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : ['', title, ...lines.map((line) => `  ${line.replaceAll('\n', '\n    ')}`)];
  const reasons = (entries: typeof skipped): string[] => entries.map(({ file, reason }) => `${file}: ${reason}`);
  const rows = clusters.map(({ name, objects, differences }) => [name, `${objects}`, `${differences.length}`]);
  const total = clusters.reduce((sum, { differences }) => sum + differences.length, 0);
  const verdict = isWhole
    ? 'Every object and sync setting is as the old repository has it.'
    : `${count(total, 'difference')}, and ${skipped.length} skipped.`;
  return [
    ...columns([['CLUSTER', 'OBJECTS', 'DIFFERENCES'], ...rows]),
    ...clusters.flatMap(({ name, differences }) => {
      const lines = differences.map(
        ({ subject, field, message }) => `${subject}${field ? `: ${field}` : ''} ${message}`,
      );
      return section(`Differences on ${name}:`, capLines(lines, MOST_DIFFERENCES));
    }),
    ...section('Skipped:', reasons(skipped)),
    ...section('Stays with the old repository:', reasons(left)),
    '',
    verdict,
    ...(written
      ? [`Wrote ${count(written.workloads.length, 'workload')}. Read ${written.handover} before you connect a cluster.`]
      : []),
  ].join('\n');
}
