// What an unquoted scalar means to kubectl, which follows neither YAML 1.1 nor 1.2.

export type ScalarValue = null | boolean | number | bigint | string;

function spellings(value: ScalarValue, ...words: string[]): [string, ScalarValue][] {
  return words
    .flatMap((word) => [word, word.toUpperCase(), word.replace(/[a-z]/, (first) => first.toUpperCase())])
    .map((word) => [word, value]);
}

const WORDS = new Map<string, ScalarValue>([
  ...spellings(true, 'true', 'yes', 'y', 'on'),
  ...spellings(false, 'false', 'no', 'n', 'off'),
  ...spellings(null, 'null', '~', ''),
  ...spellings(Infinity, '.inf', '+.inf'),
  ...spellings(-Infinity, '-.inf'),
  ...['.nan', '.NaN', '.NAN'].map((word): [string, ScalarValue] => [word, NaN]),
]);

const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|[1-9]\d*|0)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
/** After a leading dot, underscores count only between digits. */
const FRACTION = /^\.\d+(?:_\d+)*(?:[eE][-+]?\d+(?:_\d+)*)?$/;
/** Longer text is not meant as a number, and would be slow to parse. */
const LONGEST_NUMBER = 4096;
const INT64 = 2n ** 63n;

/** The result may be infinite or NaN, which the caller must refuse. */
export function resolvePlain(text: string): ScalarValue {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.length > LONGEST_NUMBER || !(/^[-+\d]/.test(text) || FRACTION.test(text))) return text;
  const digits = text.replaceAll('_', '');
  return parseInteger(digits) ?? parseFloat64(digits) ?? text;
}

function parseInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -size : size;
  if (value >= -INT64 && value < INT64) return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  return sign === '' && value < 2n * INT64 ? Number(value) : undefined;
}

function parseFloat64(text: string): number | bigint | undefined {
  const value = FLOAT.test(text) ? Number(text) : NaN;
  if (!Number.isFinite(value)) return undefined;
  // kubectl passes through JSON text, where a whole float is an integer.
  return Number.isInteger(value) ? (parseInteger(String(value)) ?? value) : value;
}
