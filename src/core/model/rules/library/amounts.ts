// Quantities and semantic versions.

import type * as Semver from 'semver';
import { parseQuantity } from '../../../kube/quantity.js';
import { semver } from '../../../packages.js';
import { fail, order, required, Typed, Unknowable } from '../values.js';
import type { Library } from './basics.js';

/** In billionths, the smallest amount that Kubernetes keeps. */
type Quantity = Typed<bigint>;

const ONE = 1_000_000_000n;
const quantity = (billionths: bigint): Quantity => new Typed('Quantity', `${billionths}`, billionths);

function readQuantity(text: string): Quantity | undefined {
  const parsed = text === text.trim() ? parseQuantity(text) : undefined;
  if (parsed === undefined) return undefined;
  const { digits, exponent } = parsed;
  if (exponent > 100 || exponent < -100) throw new Unknowable('it reads a quantity with a very large exponent');
  if (exponent >= -9) return quantity(digits * 10n ** (exponent + 9n));
  return quantity(digits / 10n ** (-9n - exponent) + (digits < 0 ? -1n : 1n));
}

const isInteger = ({ value }: Quantity): boolean =>
  value % ONE === 0n && BigInt.asIntN(64, value / ONE) === value / ONE;

type Version = Typed<Semver.SemVer>;

/** With `isLoose`, a leading v and leading zeros are dropped, and a missing minor or patch number is 0. */
function readVersion(text: string, isLoose = false): Version | undefined {
  const whole = isLoose
    ? text
        .replace(/^v/, '')
        .replace(/^\d+(\.\d+)?$/, (short, minor?: string) => `${short}${minor ? '' : '.0'}.0`)
        .replace(/^0*(\d+)\.0*(\d+)\.0*(\d+)/, '$1.$2.$3')
    : text;
  const version = /^\d\S*$/.test(whole) ? semver().parse(whole) : null;
  return version ? new Typed('Semver', version.version, version) : undefined;
}

function comparisons<T>(type: string, compare: (a: T, b: T) => number): Library {
  return {
    [`compareTo(${type}, ${type})`]: (a: Typed<T>, b: Typed<T>) => BigInt(compare(a.value, b.value)),
    [`isLessThan(${type}, ${type})`]: (a: Typed<T>, b: Typed<T>) => compare(a.value, b.value) < 0,
    [`isGreaterThan(${type}, ${type})`]: (a: Typed<T>, b: Typed<T>) => compare(a.value, b.value) > 0,
  };
}

const version = (text: string, isLoose?: boolean): Version =>
  required(readVersion(text, isLoose), 'a semantic version');
const isVersion = (text: string, isLoose?: boolean): boolean => readVersion(text, isLoose) !== undefined;

export const amounts: Library = {
  'quantity(string)': (text: string) => required(readQuantity(text), 'a quantity'),
  'isQuantity(string)': (text: string) => readQuantity(text) !== undefined,
  'sign(Quantity)': ({ value }: Quantity) => BigInt(order(value, 0n)),
  'isInteger(Quantity)': isInteger,
  'asInteger(Quantity)': (amount: Quantity) =>
    isInteger(amount) ? amount.value / ONE : fail('takes a quantity that is not whole as an integer'),
  'asApproximateFloat(Quantity)': ({ value }: Quantity) => Number(`${value}e-9`),
  'add(Quantity, Quantity)': (a: Quantity, b: Quantity) => quantity(a.value + b.value),
  'sub(Quantity, Quantity)': (a: Quantity, b: Quantity) => quantity(a.value - b.value),
  'add(Quantity, int)': (a: Quantity, b: bigint) => quantity(a.value + b * ONE),
  'sub(Quantity, int)': (a: Quantity, b: bigint) => quantity(a.value - b * ONE),
  ...comparisons('Quantity', order),

  'semver(string)': version,
  'semver(string, bool)': version,
  'isSemver(string)': isVersion,
  'isSemver(string, bool)': isVersion,
  'major(Semver)': ({ value }: Version) => BigInt(value.major),
  'minor(Semver)': ({ value }: Version) => BigInt(value.minor),
  'patch(Semver)': ({ value }: Version) => BigInt(value.patch),
  ...comparisons('Semver', (a: Semver.SemVer, b) => a.compare(b)),
};
