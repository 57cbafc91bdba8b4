import { createRequire } from 'node:module';
import type * as Semver from 'semver';

/** A package that is loaded at its first use. Each takes 10 to 100 ms to load, and most runs need few of them. */
export function lazyPackage<Exports>(name: string): () => Exports {
  let loaded: Exports | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as Exports);
}

export const semver = lazyPackage<typeof Semver>('semver');
