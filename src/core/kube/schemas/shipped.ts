import { readFileSync } from 'node:fs';
import { packageFile } from '../../package-files.js';
import type { ShippedSchemas } from './open-api.js';

// Kubernetes has one major version, so a release is named here by its minor alone.
export const OLDEST_RELEASE = 31;
export const NEWEST_RELEASE = 36;
/** What a cluster that states no version is taken to run. Charts see it, so raising it would change users' output. */
export const DEFAULT_RELEASE = 34;

export const SHIPPED_MINORS: readonly string[] = Array.from(
  { length: NEWEST_RELEASE - OLDEST_RELEASE + 1 },
  (_, index) => `1.${OLDEST_RELEASE + index}`,
);

export function readShippedSchemas(minor: string): ShippedSchemas {
  return JSON.parse(readFileSync(packageFile(`schemas/kubernetes/${minor}.json`), 'utf8')) as ShippedSchemas;
}
