// Node.js aborts when the main thread's heap is full, but only stops another thread. So the command line runs the
// commands that plan a whole fleet on a thread, and can say what happened.
import type { Progress } from '../core/progress.js';
import { onOwnThread, startOwnThread } from '../system/pool.js';
import { tuneEngine } from '../system/tuning.js';

const commands = {
  approve: async () => (await import('./approve.js')).approve,
  build: async () => (await import('./build.js')).build,
  diff: async () => (await import('./diff.js')).diff,
  promote: async () => (await import('./promote.js')).promote,
  publish: async () => (await import('./publish.js')).publish,
  rebalance: async () => (await import('./rebalance.js')).rebalance,
  rollback: async () => (await import('./rollback.js')).rollback,
};

export type Name = keyof typeof commands;
type Command<N extends Name> = Awaited<ReturnType<(typeof commands)[N]>>;
export type OptionsOf<N extends Name> = Omit<Parameters<Command<N>>[0], 'traits' | 'onProgress'> & { root: string };
export type ResultOf<N extends Name> = Awaited<ReturnType<Command<N>>>;

interface Task {
  readonly name: Name;
  readonly options: object;
  readonly tellsProgress: boolean;
}

/** Lets the thread load its code while the command line loads its own. A wrong guess costs only a little time. */
export function startAhead(args: readonly string[]): void {
  if (args.some((each) => Object.hasOwn(commands, each))) startOwnThread();
}

export async function threaded<N extends Name>(
  name: N,
  options: OptionsOf<N>,
  onProgress?: (progress: Progress) => void,
): Promise<ResultOf<N>> {
  const task: Task = { name, options, tellsProgress: onProgress !== undefined };
  try {
    return (await onOwnThread('command', task, onProgress)) as ResultOf<N>;
  } catch (error) {
    (await import('../system/store/lock.js')).dropClaims(options.root);
    throw error;
  }
}

export async function runCommand(
  { name, options, tellsProgress }: Task,
  _shared: unknown,
  tell: (progress: Progress) => void,
): Promise<unknown> {
  const command = await commands[name]();
  tuneEngine();
  return command({ ...options, onProgress: tellsProgress ? tell : undefined } as never);
}
