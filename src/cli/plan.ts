import type { Name, OptionsOf, ResultOf } from '../api/threaded.js';

/** A bar that would only flicker is not shown. */
const QUIET_MS = 300;
const labels = { render: 'Rendering', write: 'Writing  ' };

/** Runs a command that plans the whole fleet, with a progress bar on standard error if that is a terminal. */
export async function runPlanning<N extends Name>(name: N, options: OptionsOf<N>): Promise<ResultOf<N>> {
  const { threaded } = await import('../api/threaded.js');
  if (!process.stderr.isTTY) return threaded(name, options);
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
    return await threaded(name, options, ({ stage, done, total }) => {
      if (Date.now() - started < QUIET_MS) return;
      if (!bar.isActive) bar.start(total, done, { stage: labels[stage] });
      bar.setTotal(total);
      bar.update(done, { stage: labels[stage] });
    });
  } finally {
    bar.stop();
  }
}
