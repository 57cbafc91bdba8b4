export { collect, watch } from '../status/collect/collect.js';
export type { CollectOptions, CollectResult } from '../status/collect/options.js';
