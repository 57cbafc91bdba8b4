import { shortHash } from '../../../core/hash.js';

// Do not change either function: users would get different clusters from the same new pick.

export function seedOf(name: string): number {
  return Number.parseInt(shortHash(name).slice(0, 8), 16) | 0;
}

/** A stable hash of a policy and a cluster: MurmurHash3's finaliser, as SHA-256 for every pair would be too slow. */
export function pairHash(policySeed: number, clusterSeed: number): number {
  let hash = policySeed ^ Math.imul(clusterSeed, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 2;
}
