// What the pool's threads can do.
import { serve } from '../system/pool.js';
import { runCommand } from './threaded.js';

serve({
  command: () => Promise.resolve(runCommand),
  render: async () => (await import('./render-batches.js')).renderElsewhere,
});
