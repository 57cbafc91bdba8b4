import { Command } from 'commander';
import { packageManifest } from '../core/package-files.js';
import { addApprove } from './commands/approve.js';
import { addBootstrap } from './commands/bootstrap.js';
import { addBuild } from './commands/build.js';
import { addCodeowners } from './commands/codeowners.js';
import { addCollect } from './commands/collect.js';
import { addCompletion } from './commands/completion.js';
import { addDescribe } from './commands/describe.js';
import { addDiff } from './commands/diff.js';
import { addDrill } from './commands/drill.js';
import { addExplain } from './commands/explain.js';
import { addGet } from './commands/get.js';
import { addHistory } from './commands/history.js';
import { addImport } from './commands/import.js';
import { addInit } from './commands/init.js';
import { addInventory } from './commands/inventory.js';
import { addPromote } from './commands/promote.js';
import { addPublish } from './commands/publish.js';
import { addRebalance } from './commands/rebalance.js';
import { addReleases } from './commands/releases.js';
import { addRollback } from './commands/rollback.js';
import { addSchemas } from './commands/schemas.js';
import { addStatus } from './commands/status.js';
import { addTools } from './commands/tools.js';
import { addVendor } from './commands/vendor.js';

const commands = [
  addInit,
  addImport,
  addBuild,
  addDiff,
  addApprove,
  addExplain,
  addPublish,
  addBootstrap,
  addCollect,
  addStatus,
  addGet,
  addDrill,
  addPromote,
  addReleases,
  addHistory,
  addRollback,
  addRebalance,
  addDescribe,
  addInventory,
  addCodeowners,
  addVendor,
  addSchemas,
  addTools,
  addCompletion,
];

export function createProgram(): Command {
  const { version } = packageManifest();
  const program = new Command('fanfold')
    .description('Fans workloads out to clusters as plain manifests in git, and folds their status back.')
    .version(version)
    .option('-C, --directory <dir>', "the fleet's root (default: the current folder)")
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  for (const add of commands) add(program);
  return program;
}
