import type { Command } from 'commander';
import type { VendorResult } from '../../api/vendor.js';
import { count, printable } from '../../core/words.js';
import { action } from '../command.js';

export function addVendor(program: Command): void {
  program
    .command('vendor')
    .description('fetch remote charts and Kustomize bases into the repository, so that builds need no network')
    .option('--update', 'look up every version range, branch and tag afresh')
    .action(
      action<{ readonly update?: boolean }>(async ({ root }, { update }) => {
        const { vendor } = await import('../../api/vendor.js');
        const { pins, diagnostics } = await vendor({ root, update });
        return { json: { pins }, text: printable(report(pins)), diagnostics };
      }),
    );
}

function report(pins: VendorResult['pins']): string {
  if (pins.length === 0) return 'There is nothing to vendor: no workload needs a remote chart, base or file.';
  const changed = pins.filter((pin) => pin.action !== 'kept');
  if (changed.length === 0) return `vendor/ is up to date, with ${count(pins.length, 'source')}.`;
  const lines = changed.map(({ action, type, source, resolved }) => {
    const pinned = type === 'base' ? resolved?.slice(0, 12) : resolved;
    return `${action.padEnd(8)} ${type.padEnd(5)} ${source}${pinned && !source.endsWith(pinned) ? ` (${pinned})` : ''}`;
  });
  return [...lines, 'Commit fanfold.lock and vendor/.'].join('\n');
}
