// Each of the pool's threads starts here.
import { serve } from '../system/pool.js';

serve({
  render: async () => (await import('./render-batches.js')).renderElsewhere,
});
