import { readFileSync } from 'node:fs';
import { getOrCreate } from '../../collections.js';
import { packageFile } from '../../package-files.js';
import type { ShippedSchemas } from './open-api.js';

// Kubernetes has one major version, so a release is named here by its minor alone.
export const OLDEST_RELEASE = 31;
export const NEWEST_RELEASE = 34;

export const SHIPPED_MINORS: readonly string[] = Array.from(
  { length: NEWEST_RELEASE - OLDEST_RELEASE + 1 },
  (_, index) => `1.${OLDEST_RELEASE + index}`,
);

const loaded = new Map<string, ShippedSchemas>();

export function shippedSchemas(minor: string): ShippedSchemas {
  const file = packageFile(`schemas/kubernetes/${minor}.json`);
  return getOrCreate(loaded, minor, () => JSON.parse(readFileSync(file, 'utf8')) as ShippedSchemas);
}
