import type { Json } from '../json.js';

/** Exactly `digits × 10^exponent`, with no trailing zero in `digits`, so that equal amounts have equal fields. */
export interface Quantity {
  readonly digits: bigint;
  readonly exponent: bigint;
}

const DECIMAL: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY = 'KMGTPE';
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const LONGEST = 1000;

/** Reads a Kubernetes quantity, such as `500m`, `1.5Gi`, `1e3` or the number 2. */
export function parseQuantity(value: Json | undefined): Quantity | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const text = String(value).trim();
  const match = text.length > LONGEST ? null : SYNTAX.exec(text);
  if (match === null) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = '', power] = match;
  if (whole + fraction === '') return undefined;

  const factor = binary === undefined ? 1n : 1024n ** BigInt(BINARY.indexOf(binary) + 1);
  let digits = BigInt(whole + fraction) * factor * (sign === '-' ? -1n : 1n);
  if (digits === 0n) return { digits, exponent: 0n };
  let exponent = BigInt(power ?? DECIMAL[decimal] ?? 0) - BigInt(fraction.length);
  for (; digits % 10n === 0n; digits /= 10n) exponent++;
  return { digits, exponent };
}

/** Whether both are quantities, and of the same amount: `1Gi` and `1024Mi`, or `0.5` and `500m`. */
export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const [first, second] = [parseQuantity(a), parseQuantity(b)];
  return first !== undefined && first.digits === second?.digits && first.exponent === second.exponent;
}
