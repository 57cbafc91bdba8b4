import { expect, it } from 'vitest';
import { builtInTraits } from '../../../../../src/compile/render/traits/table.js';
import { fits } from '../../../../../src/core/model/check.js';
import { surelyFits } from '../../../../../src/core/model/json-schema/quick-check.js';
import { documentShape } from '../../../../../src/core/model/kinds/kind.js';
import { kinds } from '../../../../../src/core/model/kinds/table.js';
import { settingsShape } from '../../../../../src/core/model/settings.js';

/** The quick check knows no `allOf`, so ajv decides. */
const judgeOf = (schema) => {
  const wrapped = { allOf: [schema] };
  return (value) => fits(wrapped, value);
};
const scalars = [null, true, 0, 1, 1.5, 3, '', 'a', 'ab', 'abc', '😀', '5m'];
const values = [...scalars, [], ['a'], [1, 'a'], {}, { a: 'a' }, { a: 1 }, { a: 'a', b: 1 }, { toString: 1 }];

it.each([
  ...['null', 'boolean', 'integer', 'number', 'string', 'array', 'object'].map((type) => ({ type })),
  { type: ['integer', 'string'] },
  { const: 'a' },
  { enum: ['a', 1, null] },
  { anyOf: [{ const: 'a' }, { type: 'array' }] },
  { minimum: 1 },
  { maximum: 1 },
  { minLength: 2 },
  { maxLength: 2 },
  { pattern: '^ab' },
  { type: 'string', format: 'duration' },
  { items: { type: 'string' } },
  { minItems: 1 },
  { maxItems: 1 },
  { required: ['a'] },
  { required: ['toString'] },
  { properties: { a: { type: 'string' } } },
  { properties: { a: {} }, additionalProperties: false },
  { properties: { a: true }, additionalProperties: { type: 'string' } },
])('agrees with ajv on %j', (schema) => {
  expect(values.filter((value) => surelyFits(schema, value))).toEqual(values.filter(judgeOf(schema)));
});

it.each([
  ['a keyword that it does not know', { items: { multipleOf: 2 } }, [2]],
  ["a format of ajv's", { format: 'ipv4' }, '10.0.0.1'],
  ['a number past 2^53', { maximum: 1 }, 2n ** 60n],
])('leaves %s to ajv', (_, schema, value) => {
  expect(surelyFits(schema, value)).toBe(false);
});

it('knows every keyword of our kinds, settings and traits, so that a sound fleet needs no ajv', () => {
  const keywordsOf = (schema) =>
    typeof schema === 'object'
      ? [
          ...Object.entries(schema),
          ...[...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties].flatMap(keywordsOf),
        ]
      : [];
  const shapes = [
    ...kinds.map(documentShape),
    settingsShape,
    ...[...builtInTraits.values()].map(({ schema }) => schema),
  ];
  const unknown = shapes
    .flatMap(keywordsOf)
    .filter(
      ([keyword, asked]) => ![...values, ...[asked].flat()].some((each) => surelyFits({ [keyword]: asked }, each)),
    );
  expect(unknown).toEqual([]);
});
