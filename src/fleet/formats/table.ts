import type { Format } from './format.js';
import { inventory } from './inventory.js';
import { kubeStellar } from './kubestellar/kubestellar.js';
import { oam } from './oam/oam.js';

/** The inventory comes first, so that the others find its clusters. */
export const formats: readonly Format[] = [inventory, kubeStellar, oam];
