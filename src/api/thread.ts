// What the pool's threads can do.
import { serve } from '../system/pool.js';
import { runCommand } from './threaded.js';

serve({
  command: () => Promise.resolve(runCommand),
  survey: async () => (await import('../system/store/disk.js')).survey,
  write: async () => (await import('../system/store/staging.js')).writeFilled,
  move: async () => (await import('../system/store/journal.js')).moveAll,
  render: async () => (await import('./render-batches.js')).renderElsewhere,
});
