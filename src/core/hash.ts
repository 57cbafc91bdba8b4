import { createHash, type Hash, hash } from 'node:crypto';
import { isLarge, joined, type Part } from './bytes.js';

export function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'hex');
}

/** The first 12 hex digits of SHA-256: the form of every digest, revision and token. */
export function shortHash(data: string | Buffer): string {
  return sha256(data).slice(0, 12);
}

/** The state of a hash just after a large part. `gap` is what lay between that and the `previous` one. */
interface Checkpoint {
  readonly previous: Checkpoint | undefined;
  readonly gap: Buffer;
  readonly state: Hash;
}

const checkpoints = new WeakMap<Buffer, Checkpoint>();

/** The SHA-256 of the parts joined. Where they start as earlier parts did, it goes on from there. */
export function sha256OfParts(parts: readonly Part[]): string {
  let previous: Checkpoint | undefined;
  let start = 0;
  for (const [index, part] of parts.entries()) {
    if (!isLarge(part)) continue;
    const gap = joined(parts.slice(start, index));
    let next = checkpoints.get(part);
    if (next === undefined || next.previous !== previous || !next.gap.equals(gap)) {
      const state = (previous?.state.copy() ?? createHash('sha256')).update(gap).update(part);
      next = { previous, gap: Buffer.from(gap), state };
      checkpoints.set(part, next);
    }
    [previous, start] = [next, index + 1];
  }
  const rest = joined(parts.slice(start));
  return previous ? previous.state.copy().update(rest).digest('hex') : sha256(rest);
}
