import { spawn, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { mapConcurrently } from '../../src/core/collections.js';
import type { Measurement } from './case.js';

export const repository = resolve(import.meta.dirname, '../..');
export const bin = join(repository, 'dist/cli/main.js');

const REPORT_PEAK = join(import.meta.dirname, 'peak.cjs');

interface Options {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly exitCode?: number;
}

/** Times a whole Node process. Writes that earlier steps left to the kernel are flushed first. */
export function timeNode(
  args: readonly string[],
  { cwd, env, exitCode = 0 }: Options = {},
): Measurement & { stdout: string } {
  spawnSync('sync');
  const started = performance.now();
  const { status, stdout, stderr, output } = spawnSync(process.execPath, ['--require', REPORT_PEAK, ...args], {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    maxBuffer: 2 ** 30,
  });
  const seconds = (performance.now() - started) / 1000;
  if (status !== exitCode)
    throw new Error(`node ${args.join(' ')} exited with ${status}:\n${stderr}${stdout.slice(0, 2000)}`);
  return { seconds, megabytes: Number(output[3]) / 1024, stdout };
}

export function timeFanfold(
  root: string,
  args: readonly string[],
  options: Options = {},
): Measurement & { stdout: string } {
  return timeNode([bin, ...args], { cwd: root, ...options });
}

/** Takes away all that earlier builds have left. */
export function makeCold(root: string): void {
  for (const folder of ['rendered', '.fanfold-cache']) rmSync(join(root, folder), { recursive: true, force: true });
}

export function median(runs: number, measure: () => Measurement): Measurement {
  return middleOf(Array.from({ length: runs }, measure));
}

/** The median time, and the highest peak of any run. */
export function middleOf(runs: readonly Measurement[]): Measurement {
  const all = runs.toSorted((a, b) => a.seconds - b.seconds);
  return {
    seconds: all[all.length >> 1]?.seconds ?? NaN,
    megabytes: Math.max(...all.map(({ megabytes }) => megabytes)),
  };
}

/** The seconds that the commands take, two at a time. */
export async function timeOnTwoProcesses(commands: readonly (readonly [string, ...string[]])[]): Promise<number> {
  const started = performance.now();
  await mapConcurrently(
    commands,
    2,
    ([program, ...args]) =>
      new Promise<void>((done, fail) => {
        const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
        child
          .on('error', fail)
          .on('exit', (code) => (code === 0 ? done() : fail(new Error(`${program} exited with ${code}`))));
      }),
  );
  return (performance.now() - started) / 1000;
}

export function describeMeasurement({ seconds, megabytes }: Measurement): string {
  return `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;
}

/** The median of each of several measurements. They take turns, so a machine whose speed drifts favours none. */
export function inTurns<Runs extends readonly (() => Measurement)[]>(
  rounds: number,
  ...runs: Runs
): { [Index in keyof Runs]: Measurement } {
  const results = Array.from({ length: rounds }, () => runs.map((run) => run()));
  const medians = runs.map((_, index) => middleOf(results.flatMap((round) => round[index] ?? [])));
  return medians as { [Index in keyof Runs]: Measurement };
}
