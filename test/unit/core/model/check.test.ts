import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { checkSchema, checkShape, withDefaults } from '../../../../src/core/model/check.js';
import { selectorShape } from '../../../../src/core/model/selectors.js';
import { shape } from '../../../../src/core/shape.js';
import { linesOf, pathOrigin } from '../../../support/origins.js';

function check(schema, value) {
  const diagnostics = new Diagnostics();
  expect(checkShape(schema, value, pathOrigin, 'Thing a', diagnostics)).toBe(!diagnostics.hasErrors);
  return linesOf(diagnostics);
}

describe('checkShape', () => {
  const schema = shape.object('A thing.', {
    tag: shape.string('A tag.'),
    count: shape.integer('How many.', { minimum: 0 }),
    effect: shape.enum('An effect.', ['NoSchedule', 'NoExecute']),
    name: shape.string('Use lower-case letters.', { pattern: '^[a-z]+$' }),
    code: shape.string('Use digits.', { pattern: '^\\d+$' }),
    labels: shape.stringMap('Labels.'),
    clusters: selectorShape('Where.'),
    pick: shape.object('A choice.', { onePer: shape.string('The label.') }, ['onePer']),
    set: { type: 'array', uniqueItems: true },
    link: { type: 'string', format: 'uri' },
    soak: { type: 'string', format: 'duration' },
    budget: { oneOf: [{ required: ['min'] }, { required: ['max'] }] },
    port: { anyOf: [{ type: 'integer' }, { type: 'string' }] },
  });

  it('accepts what fits', () => {
    const value = { count: 2n ** 60n, name: 'a', code: '1', clusters: [{}], soak: '30s', link: 'https://example.com' };
    expect(check(schema, { ...value, set: [{ valueOf: 1 }, { valueOf: 2 }] })).toEqual([]);
  });

  it.each([
    [{ cuont: 1 }, 'cuont | Thing a: unknown field "cuont" | Did you mean "count"? Known here: tag, count,'],
    [{ matchLabels: {} }, 'Does it belong under "clusters"?'],
    [
      { clusters: [{}, { name: [] }] },
      'clusters[1].name | Thing a: unknown field "name" in clusters[1] | Did you mean',
    ],
    [{ clusters: { env: 'prod' } }, 'Does it belong under "matchLabels"?'],
    [{ clusters: null }, 'clusters must be a map or a list, but is empty'],
    [{ tag: 1.1 }, 'tag | Thing a: tag must be a string, but is a decimal number | Put it in quotes'],
    [{ labels: { 'a/b~': false } }, "labels['a/b~'] must be a string, but is a boolean | Put it in quotes"],
    [{ count: '3' }, 'count must be a whole number, but is a string | Write it without quotes.'],
    [{ count: -1 }, 'count must be at least 0 | How many.'],
    [{ effect: 'NoSchedual' }, 'effect cannot be "NoSchedual" | Did you mean "NoSchedule"?'],
    [{ effect: 3 }, 'effect must be a string'],
    [{ name: 'A' }, 'name is not in the right form | Use lower-case letters.'],
    [{ pick: {} }, 'pick | Thing a: pick.onePer is missing | Add it. The label.'],
    [{ pick: { oneper: 'a' } }, 'unknown field "oneper" in pick | Did you mean "onePer"?'],
    [{ set: [1, 2, 1] }, 'set must not hold an item twice'],
    [{ link: 'a b' }, 'link must be in the format uri'],
    [{ soak: 'P1D' }, 'soak must be a duration, such as'],
    [{ budget: {} }, 'budget must have exactly one of min, max'],
    [{ port: true }, 'port must be a whole number or a string'],
  ])('reports %j once', (value, line) => {
    expect(check(schema, value)).toEqual([expect.stringContaining(line)]);
  });

  it('reports every mistake, and quotes no value', () => {
    const secret = 's3cr3t-Pa55';
    const lines = check(schema, { count: secret, effect: secret, name: secret, soak: secret, labels: secret });
    expect(lines).toHaveLength(5);
    expect(lines.join()).not.toContain(secret);
  });

  it('takes no inherited property for a field', () => {
    expect(check({ required: ['constructor'] }, {})).toEqual([expect.stringContaining('constructor is missing')]);
  });

  it('reports a choice between definitions once', () => {
    const definitions = { a: { type: 'string' }, b: { type: 'integer' } };
    const choice = { definitions, anyOf: [{ $ref: '#/definitions/a' }, { $ref: '#/definitions/b' }] };
    expect(check(choice, true)).toEqual([expect.stringContaining('must fit at least one of its 2 allowed forms')]);
  });
});

const node = { $ref: '#/definitions/node' };

describe('checkSchema', () => {
  it('accepts a recursive schema, which then validates', () => {
    const tree = { ...node, 'x-note': 1, definitions: { node: { type: 'object', properties: { next: node } } } };
    expect(checkSchema(tree, pathOrigin, new Diagnostics())).toBe(true);
    expect(check(tree, { next: { next: 1 } })).toEqual([expect.stringContaining('next.next must be a map')]);
  });

  it.each([
    [{ type: 'objet' }, 'type cannot be "objet" | Did you mean "object"?'],
    [{ items: { requried: [] } }, 'items.requried | the schema: unknown field "requried" in items | Did you mean'],
    [{ properties: { a: { required: true } } }, 'properties.a.required must be a list'],
    [{ pattern: '(?=a)' }, "pattern must be a regular expression in RE2's syntax"],
    [{ patternProperties: { '(': {} } }, 'the key "(" in patternProperties must be a regular expression'],
    [{ format: 'colour' }, 'format cannot be "colour"'],
    [{ $async: true }, 'unknown field "$async"'],
    [{ items: { $ref: 'other.json' } }, 'items.$ref | the schema: $ref names none of its own definitions'],
    [{ definitions: { node: { allOf: [node] } } }, '$ref leads in a circle'],
    [{ nullable: true }, 'the schema cannot be used'],
  ])('refuses %j', (schema, line) => {
    const diagnostics = new Diagnostics();
    expect(checkSchema(schema, pathOrigin, diagnostics)).toBe(false);
    expect(linesOf(diagnostics)).toEqual([expect.stringContaining(line)]);
  });
});

describe('withDefaults', () => {
  const port = { properties: { port: { default: 80 } } };

  it.each([
    ['an absent field', port, {}, { port: 80 }],
    ['no field that is null', port, { port: null }, { port: null }],
    ['no absent parent', { properties: { a: port } }, {}, {}],
    ['a default in turn', { properties: { a: { ...port, default: {} } } }, {}, { a: { port: 80 } }],
    ['items', { items: port }, [{}, { port: 0 }], [{ port: 80 }, { port: 0 }]],
    ["a map's values", { additionalProperties: port }, { a: {} }, { a: { port: 80 } }],
    ['through allOf and $ref', { allOf: [node], definitions: { node: port } }, {}, { port: 80 }],
    [
      'a recursive default once',
      { ...node, definitions: { node: { properties: { next: { ...node, default: {} } } } } },
      {},
      { next: {} },
    ],
  ])('fills %s', (_, schema, value, expected) => {
    const before = structuredClone(value);
    expect(withDefaults(schema, value)).toEqual(expected);
    expect(value).toEqual(before);
  });

  it('returns the same value when nothing is absent', () => {
    const value = [{ port: 1 }];
    expect(withDefaults({ items: port }, value)).toBe(value);
  });
});
