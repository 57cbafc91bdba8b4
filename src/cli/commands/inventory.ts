import type { Command } from 'commander';
import type { InventoryResult } from '../../api/inventory.js';
import { count, listSome, printable } from '../../core/words.js';
import { action, repeated } from '../command.js';
import type { CommandResult } from '../outcome.js';

interface Flags {
  readonly cluster?: readonly string[];
  readonly dryRun?: boolean;
}

type InventoryChange = InventoryResult['documents'][number];
type FieldChange = InventoryChange['fields'][number];

export function addInventory(program: Command): void {
  const inventory = program.command('inventory').description('write Cluster files from other systems, or from reports');
  const subcommand = (usage: string, description: string): Command =>
    inventory
      .command(usage)
      .description(description)
      .option('--cluster <glob>', 'only the clusters of this name (repeatable)', repeated)
      .option('--dry-run', 'say what would change, and write nothing');

  const formats = 'ClusterProfiles, ManagedClusters, kcp objects, Argo CD Secrets, a kubeconfig or CSV';
  subcommand('import <file>', `from ${formats}; - is standard input`).action(
    action<Flags>(async ({ root }, { cluster, dryRun = false }, { args: [file = ''] }) => {
      const { importInventory } = await import('../../api/inventory.js');
      return outcomeOf(await importInventory({ root, file, clusters: cluster, dryRun }), dryRun);
    }),
  );
  subcommand(
    'sync',
    'from what the clusters reported: version, APIs, region, zone, architecture, GPUs and capacity',
  ).action(
    action<Flags>(async ({ root }, { cluster, dryRun = false }) => {
      const { syncInventory } = await import('../../api/inventory.js');
      return outcomeOf(await syncInventory({ root, clusters: cluster, dryRun }), dryRun);
    }),
  );
}

function outcomeOf({ documents, diagnostics }: InventoryResult, dryRun: boolean): CommandResult {
  const lines = documents
    .filter((document) => document.action !== 'unchanged' || document.fields.length > 0)
    .flatMap(({ action, kind, name, sourceName, file, fields }) => [
      `${action.padEnd(9)} ${kind} ${name} (${file})${sourceName === undefined ? '' : `, from "${sourceName}"`}`,
      ...(action === 'created' ? [] : fields.map((field) => `  ${describe(field)}`)),
    ]);
  return {
    json: { dryRun, documents },
    text: printable([...lines, summary(documents, dryRun)].join('\n')),
    diagnostics,
  };
}

function describe({ action, field, from, to }: FieldChange): string {
  const [old, next] = [from, to].map((value) => (typeof value === 'object' ? JSON.stringify(value) : String(value)));
  switch (action) {
    case 'added':
      return `+ ${field}: ${next}`;
    case 'removed':
      return `- ${field}: ${old}`;
    case 'changed':
      return `~ ${field}: ${old} -> ${next}`;
    case 'kept':
      return from === undefined
        ? `= ${field} was removed by hand, and stays so (the source says ${next})`
        : `= ${field}: ${old} was set by hand or by another source, and stays (this one says ${next})`;
  }
}

function summary(documents: readonly InventoryChange[], dryRun: boolean): string {
  const total = (wanted: InventoryChange['action']): number =>
    documents.filter((each) => each.action === wanted).length;
  if (total('unchanged') === documents.length) return `Nothing to change in ${count(documents.length, 'document')}.`;
  const totals = (['created', 'updated', 'unchanged'] as const).filter(total).map((each) => `${total(each)} ${each}`);
  const next = dryRun ? 'This was a dry run: nothing was written.' : 'Run `fanfold diff` to see what follows from it.';
  return `${listSome(totals)}. ${next}`;
}
