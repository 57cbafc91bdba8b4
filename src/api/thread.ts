// Each of the pool's threads starts here.
import { serve } from '../system/pool.js';
import { runCommand } from './threaded.js';

serve({
  command: () => Promise.resolve(runCommand),
  render: async () => (await import('./render-batches.js')).renderElsewhere,
});
