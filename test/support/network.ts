// A network namespace with nothing but loopback. Argo CD listens on fixed ports of every address, so it gets one.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const isRoot = process.getuid?.() === 0;
const UNSHARE = ['--net', ...(isRoot ? [] : ['--map-root-user']), 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

export function canMakeNetwork(): boolean {
  return spawnSync('unshare', [...UNSHARE, 'nsenter', '--version']).status === 0;
}

export interface Network {
  /** Put before a command to run it in the network. */
  readonly enter: readonly string[];
  readonly keeper: ChildProcess;
}

/** Each of `ports` can be reached from outside through the Unix socket `<folder>/<port>.sock`. */
export async function startNetwork(folder: string, ports: Iterable<number>): Promise<Network> {
  const relay = [process.execPath, join(import.meta.dirname, 'relay.mjs'), folder, ...[...ports].map(String)];
  const keeper = spawn('unshare', [...UNSHARE, ...relay], { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(keeper.stdout, 'data');
  const asUser = isRoot ? [] : ['--user', '--preserve-credentials'];
  return { enter: ['nsenter', `--target=${keeper.pid}`, '--net', ...asUser], keeper };
}
