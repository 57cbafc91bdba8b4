import { createHash, type Hash, hash } from 'node:crypto';

export function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'hex');
}

/** The first 12 hex digits of SHA-256: the form of every digest, revision and token. */
export function shortHash(data: string | Buffer): string {
  return sha256(data).slice(0, 12);
}

/** The state of a hash just after some bytes, with all that came before them. */
interface Checkpoint {
  readonly previous: Checkpoint | undefined;
  readonly gap: string;
  readonly state: Hash;
}

const checkpoints = new WeakMap<Buffer, Checkpoint>();

/** The SHA-256 of the parts joined. Where they start as earlier parts did, it goes on from there. */
export function sha256OfParts(parts: readonly (string | Buffer)[]): string {
  let previous: Checkpoint | undefined;
  let gap = '';
  for (const part of parts) {
    if (typeof part === 'string') {
      gap += part;
      continue;
    }
    let next = checkpoints.get(part);
    if (next === undefined || next.previous !== previous || next.gap !== gap) {
      next = { previous, gap, state: (previous?.state.copy() ?? createHash('sha256')).update(gap).update(part) };
      checkpoints.set(part, next);
    }
    [previous, gap] = [next, ''];
  }
  return previous ? previous.state.copy().update(gap).digest('hex') : sha256(gap);
}
