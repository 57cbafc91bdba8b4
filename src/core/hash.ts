import { hash } from 'node:crypto';

export function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'hex');
}

/** The first 12 hex digits of SHA-256: the form of every digest, revision and token. */
export function shortHash(data: string | Buffer): string {
  return sha256(data).slice(0, 12);
}
