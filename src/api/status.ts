export { type StatusOptions, type StatusResult, status } from '../views/status/status.js';
