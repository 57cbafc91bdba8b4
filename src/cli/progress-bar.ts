import type { Progress } from '../core/progress.js';

/** A bar that would only flicker is not shown. */
const QUIET_MS = 300;
const labels = { render: 'Rendering', write: 'Writing  ' };

/** Runs `task` with a progress bar on standard error, if that is a terminal. */
export async function withProgressBar<T>(task: (onProgress?: (progress: Progress) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return task();
  const { SingleBar } = (await import('cli-progress')).default;
  const bar = new SingleBar({
    format: '{stage} {bar} {percentage}%',
    barCompleteChar: '█',
    barIncompleteChar: '░',
    clearOnComplete: true,
    linewrap: true,
  });
  const started = Date.now();
  try {
    return await task(({ stage, done, total }) => {
      if (Date.now() - started < QUIET_MS) return;
      if (!bar.isActive) bar.start(total, done, { stage: labels[stage] });
      bar.setTotal(total);
      bar.update(done, { stage: labels[stage] });
    });
  } finally {
    bar.stop();
  }
}
