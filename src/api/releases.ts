export { type ReleasesOptions, type ReleasesResult, releases } from '../views/releases/releases.js';
