import { readFile } from 'node:fs/promises';
import { Diagnostics, failure } from '../core/diagnostics.js';
import { packageFile } from '../core/package-files.js';
import { loadFleet } from '../fleet/load.js';

export interface CompletionOptions {
  readonly shell: 'bash' | 'zsh' | 'fish';
}

export interface CompletionResult {
  readonly script: string;
}

/** The script that makes a shell complete Fanfold's commands, flags and names. */
export async function completion({ shell }: CompletionOptions): Promise<CompletionResult> {
  if (!/^(bash|zsh|fish)$/.test(shell)) throw failure(`there is no completion for ${shell}`, 'Name bash, zsh or fish.');
  return { script: await readFile(packageFile(`assets/completion/fanfold.${shell}`), 'utf8') };
}

/** The names that a shell may offer for a `workload`, a `cluster`, a `policy` or a cluster's `label`. Errors in the fleet are ignored. */
export function namesIn(root: string, what: 'workload' | 'cluster' | 'policy' | 'label'): string[] {
  const part = ({ workload: 'workloads', cluster: 'clusters', policy: 'policies', label: 'clusters' } as const)[what];
  const fleet = loadFleet(root, new Diagnostics(), { only: [part] });
  if (what === 'label') return fleet.clusters.flatMap(({ labels }) => Object.keys(labels));
  return fleet[part === 'policies' ? 'placementPolicies' : part].map(({ name }) => name);
}
