export { type PullOptions, type PullResult, pullSchemas } from '../fleet/schemas/pull.js';
