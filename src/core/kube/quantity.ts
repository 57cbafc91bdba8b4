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
  const digits = BigInt(whole + fraction) * factor * (sign === '-' ? -1n : 1n);
  return shortest({ digits, exponent: BigInt(power ?? DECIMAL[decimal] ?? 0) - BigInt(fraction.length) });
}

function shortest({ digits, exponent }: Quantity): Quantity {
  if (digits === 0n) return { digits, exponent: 0n };
  for (; digits % 10n === 0n; digits /= 10n) exponent++;
  return { digits, exponent };
}

/** Whether the API server may store `given` as `stored`. It rounds resources up to `1m`, and other quantities to `1n`. */
export function isStoredAs(given: Json | undefined, stored: Json | undefined): boolean {
  const [exact, kept] = [parseQuantity(given), parseQuantity(stored)];
  if (exact === undefined || kept === undefined) return false;
  const forms = [exact, roundedUp(exact, -3n), roundedUp(exact, -9n)];
  return forms.some(({ digits, exponent }) => digits === kept.digits && exponent === kept.exponent);
}

/** Away from zero, to a multiple of `10^exponent`. */
function roundedUp(quantity: Quantity, exponent: bigint): Quantity {
  const places = exponent - quantity.exponent;
  if (places <= 0n) return quantity;
  // The last digit is never 0, so there is always a remainder.
  const whole = places > 2 * LONGEST ? 0n : quantity.digits / 10n ** places;
  return shortest({ digits: whole + (quantity.digits < 0n ? -1n : 1n), exponent });
}

/** Near enough to tell which of two quantities is larger. */
export function amountOf(value: Json | undefined): number | undefined {
  const quantity = parseQuantity(value);
  return quantity && Number(`${quantity.digits}e${quantity.exponent}`);
}

/** As the API server writes it: `500m` for 0.5, `1536Mi` for `1.5Gi`. A resource is first rounded up to `1m`. */
export function canonicalQuantity(value: Json, isResource: boolean): string | undefined {
  const exact = parseQuantity(value);
  if (exact === undefined || exact.exponent > 18) return undefined;
  const { digits, exponent } = roundedUp(exact, isResource ? -3n : -9n);
  const written = typeof value === 'string' ? value.trim() : '';
  let whole = exponent < 0 ? 0n : digits * 10n ** exponent;
  if (written.endsWith('i') && (whole >= 1024 || whole <= -1024)) {
    let power = 0;
    for (; whole % 1024n === 0n && power < BINARY.length; power++) whole /= 1024n;
    return power === 0 ? `${whole}` : `${whole}${BINARY[power - 1]}i`;
  }
  const spare = ((exponent % 3n) + 3n) % 3n;
  const power = Number(exponent - spare);
  const suffix = /[eE][+-]?\d/.test(written)
    ? `e${power}`
    : Object.keys(DECIMAL).find((name) => DECIMAL[name] === power);
  return `${digits * 10n ** spare}${power === 0 ? '' : suffix}`;
}
